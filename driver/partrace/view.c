// partrace view: serves the viewer.
#include "driver/partrace/command.h"
#include "driver/partrace/replay.h"
#include "driver/partrace/replay/launch.h"
#include "driver/partrace/replay/pilot.h"
#include "driver/partrace/spec_view.h"
#include "viewer-export/analysis/performance/critical_path.h"
#include "viewer-export/trace/contents.h"

enum { MOST_EVENTS_WITH_PATH = 5 * 1000 * 1000 };

static struct {
  char *port;
  gboolean no_open;
  gboolean critical_path;
  gboolean replay;
  char *spec;
  char *launcher;
  gboolean is_forced;
} given;

static const GOptionEntry options[] = {
    {"port", 0, 0, G_OPTION_ARG_FILENAME, (gpointer)&given.port,
     "Listen on this port of 127.0.0.1; by default, on any free one", "PORT"},
    {"no-open", 0, 0, G_OPTION_ARG_NONE, &given.no_open, "Do not open a browser", NULL},
    {"spec", 0, 0, G_OPTION_ARG_FILENAME, (gpointer)&given.spec,
     "Show this spec file's topology, iterations and departures", "FILE"},
    {"critical-path", 0, 0, G_OPTION_ARG_NONE, &given.critical_path,
     "Draw the critical path even for more than 5 million events", NULL},
    {"replay", 0, 0, G_OPTION_ARG_NONE, &given.replay, "Replay the program, and steer it from the page",
     NULL},
    {"launcher", 0, 0, G_OPTION_ARG_FILENAME, (gpointer)&given.launcher,
     "Start the ranks of a replay with this command, in place of mpirun", "'CMD'"},
    {"force", 0, 0, G_OPTION_ARG_NONE, &given.is_forced, "Replay although a library has changed", NULL},
    G_OPTION_ENTRY_NULL,
};

// What the page may run, each with --json and the trace.
static const struct {
  const char *name;
  const char *words;
  const char *value_option;
  bool takes_spec;
  bool takes_launcher;
} tool_table[] = {
    {"report", .words = "report --only summary,waits,profile,tree,locks,variables --top 300"},
    {"messages", .words = "report --only communication"},
    {"critical-path", .words = "report --only path --top 300"},
    {"topology", "report --topology json", .takes_spec = true},
    {"advise", .words = "advise"},
    {"check", "check --no-replay", .takes_spec = true},
    {"check-by-replay", "check", .takes_spec = true, .takes_launcher = true},
    {"functions", .words = "ctl"},
    {"functions-on", "ctl", .value_option = "--on"},
    {"functions-off", "ctl", .value_option = "--off"},
    {"functions-only", "ctl", .value_option = "--only"},
    {"functions-reset", .words = "ctl --reset"},
};

static void list_tools(struct viewer_tool *tools, const char *folder) {
  g_autofree char *self = launch_own_path();
  for (size_t i = 0; i < G_N_ELEMENTS(tool_table); i++) {
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_auto(GStrv) words = g_strsplit(tool_table[i].words, " ", 0);
    g_strv_builder_add(command, self);
    g_strv_builder_addv(command, (const char **)words);
    if (tool_table[i].takes_spec && given.spec)
      g_strv_builder_add_many(command, "--spec", given.spec, NULL);
    if (tool_table[i].takes_launcher && given.launcher)
      g_strv_builder_add_many(command, "--launcher", given.launcher, NULL);
    g_strv_builder_add_many(command, "--json", folder, NULL);
    tools[i] =
        (struct viewer_tool){tool_table[i].name, g_strv_builder_end(command), tool_table[i].value_option};
  }
}

static uint16_t parse_port(void) {
  guint64 port = 0;
  if (given.port && !g_ascii_string_to_unsigned(given.port, 10, 0, UINT16_MAX, &port, NULL))
    command_fail(STATUS_USAGE,
                 "--port takes a port from 0 to %d, not '%s'; the viewer listens only on 127.0.0.1",
                 UINT16_MAX, given.port);
  return (uint16_t)port;
}

