// partrace replay: runs the recorded program again, exactly.
#include "driver/partrace/replay.h"

#include "driver/partrace/command.h"
#include "driver/partrace/races/replays.h"
#include "driver/partrace/replay/alone.h"
#include "driver/partrace/replay/binaries.h"
#include "driver/partrace/replay/debugger.h"
#include "driver/partrace/replay/rank.h"
#include "driver/partrace/replay/refinement.h"
#include "driver/partrace/replay/standing.h"
#include "driver/partrace/replay/supervisor.h"
#include "viewer-export/trace/outcome.h"

#include <inttypes.h>

static char *launcher;
static char *output_folder;
static gboolean is_forced;
static char *only_rank;
static char *payload_ranks;
static gboolean wants_gdb;
static char *gdb_rank;
static char *gdbserver_port;
static char *attach_id;
static char *stop_at;
static struct refinement refinement;
static char *session_to_join;
static char *debugger_socket;
static char *race_reports;

#define TEXT_OPTION(name, variable, description, value)                                                      \
  {name, 0, 0, G_OPTION_ARG_FILENAME, (void *)&(variable), description, value}
#define INTERNAL_OPTION(name, variable)                                                                      \
  {name, 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, (void *)&(variable), NULL, NULL}

static const GOptionEntry options[] = {
    TEXT_OPTION("launcher", launcher,
                "Start the ranks with this command, which must give their number, in place of mpirun",
                "'CMD'"),
    TEXT_OPTION("output-dir", output_folder, "Keep the files that the program writes here", "DIR"),
    {"force", 0, 0, G_OPTION_ARG_NONE, &is_forced, "Go on although a library has changed", NULL},
    TEXT_OPTION("rank", only_rank, "Replay this rank alone, with no launcher", "N"),
    TEXT_OPTION(ALONE_STORE_OPTION, payload_ranks,
                "Store what these ranks receive, so that each can be replayed alone", "RANKS"),
    {"gdb", 0, 0, G_OPTION_ARG_NONE, &wants_gdb,
     "Debug the replay in gdb; of several ranks, the one that failed", NULL},
    TEXT_OPTION("gdb-rank", gdb_rank, "Debug this rank, while the others follow", "N"),
    TEXT_OPTION("gdbserver", gdbserver_port, "Serve a debugger on this port of 127.0.0.1; 0 picks a free one",
                "PORT"),
    TEXT_OPTION("attach", attach_id,
                "Attach gdb to this thread of the replay that `view --replay` has paused", "ID"),
    TEXT_OPTION("stop-at", stop_at, "Halt at the earliest state that contains this event, like 0.1:25",
                "EVENT"),
    TEXT_OPTION("functions", refinement.globs, "Time these functions too, and write a new trace", "GLOB,..."),
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, (void *)&refinement.output, "The new trace of --functions",
     "TRACE"},
    INTERNAL_OPTION(RANK_START_OPTION, session_to_join),
    INTERNAL_OPTION(DEBUGGER_START_OPTION, debugger_socket),
    INTERNAL_OPTION(RACE_REPORTS_OPTION, race_reports),
    G_OPTION_ENTRY_NULL,
};

static const struct trace_process *parse_rank(const struct trace *trace, const char *option,
                                              const char *text) {
  guint64 rank = 0;
  if (!g_ascii_string_to_unsigned(text, 10, 0, trace->rank_count - 1, &rank, NULL))
    command_fail(STATUS_USAGE, "%s takes a rank of this trace, from 0 to %u, not '%s'", option,
                 trace->rank_count - 1, text);
  const struct trace_process *process = trace_find_process(trace, (uint32_t)rank);
  if (!process)
    command_fail(STATUS_BAD_TRACE, "cannot replay: the trace has no log of rank %s", text);
  return process;
}

static int parse_port(const char *text) {
  guint64 port = 0;
  if (!g_ascii_string_to_unsigned(text, 10, 0, UINT16_MAX, &port, NULL))
    command_fail(STATUS_USAGE,
                 "--gdbserver takes a port from 0 to %d, not '%s'; it listens only on 127.0.0.1", UINT16_MAX,
                 text);
  return (int)port;
}

// A child goes on from its parent's tick. So does a tail, whose log may have lost its start.
static bool is_forked_child(const struct trace_process *process) {
  return !process->has_tail && process->threads->len &&
         ((const struct trace_thread *)process->threads->pdata[0])->first_tick;
}

