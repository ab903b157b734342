// partrace spec: drafts a spec file from a good run.
#include "driver/partrace/command.h"
#include "viewer-export/spec/draft/draft.h"

#include <errno.h>
#include <stdio.h>

static char *path;

static const GOptionEntry options[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, (gpointer)&path, "Write a new file, not the standard output",
     "FILE"},
    G_OPTION_ENTRY_NULL,
};

static void write_file(const char *text) {
  FILE *file = fopen(path, "wxe");
  if (!file && errno == EEXIST)
    command_fail(STATUS_USAGE, "%s exists, and may hold your edits; remove it, or choose another name", path);
  if (!file || fputs(text, file) < 0 || fclose(file))
    command_fail(STATUS_IO_ERROR, "cannot write %s: %s", path, g_strerror(errno));
}

static int run(char **operands) {
  struct trace *trace = command_open_trace(operands[0]);
  command_warn_if_partial(trace);
  GError *error = NULL;
  g_autofree char *text = draft_write(trace, &error);
  command_check(error);
  if (!text)
    command_fail(STATUS_BAD_TRACE, "%s has no messages, marks, regions or calls to draft from", trace->path);
  if (path && !g_str_equal(path, "-"))
    write_file(text);
  else
    (void)fputs(text, stdout);
  trace_close(trace);
  return 0;
}

const struct command spec_command = {
    .name = "spec",
    .operands = "[TRACE]",
    .summary = "Draft a spec file from a good run",
    .details =
        "The draft has the run's events, topology and loops. 'partrace check --spec FILE' tests another "
        "run against it.",
    .options = options,
    .max_operands = 1,
    .run = run,
};
