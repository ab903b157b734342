// partrace dump: prints events in order of time.
#include "driver/partrace/command.h"
#include "driver/partrace/event_output.h"
#include "viewer-export/spec/file/nearest.h"
#include "viewer-export/trace/merge.h"
#include "viewer-export/trace/schema.h"

#include <stdio.h>

static struct {
  char *ranks;
  char *threads;
  char *kinds;
  gboolean process;
  gboolean environment;
  gboolean json;
} given;

static const GOptionEntry options[] = {
    {"ranks", 0, 0, G_OPTION_ARG_FILENAME, (gpointer)&given.ranks, "Only these ranks, like 0,4-7", "RANKS"},
    {"threads", 0, 0, G_OPTION_ARG_FILENAME, (gpointer)&given.threads, "Only these threads of each rank",
     "THREADS"},
    {"kinds", 0, 0, G_OPTION_ARG_FILENAME, (gpointer)&given.kinds,
     "Only these kinds of event, from any stream", "EVENTS"},
    {"process", 0, 0, G_OPTION_ARG_NONE, &given.process,
     "Add each process's own stream: sites, modules, ending", NULL},
    {"environment", 0, 0, G_OPTION_ARG_NONE, &given.environment, "Add that stream with the environment in it",
     NULL},
    {"json", 0, 0, G_OPTION_ARG_NONE, &given.json, "Print a JSON array, one event a line", NULL},
    G_OPTION_ENTRY_NULL,
};

static void warn_of_unknown_kinds(const struct trace *trace, char **kinds) {
  g_autoptr(GPtrArray) described = g_ptr_array_new();
  for (guint rank = 0; rank < trace->processes->len; rank++)
    schema_add_names(trace->processes->pdata[rank], described);
  g_ptr_array_add(described, NULL);
  const char *const *names = (const char *const *)described->pdata;
  for (char **kind = kinds; *kind; kind++) {
    if (g_strv_contains(names, *kind))
      continue;
    g_autofree char *nearest = nearest_words(*kind, names, 1);
    command_warn("the trace has no kind of event '%s'; 'partrace schema' lists them. Did you mean %s?", *kind,
                 nearest);
  }
}

static bool has_any_thread(const struct trace *trace, const struct trace_filter *filter) {
  for (guint rank = 0; rank < trace->processes->len; rank++) {
    const struct trace_process *process = trace->processes->pdata[rank];
    for (guint i = 0; selection_contains(filter->ranks, process->rank) && i < process->threads->len; i++)
      if (selection_contains(filter->threads,
                             ((const struct trace_thread *)process->threads->pdata[i])->number))
        return true;
  }
  return false;
}

static void print_events(struct trace_merge *merge, char **kinds, GError **error) {
  g_autoptr(GString) line = g_string_new(NULL);
  const char *separator = "\n";
  if (given.json)
    putchar('[');
  for (const struct trace_event *event; !ferror(stdout) && (event = trace_merge_next(merge, error));) {
    if (kinds ? !g_strv_contains((const char *const *)kinds, event->description->name)
              : event->kind == EVENT_variable && !given.environment)
      continue;
    if (given.json) {
      fputs(separator, stdout);
      json_print_compact(event_output_json(event));
      separator = ",\n";
    } else {
      event_output_text(g_string_truncate(line, 0), event);
      puts(line->str);
    }
  }
  if (given.json)
    puts("\n]");
}

static int run(char **operands) {
  struct selection *threads = command_parse_selection("--threads", given.threads);
  struct trace *trace = command_open_trace(operands[0]);
  struct selection *ranks = command_parse_ranks(trace, "--ranks", given.ranks);

  struct trace_filter filter = {ranks, threads, given.process || given.environment || given.kinds};
  g_auto(GStrv) kinds = given.kinds ? g_strsplit(given.kinds, ",", -1) : NULL;
  if (kinds)
    warn_of_unknown_kinds(trace, kinds);
  if (threads && !has_any_thread(trace, &filter))
    command_warn("--threads %s names no thread with events; 'partrace info' lists them", given.threads);

  struct trace_merge *merge = trace_merge_open(trace, &filter);
  GError *error = NULL;
  print_events(merge, kinds, &error);
  command_check(error);
  command_warn_if_partial(trace);

  trace_merge_close(merge);
  selection_free(ranks);
  selection_free(threads);
  trace_close(trace);
  return 0;
}

const struct command dump_command = {
    .name = "dump",
    .operands = "[TRACE]",
    .summary = "Print a trace's events in order of time",
    .details =
        "A line holds the seconds since the job's start, RANK.THREAD:INDEX, the kind and its fields.\n"
        "An edge like T2@57 says that the event follows position 57 of thread 2. 'partrace schema' lists "
        "the kinds.",
    .options = options,
    .max_operands = 1,
    .run = run,
};
