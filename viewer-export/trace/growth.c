// A running process is loaded a second time, into the same trace, and the two exchange their contents.
#include "viewer-export/trace/growth.h"

#include "viewer-export/trace/folder.h"
#include "viewer-export/trace/process.h"
#include "viewer-export/trace/timebase.h"

enum { LEAST_SPARE_THREADS = 16, SPARE_THREADS = 8192 };

static int compare_threads(const void *left, const void *right) {
  uint32_t a = (*(struct trace_thread *const *)left)->number;
  uint32_t b = (*(struct trace_thread *const *)right)->number;
  return (a > b) - (a < b);
}

// A thread may log its first event after one with a higher number.
static void add_spare_threads(struct trace_process *process, uint32_t count) {
  GPtrArray *threads = process->threads;
  g_autoptr(GPtrArray) spare = g_ptr_array_new();
  for (uint32_t number = 0; spare->len < count + threads->len; number++) {
    struct trace_thread thread = {process, "", .number = number, .creator = -1};
    if (!trace_find_thread(process, number))
      g_ptr_array_add(spare, g_memdup2(&thread, sizeof thread));
  }
  g_ptr_array_extend(threads, spare, NULL, NULL);
  g_ptr_array_sort(threads, compare_threads);
}

void growth_prepare(struct trace *trace) {
  g_array_set_size(trace->store->stamps, 0);
  for (guint i = 0; i < trace->processes->len; i++)
    add_spare_threads(trace->processes->pdata[i],
                      MAX(LEAST_SPARE_THREADS, SPARE_THREADS / trace->processes->len));
}

static enum growth judge(const struct trace_process *known, const struct trace_process *fresh) {
  if (fresh->has_tail)
    return GROWTH_LIMITED;
  for (guint i = 0; i < fresh->threads->len; i++)
    if (!trace_find_thread(known, ((const struct trace_thread *)fresh->threads->pdata[i])->number))
      return GROWTH_OUTGROWN;
  return known->has_started == fresh->has_started ? GROWTH_TAKEN : GROWTH_OUTGROWN;
}

static void keep_calls(GHashTable *known, GHashTable *fresh) {
  GHashTableIter iterator;
  g_hash_table_iter_init(&iterator, known);
  for (gpointer number, call; g_hash_table_iter_next(&iterator, &number, &call);) {
    g_hash_table_iter_steal(&iterator);
    g_hash_table_insert(fresh, number, call);
  }
}

static void keep_threads(struct trace_process *known, struct trace_process *fresh) {
  for (guint i = 0; i < known->threads->len; i++)
    ((struct trace_thread *)known->threads->pdata[i])->index = NULL;
  for (guint i = 0; i < fresh->threads->len; i++) {
    const struct trace_thread *loaded = fresh->threads->pdata[i];
    struct trace_thread *thread = (struct trace_thread *)trace_find_thread(known, loaded->number);
    *thread = *loaded;
    thread->process = known;
    thread->first_time = timebase_convert(known->clock, thread->first_time);
    thread->last_time = timebase_convert(known->clock, thread->last_time);
  }
  GPtrArray *by_lane = fresh->log->by_lane;
  for (guint i = 0; i < by_lane->len; i++)
    by_lane->pdata[i] = (void *)trace_find_thread(known, ((struct trace_thread *)by_lane->pdata[i])->number);
}

static void exchange(struct trace_process *known, struct trace_process *fresh) {
  keep_calls(known->log->calls, fresh->log->calls);
  keep_threads(known, fresh);
  struct trace_process old = *known;
  *known = *fresh;
  known->threads = old.threads;
  known->clock = old.clock;
  known->first_time = old.first_time;
  known->last_time = timebase_convert(known->clock, known->last_time);
  if (known->ending)
    known->ending->time = timebase_convert(known->clock, known->ending->time);
  for (guint i = 0; i < known->untimed->len; i++) {
    struct trace_untimed *untimed = &g_array_index(known->untimed, struct trace_untimed, i);
    untimed->time = timebase_convert(known->clock, untimed->time);
  }
  old.threads = fresh->threads;
  *fresh = old;
}

enum growth growth_take(struct trace *trace, GError **error) {
  g_autoptr(GArray) ranks = folder_list_ranks(trace->folder);
  enum growth growth = ranks->len == trace->processes->len ? GROWTH_TAKEN : GROWTH_OUTGROWN;
  for (guint i = 0; i < trace->processes->len && growth == GROWTH_TAKEN; i++) {
    struct trace_process *known = trace->processes->pdata[i];
    if (known->has_started && !known->is_running)
      continue;
    struct trace_process *fresh = process_new(trace, known->rank);
    growth = process_load(fresh, error) ? judge(known, fresh) : GROWTH_FAILED;
    if (growth == GROWTH_TAKEN)
      exchange(known, fresh);
    trace->duration = MAX(trace->duration, known->last_time);
    process_free(fresh);
  }
  return growth;
}
