// partrace ls: lists the traces in a folder, oldest first. A damaged one is listed with what is wrong.
#include "driver/partrace/command.h"
#include "driver/partrace/json.h"
#include "driver/partrace/text.h"
#include "viewer-export/trace/folder.h"
#include "viewer-export/trace/outcome.h"
#include "viewer-export/trace/pack.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static gboolean as_json;

static const GOptionEntry options[] = {
    {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print a JSON array", NULL},
    G_OPTION_ENTRY_NULL,
};

struct entry {
  const char *name;
  const char *path;
  bool is_latest;
  const struct trace *trace; // null if it cannot be opened
  const GError *error;
};

#define COLUMNS "%-19s  %9s  %5s  %10s  %-7s  %s\n"

static json_object *entry_json(const struct entry *entry) {
  json_object *object = entry->trace ? json_job(entry->trace) : json_object_new_object();
  json_set_text(object, "name", entry->name);
  json_set(object, "latest", json_object_new_boolean(entry->is_latest));
  if (!entry->trace) {
    json_set_text(object, "path", entry->path);
    json_set_text(object, "error", entry->error->message);
  }
  return object;
}

static char *status_text(const struct trace *trace) {
  if (outcome_is_running(trace))
    return g_strdup("running");
  int status = outcome_job_status(trace);
  return status == OUTCOME_UNKNOWN ? g_strdup("unknown") : g_strdup_printf("%d", status);
}

static int name_width(const char *name) {
  g_autofree char *printable = text_printable(name);
  return (int)g_utf8_strlen(printable, -1);
}

static void print_entry(const struct entry *entry, int width) {
  g_autofree char *name = text_printable(entry->name);
  printf("%c %s%*s  ", entry->is_latest ? '*' : ' ', name, width - name_width(entry->name), "");
  if (!entry->trace) {
    g_autofree char *cause = text_printable(entry->error->message);
    puts(cause);
    return;
  }
  g_autofree char *started = text_date(entry->trace->wall_time);
  g_autofree char *duration = text_duration(entry->trace->duration);
  g_autofree char *ranks = g_strdup_printf("%u", entry->trace->rank_count);
  g_autofree char *size = text_size(folder_size(entry->trace->folder));
  g_autofree char *status = status_text(entry->trace);
  g_autofree char *command = text_command_line(outcome_first_process(entry->trace));
  printf(COLUMNS, started, duration, ranks, size, status, command);
}

// Returns the width of the names' column.
static int print_heading(char **names) {
  int width = name_width("TRACE");
  for (char **name = names; *name; name++)
    width = MAX(width, name_width(*name));
  printf("  %-*s  " COLUMNS, width, "TRACE", "STARTED", "DURATION", "RANKS", "SIZE", "STATUS", "COMMAND");
  return width;
}

static void list_traces(const char *root, char **names) {
  g_autofree char *link = g_build_filename(root, TRACE_LATEST_LINK, NULL);
  g_autofree char *latest = realpath(link, NULL);
  json_object *array = as_json ? json_object_new_array() : NULL;
  int width = as_json ? 0 : print_heading(names);

  for (char **name = names; *name; name++) {
    g_autofree char *given_path = g_build_filename(root, *name, NULL);
    g_autofree char *path = realpath(given_path, NULL);
    if (!path)
      continue;
    g_autoptr(GError) error = NULL;
    struct trace *trace = pack_is_pack(path) ? command_open_trace(path) : trace_open(path, &error);
    struct entry entry = {*name, path, g_strcmp0(path, latest) == 0, trace, error};
    if (as_json)
      json_object_array_add(array, entry_json(&entry));
    else
      print_entry(&entry, width);
    if (trace)
      trace_close(trace);
  }
  if (as_json)
    json_print(array);
}

static int run(char **operands) {
  const char *root = operands[0] ? operands[0] : TRACE_DEFAULT_ROOT;
  if (pack_is_pack(root) || folder_check(root, NULL)) {
    g_autofree char *absolute = g_canonicalize_filename(root, NULL);
    g_autofree char *parent = g_path_get_dirname(absolute);
    g_autofree char *name = g_path_get_basename(absolute);
    list_traces(parent, (char *[]){name, NULL});
    return 0;
  }
  g_auto(GStrv) names = folder_list_traces(root);
  if (!names && (operands[0] || errno != ENOENT))
    command_fail(STATUS_BAD_TRACE, "cannot read %s: %s", root, g_strerror(errno));
  if (names && *names)
    list_traces(root, names);
  else if (as_json)
    puts("[]");
  else
    printf("There are no traces in %s.\n", root);
  return 0;
}

const struct command ls_command = {
    .name = "ls",
    .operands = "[ROOT | TRACE]",
    .summary = "List traces",
    .details =
        "ROOT defaults to " TRACE_DEFAULT_ROOT ". The oldest trace comes first, and * marks the latest.",
    .options = options,
    .max_operands = 1,
    .run = run,
};
