// Facts about how a run ended.
#include "viewer-export/advice/fact_rows.h"
#include "viewer-export/analysis/deadlocks.h"
#include "viewer-export/analysis/whereabouts.h"
#include "viewer-export/trace/outcome.h"
#include "viewer-export/trace/symbols.h"

static const char *name_ending(const struct trace_process *process) {
  static const char *const names[] = {"exit", "crash", "signal", "abort", "exec"}; // by enum process_ending
  if (process->ending && process->ending->how < G_N_ELEMENTS(names))
    return names[process->ending->how];
  return process->is_running ? "running" : process->completeness == TRACE_KILLED ? "killed" : "unknown";
}

static const char *find_crash_site(struct fact_rows *rows, const struct trace_process *process) {
  g_autoptr(GArray) frames = symbols_resolve_backtrace(process);
  for (guint i = 0; frames && i < frames->len; i++) {
    const struct symbols_frame *frame = &g_array_index(frames, struct symbols_frame, i);
    if (frame->line && frame->module && frame->module->instrumented)
      return fact_rows_line(rows, frame->file, frame->line);
  }
  return NULL;
}

static void add_process(struct fact_rows *rows, const struct trace_process *process, bool is_first_failure) {
  fact_rows_add(rows, "endings", "%u, %Q, nullif(%d, %d), %Q, %d, %Q, %d", process->rank,
                name_ending(process), outcome_process_status(process), OUTCOME_UNKNOWN,
                fact_rows_keep(rows, outcome_describe(process)), is_first_failure,
                is_first_failure && process->ending ? find_crash_site(rows, process) : NULL,
                process->has_tail);
  for (guint i = 0; i < process->unsupported->len; i++) {
    const struct trace_unsupported *feature =
        &g_array_index(process->unsupported, struct trace_unsupported, i);
    fact_rows_add(rows, "unreplayable", "%u, %Q, %Q", process->rank, feature->name,
                  fact_rows_site(rows, feature->site));
  }
}

static bool is_in_any(GPtrArray *cycles, const struct trace_thread *thread) {
  for (guint i = 0; i < cycles->len; i++)
    if (g_ptr_array_find(cycles->pdata[i], thread, NULL))
      return true;
  return false;
}

static void add_blocked(struct fact_rows *rows, const struct trace *trace) {
  g_autoptr(GArray) places =
      whereabouts_find(trace, &(struct whereabouts_query){.names_ranks = trace->rank_count > 1}, rows->error);
  g_autoptr(GPtrArray) cycles = places ? deadlocks_find(places) : NULL;
  unsigned computing = 0;
  for (guint i = 0; places && i < places->len; i++)
    computing += g_array_index(places, struct whereabouts, i).activity == ACTIVITY_COMPUTING;
  for (guint i = 0; places && i < places->len; i++) {
    const struct whereabouts *place = &g_array_index(places, struct whereabouts, i);
    const struct trace_thread *thread = place->thread;
    if (place->call)
      fact_rows_add(rows, "blocked", "%u, %u, '%u.%u:%llu', %Q, %Q, nullif(%Q, ''), %llu, %d, %u",
                    thread->process->rank, thread->number, thread->process->rank, thread->number,
                    place->event, place->call, fact_rows_site(rows, place->site), place->detail,
                    trace->duration - MIN(place->time, trace->duration), is_in_any(cycles, thread),
                    computing);
  }
}

void facts_add_failures(struct fact_rows *rows, const struct trace *trace) {
  const struct trace_process *first = outcome_first_failure(trace);
  for (guint i = 0; i < trace->processes->len; i++)
    add_process(rows, trace->processes->pdata[i], trace->processes->pdata[i] == first);
  bool was_stopped = first && (!first->ending || first->ending->how == ENDING_SIGNAL);
  if (was_stopped || outcome_is_running(trace))
    add_blocked(rows, trace);
}