static void require_logs(const struct session_request *request) {
  struct selection *missing = request->alone ? NULL : outcome_missing_ranks(request->trace);
  if (missing)
    command_fail(STATUS_BAD_TRACE,
                 "cannot replay: the trace has no log of %s; `partrace merge` joins the folders of several "
                 "hosts, and --rank N replays one rank alone",
                 selection_format_ranks(missing));
  for (guint i = 0; i < request->trace->processes->len; i++) {
    const struct trace_process *process = request->trace->processes->pdata[i];
    if (request->alone && process != request->alone)
      continue;
    if (process->completeness == TRACE_RUNNING)
      command_fail(STATUS_BAD_TRACE, "cannot replay: rank %u is still running", process->rank);
    if (!process->has_started || !process->modules->len)
      command_fail(STATUS_BAD_TRACE, "cannot replay: the log of rank %u is cut off before its program starts",
                   process->rank);
    if (is_forked_child(process))
      command_fail(STATUS_USAGE,
                   "%s is a forked child, which replays only as part of its parent; to debug it, use gdb's "
                   "`set follow-fork-mode child` there",
                   request->trace->path);
  }
}

// A file is written at its path below the output folder, where it must not meet the original.
static void refuse_overwriting(const struct trace *trace) {
  g_autofree char *output = output_folder ? realpath(output_folder, NULL) : NULL;
  for (guint i = 0; output && i < trace->processes->len; i++) {
    const char *directory = ((const struct trace_process *)trace->processes->pdata[i])->directory;
    g_autofree char *inside = g_build_filename(directory, "/", NULL);
    g_autofree char *prefix = g_build_filename(output, "/", NULL);
    if (g_str_has_prefix(inside, prefix))
      command_fail(
          STATUS_USAGE,
          "--output-dir %s holds the recording's working folder, whose files a replay must not change",
          output_folder);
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

void replay_check_request(const struct session_request *request) {
  const struct trace *trace = request->trace;
  if (trace->imported)
    command_fail(STATUS_BAD_TRACE, "cannot replay: %s was imported from %s, which holds times and no program",
                 trace->path, trace->imported->source);
  require_logs(request);
  refuse_overwriting(request->trace);
  if (!request->alone)
    command_warn_if_partial(request->trace);
  warn_of_unsupported_calls(request->trace);
}

static const struct trace_process *choose_debugged(const struct session_request *request,
                                                   struct event_name event) {
  const struct trace *trace = request->trace;
  const struct trace_process *chosen = gdb_rank ? parse_rank(trace, "--gdb-rank", gdb_rank) : request->alone;
  if (request->alone && chosen != request->alone)
    command_fail(STATUS_USAGE, "--gdb-rank %s: only rank %s is replayed", gdb_rank, only_rank);
  if (!chosen)
    chosen = event.thread ? event.thread->process : outcome_first_failure(trace);
  return chosen ? chosen : trace->processes->pdata[0];
}

static int run(char **operands);

// A job that ends by exec goes on in a trace of its own, if its next program is traced.
static int follow_exec(const struct session_request *request) {
  char *successor = g_build_filename(request->trace->folder, TRACE_EXEC_FOLDER, NULL);
  if (g_file_test(successor, G_FILE_TEST_IS_DIR))
    return run((char *[]){successor, NULL});
  command_warn("the replay ends at exec: the next program was not recorded, and is not run again");
  return EXIT_SUCCESS;
}

static void warn_of_exec(const struct trace_process *debugged) {
  g_autofree char *successor = g_build_filename(debugged->trace->folder, TRACE_EXEC_FOLDER, NULL);
  if (debugged->ending && debugged->ending->how == ENDING_EXEC)
    command_warn("this program ends by exec, where the debugger sees it exit; %s",
                 g_file_test(successor, G_FILE_TEST_IS_DIR)
                     ? "to debug the next one, name the trace's folder `" TRACE_EXEC_FOLDER "` as the trace"
                     : "the next one was not recorded");
}

static int replay(const struct session_request *request, struct event_name event) {
  struct session session = session_create(request);
  binaries_check(&session, is_forced);
  if (race_reports)
    return race_replays_serve(&session, race_reports);
  if (payload_ranks)
    alone_request_payloads(&session, payload_ranks);
  if (refinement.globs)
    refinement_request(&refinement, &session);
  if (event.thread)
    session_steer(&session, NULL);
  struct verdict verdict = supervisor_run(&session, event.thread ? halt_at_event(&session, event) : NULL);
  if (verdict.has_arrived && payload_ranks)
    alone_keep_payloads(&session);
  if (verdict.has_arrived && refinement.globs)
    refinement_write(&refinement, &session);
  if (verdict.has_arrived && event.thread) {
    printf("Stopped at event %u.%u:%" PRIu64 ". Each thread's last event:\n", event.thread->process->rank,
           event.thread->number, event.index);
    standing_print(&session);
  }
  const struct trace_ending *ending = ((const struct trace_process *)session.processes->pdata[0])->ending;
  bool has_execed = verdict.has_arrived && !event.thread && ending && ending->how == ENDING_EXEC;
  return has_execed && !payload_ranks && !refinement.globs ? follow_exec(request) : verdict.status;
}

static void check_combination(bool is_debugged, char **gdb_arguments) {
  if (*gdb_arguments && (!is_debugged || gdbserver_port))
    command_fail(STATUS_USAGE, "unexpected argument '%s'; see 'partrace help replay'", *gdb_arguments);
  if (wants_gdb && gdbserver_port)
    command_fail(STATUS_USAGE, "--gdb and --gdbserver exclude each other");
  if (payload_ranks && (is_debugged || stop_at || only_rank))
    command_fail(STATUS_USAGE, "--" ALONE_STORE_OPTION " needs a plain replay of the whole job");
  if (!refinement.globs != !(refinement.output && *refinement.output))
    command_fail(STATUS_USAGE, "--functions GLOB and -o NEW_TRACE need each other");
  if (refinement.globs && (is_debugged || stop_at || only_rank))
    command_fail(STATUS_USAGE, "--functions needs a plain replay of the whole job");
}

static int attach(char **gdb_arguments) {
  if (*gdb_arguments && **gdb_arguments != '-')
    command_fail(STATUS_USAGE, "unexpected argument '%s'; --attach finds the trace by itself",
                 *gdb_arguments);
  if (launcher || output_folder || only_rank || payload_ranks || gdb_rank || gdbserver_port || stop_at ||
      refinement.globs || refinement.output)
    command_fail(STATUS_USAGE, "--attach takes the replay as the viewer has set it up, and no other options");
  const struct visit *visit = visit_find(attach_id);
  struct trace *trace = command_open_trace(visit->trace);
  return debugger_run(&(struct debugger){.request = {trace, .launcher = visit->launcher},
                                         .process = trace_find_process(trace, visit->rank),
                                         .is_forced = visit->file->is_forced,
                                         .port = -1,
                                         .arguments = gdb_arguments,
                                         .visit = visit});
}

static int run(char **operands) {
  if (session_to_join)
    rank_start(session_to_join, operands[0]);
  if (debugger_socket)
    debugger_start_rank(debugger_socket);
  if (attach_id)
    return attach(operands);
  bool is_debugged = wants_gdb || gdb_rank || gdbserver_port;
  // The option parser drops the "--" before gdb's arguments, which begin with an option.
  bool names_trace = operands[0] && operands[0][0] != '-';
  char **gdb_arguments = operands + (is_debugged ? names_trace : operands[0] != NULL);
  check_combination(is_debugged, gdb_arguments);
  int port = gdbserver_port ? parse_port(gdbserver_port) : -1;

  struct trace *trace = command_open_trace(gdb_arguments == operands ? NULL : operands[0]);
  GError *error = NULL;
  trace_verify(trace, &error);
  command_check(error);
  struct session_request request = {trace, only_rank ? parse_rank(trace, "--rank", only_rank) : NULL,
                                    launcher, output_folder};
  struct event_name event = stop_at ? halt_parse_event(trace, "--stop-at", stop_at) : (struct event_name){0};
  if (event.thread && request.alone && event.thread->process != request.alone)
    command_fail(STATUS_USAGE, "--stop-at %s: only rank %s is replayed", stop_at, only_rank);
  const struct trace_process *debugged = choose_debugged(&request, event);
  replay_check_request(&request);
  if (request.alone)
    alone_prepare(trace, command_parse_selection("--rank", only_rank), launcher, is_forced);
  if (!is_debugged)
    return replay(&request, event);
  warn_of_exec(debugged);
  return debugger_run(
      &(struct debugger){request, debugged, event, is_forced, port, .arguments = gdb_arguments});
}

const struct command replay_command = {
    .name = "replay",
    .operands = "[TRACE] [-- GDB_OPTION...]",
    .summary = "Run the recorded program again, exactly",
    .details = "The status is the recorded program's, or 67 if the replay diverges from the recording.\n"
               "With --stop-at it is 0, and with a debugger the debugger's. In gdb, see `help partrace`.",
    .options = options,
    .max_operands = -1,
    .run = run,
};
