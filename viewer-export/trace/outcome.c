#include "viewer-export/trace/outcome.h"

#include <inttypes.h>
#include <signal.h>

enum { SIGNAL_STATUS_BASE = 128 };

static bool was_killed(const struct trace_process *process) {
  return !process->ending && process->completeness == TRACE_KILLED;
}

int outcome_process_status(const struct trace_process *process) {
  if (!process->ending)
    return was_killed(process) ? SIGNAL_STATUS_BASE + SIGKILL : OUTCOME_UNKNOWN;
  switch (process->ending->how) {
  case ENDING_EXIT:
  case ENDING_MPI_ABORT:
    return (uint8_t)process->ending->status;
  case ENDING_FAULT:
  case ENDING_SIGNAL:
    return SIGNAL_STATUS_BASE + (int)(process->ending->status & 0x7f);
  default:
    return OUTCOME_UNKNOWN;
  }
}

static char *describe_ending(const struct trace_ending *ending) {
  const char *abbreviation = sigabbrev_np((int)ending->status);
  g_autofree char *signal = abbreviation ? g_strconcat("SIG", abbreviation, NULL)
                                         : g_strdup_printf("signal %" PRId64, ending->status);
  g_autofree char *place =
      ending->thread < 0 ? g_strdup("") : g_strdup_printf(" in thread %" PRId64, ending->thread);
  switch (ending->how) {
  case ENDING_EXIT:
    return g_strdup_printf("exited with status %d", (uint8_t)ending->status);
  case ENDING_FAULT:
    return g_strdup_printf("crashed with %s%s", signal, place);
  case ENDING_SIGNAL:
    return g_strdup_printf("was ended by %s", signal);
  case ENDING_MPI_ABORT:
    return g_strdup_printf("called MPI_Abort with code %" PRId64 "%s", ending->status, place);
  case ENDING_EXEC:
    return g_strdup_printf("called exec%s", place);
  default:
    return g_strdup("ended in a way that this partrace does not know");
  }
}

char *outcome_describe(const struct trace_process *process) {
  if (process->ending)
    return describe_ending(process->ending);
  if (process->trace->imported && process->completeness == TRACE_CLOSED)
    return g_strdup("was imported");
  if (process->is_running)
    return g_strdup("is still running");
  if (was_killed(process))
    return g_strdup("was killed without notice, as by SIGKILL");
  if (process->completeness == TRACE_STOPPED)
    return g_strdup("ran on after its recording stopped");
  return g_strdup(process->completeness == TRACE_CUT_OFF ? "has a cut-off log" : "logged no ending");
}

static bool logged_failure(const struct trace_process *process) {
  return process->ending && (process->ending->how == ENDING_MPI_ABORT || outcome_process_status(process) > 0);
}

const struct trace_process *outcome_first_failure(const struct trace *trace) {
  const struct trace_process *logged = NULL;
  const struct trace_process *killed = NULL;
  for (guint i = 0; i < trace->processes->len; i++) {
    const struct trace_process *process = g_ptr_array_index(trace->processes, i);
    if (logged_failure(process) && (!logged || process->ending->time < logged->ending->time))
      logged = process;
    if (was_killed(process) && (!killed || process->last_time < killed->last_time))
      killed = process;
  }
  if (!logged || !killed)
    return logged ? logged : killed;
  // A killed process may have been blocked long before it died, and launchers kill the other ranks once one
  // has failed. So it comes first only before a signal from outside, which is how a launcher answers a kill.
  return logged->ending->how == ENDING_SIGNAL && killed->last_time < logged->ending->time ? killed : logged;
}

int outcome_job_status(const struct trace *trace) {
  const struct trace_process *failure = outcome_first_failure(trace);
  if (failure)
    return outcome_process_status(failure);
  for (guint i = 0; i < trace->processes->len; i++)
    if (outcome_process_status(g_ptr_array_index(trace->processes, i)) == OUTCOME_UNKNOWN)
      return OUTCOME_UNKNOWN;
  return trace->processes->len == trace->rank_count ? 0 : OUTCOME_UNKNOWN;
}

