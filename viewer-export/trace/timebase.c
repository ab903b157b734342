#include "viewer-export/trace/timebase.h"

#include "viewer-export/trace/store.h"

// Hosts of one name whose offsets are further apart than this have different clocks, as containers may.
#define SAME_CLOCK_LIMIT 1000000000ULL

// A time that the trace holds, and what it was in the log.
struct stamp {
  uint64_t *time;
  uint64_t recorded;
  const struct trace_clock *clock;
};

// Ranks on a host share CLOCK_MONOTONIC. One offset to wall time for all of them keeps their order exact.
static struct trace_clock *obtain_clock(struct trace *trace, GHashTable *by_host,
                                        const struct trace_process *process) {
  uint64_t offset = process->log->start_wall_time - process->log->start_time;
  GSList *namesakes = g_hash_table_lookup(by_host, process->host);
  for (const GSList *item = namesakes; item; item = item->next) {
    struct trace_clock *clock = item->data;
    if (MIN(offset - clock->wall_offset, clock->wall_offset - offset) <= SAME_CLOCK_LIMIT)
      return clock;
  }
  struct trace_clock *clock = g_new(struct trace_clock, 1);
  *clock = (struct trace_clock){process->host, trace->clocks->len, .bound = TRACE_UNBOUNDED,
                                .first = UINT64_MAX, .wall_offset = offset};
  g_ptr_array_add(trace->clocks, clock);
  g_hash_table_steal(by_host, process->host);
  g_hash_table_insert(by_host, (gpointer)process->host, g_slist_prepend(namesakes, clock));
  return clock;
}

// NOLINTNEXTLINE(readability-non-const-parameter): timebase_apply writes through it
static void add_stamp(const struct trace_process *process, uint64_t *time) {
  g_array_append_vals(process->trace->store->stamps, &(struct stamp){time, *time, process->clock}, 1);
}

static void add_stamps(struct trace_process *process) {
  add_stamp(process, &process->first_time);
  add_stamp(process, &process->last_time);
  if (process->has_tail)
    add_stamp(process, &process->tail_time);
  if (process->ending)
    add_stamp(process, &process->ending->time);
  for (guint i = 0; i < process->untimed->len; i++)
    add_stamp(process, &g_array_index(process->untimed, struct trace_untimed, i).time);
  for (guint i = 0; i < process->threads->len; i++) {
    struct trace_thread *thread = process->threads->pdata[i];
    add_stamp(process, &thread->first_time);
    add_stamp(process, &thread->last_time);
  }
}

void timebase_start(struct trace *trace) {
  // A process that has not started has no clock; its description is placed at the job's start.
  static const struct trace_clock stopped = {"", .shift = (uint64_t)1 << 63};
  g_autoptr(GHashTable) by_host = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_slist_free);
  trace->store->stamps = g_array_new(false, false, sizeof(struct stamp));
  for (guint i = 0; i < trace->processes->len; i++) {
    struct trace_process *process = trace->processes->pdata[i];
    process->clock = &stopped;
    if (process->has_started) {
      struct trace_clock *clock = obtain_clock(trace, by_host, process);
      clock->first = MIN(clock->first, process->first_time);
      clock->last = MAX(MAX(clock->last, clock->first), process->last_time);
      clock->segments_per_ns = TRACE_CLOCK_SEGMENTS / MAX((double)(clock->last - clock->first), 1);
      process->clock = clock;
    }
    add_stamps(process);
  }
  if (trace->clocks->len)
    ((struct trace_clock *)trace->clocks->pdata[0])->bound = 0;
  timebase_apply(trace);
}

void timebase_apply(struct trace *trace) {
  uint64_t start = UINT64_MAX;
  for (guint i = 0; i < trace->clocks->len; i++) {
    const struct trace_clock *clock = trace->clocks->pdata[i];
    start = MIN(start, clock->first + clock->wall_offset + (uint64_t)clock->corrections[0]);
  }
  trace->wall_time = trace->clocks->len ? start : 0;
  for (guint i = 0; i < trace->clocks->len; i++) {
    struct trace_clock *clock = trace->clocks->pdata[i];
    clock->shift = clock->wall_offset - start;
  }
  trace->duration = 0;
  for (guint i = 0; i < trace->store->stamps->len; i++) {
    const struct stamp *stamp = &g_array_index(trace->store->stamps, struct stamp, i);
    *stamp->time = timebase_convert(stamp->clock, stamp->recorded);
    trace->duration = MAX(trace->duration, *stamp->time);
  }
}
