#include "driver/partrace/command.h"

#include "viewer-export/trace/outcome.h"

#include <stdio.h>
#include <stdlib.h>

G_GNUC_PRINTF(2, 0) static void print_message(const char *label, const char *format, va_list arguments) {
  g_autofree char *message = g_strdup_vprintf(format, arguments);
  fflush(stdout);
  fprintf(stderr, "partrace: %s%s\n", label, message);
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
    command_fail(error->domain == TRACE_ERROR ? STATUS_BAD_TRACE : STATUS_IO_ERROR, "%s", error->message);
}

struct trace *command_open_trace(const char *path) {
  GError *error = NULL;
  struct trace *trace = trace_open(path ? path : COMMAND_DEFAULT_TRACE, &error);
  command_check(error);
  return trace;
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
