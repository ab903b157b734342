// partrace replay: runs the recorded program again, exactly.
#include "driver/partrace/command.h"
#include "driver/partrace/replay/binaries.h"
#include "driver/partrace/replay/launch.h"
#include "driver/partrace/replay/supervisor.h"
#include "viewer-export/trace/outcome.h"

static char *launcher;
static char *output_folder;
static gboolean is_forced;
static char *session_to_join;

static const GOptionEntry options[] = {
    {"launcher", 0, 0, G_OPTION_ARG_FILENAME, (void *)&launcher,
     "Start the ranks with this command, which must give their number, in place of mpirun", "'CMD'"},
    {"output-dir", 0, 0, G_OPTION_ARG_FILENAME, (void *)&output_folder,
     "Keep the files that the program writes here", "DIR"},
    {"force", 0, 0, G_OPTION_ARG_NONE, &is_forced, "Go on although a library has changed", NULL},
    {LAUNCH_RANK_OPTION, 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, (void *)&session_to_join, NULL,
     NULL},
    G_OPTION_ENTRY_NULL,
};

static void require_every_rank(const struct trace *trace) {
  struct selection *missing = outcome_missing_ranks(trace);
  if (missing)
    command_fail(STATUS_BAD_TRACE, "cannot replay: the trace has no log of rank %s",
                 selection_format(missing));
  for (guint rank = 0; rank < trace->processes->len; rank++) {
    const struct trace_process *process = trace->processes->pdata[rank];
    if (process->completeness == TRACE_RUNNING)
      command_fail(STATUS_BAD_TRACE, "cannot replay: rank %u is still running", rank);
    if (!process->has_started || !process->modules->len)
      command_fail(STATUS_BAD_TRACE, "cannot replay: the log of rank %u is cut off before its program starts",
                   rank);
  }
}

static void warn_of_unsupported_calls(const struct trace *trace) {
  g_autoptr(GHashTable) named = g_hash_table_new(g_str_hash, g_str_equal);
  for (guint rank = 0; rank < trace->processes->len; rank++) {
    const GArray *calls = ((const struct trace_process *)trace->processes->pdata[rank])->unsupported;
    for (guint i = 0; i < calls->len; i++)
      if (g_hash_table_add(named, (char *)g_array_index(calls, struct trace_unsupported, i).name))
        command_warn("this replay may not be exact: the run used %s",
                     g_array_index(calls, struct trace_unsupported, i).name);
  }
}

static int run(char **operands) {
  if (session_to_join)
    launch_become_rank(session_to_join);
  struct trace *trace = command_open_trace(operands[0]);
  GError *error = NULL;
  trace_verify(trace, &error);
  command_check(error);
  require_every_rank(trace);
  command_warn_if_partial(trace);
  warn_of_unsupported_calls(trace);
  struct session session = session_create(trace, output_folder);
  binaries_check(&session, is_forced);
  return supervisor_run(&session, launcher);
}

const struct command replay_command = {
    .name = "replay",
    .operands = "[TRACE]",
    .summary = "Run the recorded program again, exactly",
    .details = "The status is the recorded program's, or 67 if the replay diverges from the recording.",
    .options = options,
    .max_operands = 1,
    .run = run,
};