bool outcome_is_running(const struct trace *trace) {
  for (guint i = 0; i < trace->processes->len; i++)
    if (((const struct trace_process *)g_ptr_array_index(trace->processes, i))->is_running)
      return true;
  return false;
}

const struct trace_process *outcome_first_process(const struct trace *trace) {
  for (guint i = 0; i < trace->processes->len; i++) {
    const struct trace_process *process = g_ptr_array_index(trace->processes, i);
    if (process->arguments->len)
      return process;
  }
  return g_ptr_array_index(trace->processes, 0);
}

struct selection *outcome_missing_ranks(const struct trace *trace) {
  if (trace->processes->len == trace->rank_count)
    return NULL;
  struct selection *missing = selection_new();
  uint32_t next = 0;
  for (guint i = 0; i <= trace->processes->len; i++) {
    const struct trace_process *process = i < trace->processes->len ? trace->processes->pdata[i] : NULL;
    uint32_t present = process ? process->rank : trace->rank_count;
    if (next < present)
      selection_add(missing, next, present - 1);
    next = present + 1;
  }
  return missing;
}

// Null if no rank is in that state; otherwise `example` is the first that is.
static char *name_ranks(const struct trace *trace, enum trace_completeness completeness,
                        const struct trace_process **example) {
  struct selection *ranks = selection_new();
  *example = NULL;
  for (guint i = 0; i < trace->processes->len; i++) {
    const struct trace_process *process = g_ptr_array_index(trace->processes, i);
    if (process->completeness == completeness) {
      selection_add(ranks, process->rank, process->rank);
      *example = *example ? *example : process;
    }
  }
  char *text = *example ? selection_format_ranks(ranks) : NULL;
  selection_free(ranks);
  return text;
}

static void add_tail_warning(const struct trace *trace, GPtrArray *warnings) {
  struct selection *ranks = selection_new();
  bool has_tail = false;
  bool has_gap = false;
  for (guint i = 0; i < trace->processes->len; i++) {
    const struct trace_process *process = g_ptr_array_index(trace->processes, i);
    if (process->has_tail)
      selection_add(ranks, process->rank, process->rank);
    has_tail |= process->has_tail;
    has_gap |= process->has_gap;
  }
  g_autofree char *names = has_tail ? selection_format_ranks(ranks) : NULL;
  if (has_tail)
    g_ptr_array_add(warnings,
                    g_strdup_printf("the log of %s reached max_size, and replays only up to there%s", names,
                                    has_gap ? "; of the rest, only the latest events are kept" : ""));
  selection_free(ranks);
}

static char **list_warnings(const struct trace *trace, bool with_running) {
  GPtrArray *warnings = g_ptr_array_new();
  struct selection *missing = outcome_missing_ranks(trace);
  if (missing) {
    g_autofree char *ranks = selection_format_ranks(missing);
    g_ptr_array_add(warnings, g_strdup_printf("%s of %u left no log", ranks, trace->rank_count));
    selection_free(missing);
  }

  const struct trace_process *example;
  g_autofree char *cut_off = name_ranks(trace, TRACE_CUT_OFF, &example);
  if (cut_off)
    g_ptr_array_add(warnings, g_strdup_printf("the log of %s is cut off; it is read up to its end", cut_off));
  g_autofree char *stopped = name_ranks(trace, TRACE_STOPPED, &example);
  if (stopped)
    g_ptr_array_add(warnings,
                    g_strdup_printf("recording stopped early in %s: %s", stopped, example->stop_reason));
  add_tail_warning(trace, warnings);
  g_autofree char *running = name_ranks(trace, TRACE_RUNNING, &example);
  if (running && with_running)
    g_ptr_array_add(warnings,
                    g_strdup_printf("the job is still running in %s; it is read up to now", running));
  g_ptr_array_add(warnings, NULL);
  return (char **)g_ptr_array_free(warnings, false);
}

char **outcome_warnings(const struct trace *trace) { return list_warnings(trace, true); }
char **outcome_gaps(const struct trace *trace) { return list_warnings(trace, false); }