// Without a display, xdg-open would start a text browser, which cannot show the page.
static bool open_browser(const char *url) {
  const char *browser = g_getenv("BROWSER");
  if (!browser && !g_getenv("DISPLAY") && !g_getenv("WAYLAND_DISPLAY"))
    return false;
  char *command[] = {(char *)(browser ? browser : "xdg-open"), (char *)url, NULL};
  // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): they are flags
  GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL;
  return g_spawn_async(NULL, command, NULL, flags, NULL, NULL, NULL, NULL);
}

static void announce(const struct viewer *viewer) {
  const char *url = viewer_url(viewer);
  puts(url);
  (void)fflush(stdout);
  bool is_open = !given.no_open && open_browser(viewer_ticket_url(viewer));
  if (!is_open && g_getenv("SSH_CONNECTION")) {
    g_autoptr(GUri) parts = g_uri_parse(url, G_URI_FLAGS_NONE, NULL);
    g_printerr("partrace: to reach it from your own machine, run there: ssh -N -L %d:127.0.0.1:%d %s\n",
               g_uri_get_port(parts), g_uri_get_port(parts), g_get_host_name());
  }
  g_printerr("partrace: %s; Ctrl-C ends the viewer\n",
             is_open ? "opening a browser" : "open that URL in a browser");
}

// It takes a reading of its own, and memory that grows with the run.
static bool shows_critical_path(const struct trace *trace) {
  uint64_t events = 0;
  for (guint i = 0; i < trace->processes->len; i++)
    events += ((const struct trace_process *)trace->processes->pdata[i])->event_count;
  return given.critical_path || events <= MOST_EVENTS_WITH_PATH;
}

static bool add_overlays(struct model *model, GError **error) {
  if (given.spec && !spec_view_add(model, given.spec, error))
    return false;
  return !shows_critical_path(model->trace) || critical_path_add_overlay(model, error);
}

// A running job's is used only at its end, but a mistake should show at once.
static void check_spec(void) {
  GError *error = NULL;
  struct specification *specification = specification_read(spec_load(given.spec, &error), &error);
  command_check(error);
  specification_free(specification);
}

// Null unless the trace keeps an index. That one is large and has opened before, so the URL need not wait.
static char *find_indexed_folder(const char *path) {
  path = path ? path : COMMAND_DEFAULT_TRACE;
  g_autofree char *index = g_build_filename(path, TRACE_VIEW_INDEX_FILE, NULL);
  return g_file_test(index, G_FILE_TEST_IS_REGULAR) ? realpath(path, NULL) : NULL;
}

static int run(char **operands) {
  if (given.spec)
    check_spec();
  struct viewer_tool tools[G_N_ELEMENTS(tool_table) + 1] = {0};
  struct viewer_options viewer_options = {.port = parse_port(),
                                          .tools = tools,
                                          .add_overlays = add_overlays,
                                          .edition = given.spec            ? NULL
                                                     : given.critical_path ? "critical path"
                                                                           : "",
                                          .has_spec = given.spec};
  g_autofree char *indexed = given.replay ? NULL : find_indexed_folder(operands[0]);
  struct trace *trace = indexed ? NULL : command_open_trace(operands[0]);
  viewer_options.folder = indexed ? indexed : trace->folder;
  list_tools(tools, viewer_options.folder);
  struct viewer_replay replay = {0};
  if (given.replay) {
    struct session_request request = {trace, .launcher = given.launcher};
    replay_check_request(&request);
    replay = pilot_new(&request, given.is_forced);
    viewer_options.replay = &replay;
  }

  GError *error = NULL;
  struct viewer *viewer = viewer_start(trace, &viewer_options, &error);
  command_check(error);
  announce(viewer);
  viewer_run(viewer, &error);
  if (given.replay)
    pilot_free(&replay);
  viewer_free(viewer);
  for (struct viewer_tool *tool = tools; tool->name; tool++)
    g_strfreev(tool->command);
  command_check(error);
  return 0;
}

const struct command view_command = {
    .name = "view",
    .operands = "[TRACE]",
    .summary = "Explore a run in the browser, live or afterwards",
    .details =
        "The first line of the output is the URL. Its token is the only key to the viewer, which shows\n"
        "the trace and its source files to whoever has it. A running job is followed.",
    .options = options,
    .max_operands = 1,
    .run = run,
};
