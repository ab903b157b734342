#include "driver/partrace/command.h"

#include "driver/partrace/scratch.h"
#include "driver/partrace/text.h"
#include "viewer-export/model/clocks.h"
#include "viewer-export/spec/file/document.h"
#include "viewer-export/trace/folder.h"
#include "viewer-export/trace/outcome.h"
#include "viewer-export/trace/pack.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

// Paths, each followed by what messages show for it.
static GQueue shown_paths;

void command_show_path_as(const char *path, const char *shown) {
  g_queue_push_tail(&shown_paths, (gpointer)path);
  g_queue_push_tail(&shown_paths, (gpointer)shown);
}

G_GNUC_PRINTF(2, 0) static void print_message(const char *label, const char *format, va_list arguments) {
  g_autoptr(GString) message = g_string_new(NULL);
  g_string_vprintf(message, format, arguments);
  for (const GList *path = shown_paths.head; path; path = path->next->next)
    g_string_replace(message, path->data, path->next->data, 0);
  g_autoptr(GString) printable = g_string_new(NULL);
  text_append_message(printable, message->str);
  fflush(stdout);
  fprintf(stderr, "partrace: %s%s\n", label, printable->str);
}

void command_fail(int status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  print_message("", format, arguments);
  va_end(arguments);
  exit(status);
}

void command_warn(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  print_message("warning: ", format, arguments);
  va_end(arguments);
}

void command_check(const GError *error) {
  if (error)
    command_fail(error->domain == TRACE_ERROR  ? STATUS_BAD_TRACE
                 : error->domain == SPEC_ERROR ? STATUS_USAGE
                                               : STATUS_IO_ERROR,
                 "%s", error->message);
}

// What someone who names `path`, which is no trace, may have meant.
static char *suggest_trace(const char *path) {
  bool is_default = g_str_equal(path, COMMAND_DEFAULT_TRACE);
  g_autofree char *in_default_root = g_build_filename(TRACE_DEFAULT_ROOT, path, NULL);
  g_autofree char *latest = g_build_filename(is_default ? "." : path, TRACE_LATEST_LINK, NULL);
  g_autofree char *parent = g_path_get_dirname(is_default ? "." : path);
  const char *candidates[] = {in_default_root, latest, parent};
  for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++)
    if (folder_check(candidates[i], NULL))
      return g_strdup_printf("; did you mean %s?", candidates[i]);
  if (is_default)
    return g_strdup("; run a program that was built with -fparallel-trace in this folder, or name a trace");
  if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && g_file_test(path, G_FILE_TEST_IS_EXECUTABLE))
    return g_strdup("; a program records itself when you run it, and 'partrace ls' then lists the trace");
  return g_strdup("");
}

void command_require_trace_folder(const char *path) {
  GError *error = NULL;
  if (!folder_check(path, &error))
    command_fail(STATUS_BAD_TRACE, "%s%s", error->message,
                 error->code == TRACE_ERROR_MISSING ? suggest_trace(path) : "");
}

static struct trace *open_folder(const char *path) {
  command_require_trace_folder(path);
  GError *error = NULL;
  struct trace *trace = trace_open(path, &error);
  command_check(error);
  return trace;
}

static struct trace *open_pack(const char *path) {
  const char *folder = scratch_create(g_get_tmp_dir());
  GError *error = NULL;
  // A replayed program inherits the action, so it is put back.
  sighandler_t action = signal(SIGXFSZ, SIG_IGN);
  pack_unpack(path, folder, &error);
  (void)signal(SIGXFSZ, action);
  if (error && error->domain != TRACE_ERROR)
    command_fail(STATUS_IO_ERROR, "%s; set TMPDIR to a folder with room for %s", error->message, path);
  command_check(error);
  const char *absolute = g_canonicalize_filename(path, NULL);
  command_show_path_as(folder, absolute);
  struct trace *trace = open_folder(folder);
  trace->path = absolute;
  return trace;
}

struct trace *command_open_trace(const char *path) {
  path = path ? path : COMMAND_DEFAULT_TRACE;
  struct trace *trace = pack_is_pack(path) ? open_pack(path) : open_folder(path);
  clocks_correct(trace);
  return trace;
}

void command_require_ended(const struct trace *trace) {
  if (folder_is_running(trace->folder))
    command_fail(STATUS_USAGE, "%s belongs to a job that is still running", trace->path);
}

void command_warn_if_partial(const struct trace *trace) {
  g_auto(GStrv) warnings = outcome_warnings(trace);
  for (char **warning = warnings; *warning; warning++)
    command_warn("%s", *warning);
}

struct selection *command_parse_selection(const char *option, const char *text) {
  if (!text)
    return NULL;
  struct selection *selection = selection_parse(text);
  if (!selection)
    command_fail(STATUS_USAGE, "%s takes numbers and ranges like 0,4-7, not '%s'", option, text);
  return selection;
}

struct selection *command_parse_ranks(const struct trace *trace, const char *option, const char *text) {
  struct selection *ranks = command_parse_selection(option, text);
  for (guint i = 0; i < trace->processes->len; i++) {
    const struct trace_process *process = g_ptr_array_index(trace->processes, i);
    if (selection_contains(ranks, process->rank))
      return ranks;
  }
  command_fail(STATUS_USAGE, "%s %s names no rank of this trace, whose highest is %u", option, text,
               trace->rank_count - 1);
}

uint64_t command_parse_time(const char *option, const char *text) {
  static const struct {
    const char *name;
    double nanoseconds;
  } units[] = {{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}, {"min", 60e9}, {"h", 3600e9}};

  char *unit = NULL;
  double number = g_ascii_strtod(text, &unit);
  for (size_t i = 0; unit != text && i < G_N_ELEMENTS(units); i++) {
    double rounded = number * units[i].nanoseconds + 0.5;
    if (g_str_equal(unit, units[i].name) && number >= 0 && rounded < (double)INT64_MAX)
      return (uint64_t)rounded;
  }
  command_fail(STATUS_USAGE, "%s takes a time like 1.5s or 20us (units: ns, us, ms, s, min, h), not '%s'",
               option, text);
}
