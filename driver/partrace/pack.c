// partrace pack: puts a trace into one file.
#include "viewer-export/trace/pack.h"
#include "driver/partrace/command.h"
#include "driver/partrace/replay/alone.h"
#include "driver/partrace/scratch.h"
#include "driver/partrace/text.h"

#include <stdio.h>

static char *output;
static char *rank_list;
static char *launcher;
static gboolean is_for_reading;

static const GOptionEntry options[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, (gpointer)&output,
     "The file to write; by default the trace's name and " PACK_SUFFIX, "FILE"},
    {"ranks", 0, 0, G_OPTION_ARG_FILENAME, (gpointer)&rank_list,
     "Only these ranks, like 0,4-7, each ready for 'replay --rank'", "RANKS"},
    {"launcher", 0, 0, G_OPTION_ARG_FILENAME, (gpointer)&launcher,
     "Starts the full replay that --ranks may need, in place of mpirun", "'CMD'"},
    {"no-replay", 0, 0, G_OPTION_ARG_NONE, &is_for_reading,
     "Do without that replay; the ranks can then only be read", NULL},
    G_OPTION_ENTRY_NULL,
};

static int run(char **operands) {
  struct trace *trace = command_open_trace(operands[0]);
  struct selection *ranks = command_parse_ranks(trace, "--ranks", rank_list);
  command_require_ended(trace);
  GError *error = NULL;
  trace_verify(trace, &error);
  command_check(error);
  command_warn_if_partial(trace);

  g_autofree char *name = g_path_get_basename(trace->path);
  g_autofree char *target = output ? g_strdup(output) : g_strconcat(name, PACK_SUFFIX, NULL);
  const char *draft = scratch_draft(target);
  if (ranks && !is_for_reading)
    alone_prepare(trace, ranks, launcher, false);
  pack_write(trace, ranks, draft, &error);
  command_check(error);
  scratch_publish(draft, target);

  g_autofree char *printable = text_printable(target);
  puts(printable);
  selection_free(ranks);
  trace_close(trace);
  return 0;
}

const struct command pack_command = {
    .name = "pack",
    .operands = "[TRACE]",
    .summary = "Put a trace into one portable file, which every command opens",
    .details =
        "Prints the file's name. Like the trace, it holds the program, its inputs and its environment,\n"
        "so only you can read it.",
    .options = options,
    .max_operands = 1,
    .run = run,
};
