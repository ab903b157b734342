// Opens a job: loads every rank, and puts all hosts' clocks on one axis.
#include "viewer-export/trace/trace.h"

#include "viewer-export/trace/definitions.h"
#include "viewer-export/trace/folder.h"
#include "viewer-export/trace/labels.h"
#include "viewer-export/trace/process.h"
#include "viewer-export/trace/timebase.h"

#include <stdlib.h>

static bool load_processes(struct trace *trace, GError **error) {
  g_autoptr(GArray) ranks = folder_list_ranks(trace->folder);
  if (!ranks->len) {
    g_set_error(error, TRACE_ERROR, TRACE_ERROR_MISSING, "%s holds no log", trace->folder);
    return false;
  }
  for (guint i = 0; i < ranks->len; i++) {
    struct trace_process *process = process_new(trace, g_array_index(ranks, uint32_t, i));
    g_ptr_array_add(trace->processes, process);
    if (!process_load(process, error))
      return false;
    trace->rank_count = MAX(trace->rank_count, MAX(process->rank + 1, process->log->rank_count));
  }
  return true;
}

struct trace *trace_open(const char *path, GError **error) {
  if (!folder_check(path, error))
    return NULL;
  g_autofree char *folder = realpath(path, NULL);
  if (!folder) {
    store_unreadable(error, path);
    return NULL;
  }

  struct trace *trace = g_new0(struct trace, 1);
  trace->store = g_new0(struct trace_store, 1);
  trace->store->texts = g_string_chunk_new((gsize)64 * 1024);
  trace->store->decompressor = ZSTD_createDCtx();
  trace->path = trace->folder = g_string_chunk_insert(trace->store->texts, folder);
  trace->processes = g_ptr_array_new_with_free_func(process_free);
  trace->clocks = g_ptr_array_new_with_free_func(g_free);
  definitions_start(trace);
  labels_start(trace);
  if (!load_processes(trace, error)) {
    trace_close(trace);
    return NULL;
  }
  timebase_start(trace);
  return trace;
}

void trace_close(struct trace *trace) {
  g_ptr_array_unref(trace->processes);
  g_hash_table_unref(trace->store->distinct_sites);
  g_hash_table_unref(trace->store->call_ids);
  g_ptr_array_unref(trace->sites);
  g_ptr_array_unref(trace->clocks);
  g_clear_pointer(&trace->store->stamps, g_array_unref);
  labels_finish(trace);
  ZSTD_freeDCtx(trace->store->decompressor);
  g_string_chunk_free(trace->store->texts);
  g_free(trace->store);
  g_free(trace);
}

static bool verify_thread(const struct trace_thread *thread, GError **error) {
  GError *failure = NULL;
  struct trace_cursor *cursor = trace_cursor_open(thread->process, thread);
  while (trace_cursor_next(cursor, &failure))
    continue;
  trace_cursor_close(cursor);
  if (failure)
    g_propagate_error(error, failure);
  return !failure;
}

bool trace_verify(const struct trace *trace, GError **error) {
  for (guint i = 0; i < trace->processes->len; i++) {
    const struct trace_process *process = g_ptr_array_index(trace->processes, i);
    for (guint j = 0; j < process->threads->len; j++)
      if (!verify_thread(g_ptr_array_index(process->threads, j), error))
        return false;
  }
  return true;
}

static int compare_rank_with(const void *rank, const void *process) {
  uint32_t a = *(const uint32_t *)rank;
  uint32_t b = (*(struct trace_process *const *)process)->rank;
  return (a > b) - (a < b);
}

const struct trace_process *trace_find_process(const struct trace *trace, uint32_t rank) {
  struct trace_process **found =
      bsearch(&rank, trace->processes->pdata, trace->processes->len, sizeof(gpointer), compare_rank_with);
  return found ? *found : NULL;
}
