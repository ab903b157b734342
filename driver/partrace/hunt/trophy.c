#include "driver/partrace/hunt/trophy.h"

#include "driver/partrace/command.h"
#include "runtime/process/options.h"
#include "viewer-export/trace/folder.h"
#include "viewer-export/trace/outcome.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

// Options that do not parse are left to the program, which names the cause.
char *trophy_root(void) {
  static const char key[] = "root=";
  const char *root = TRACE_DEFAULT_ROOT;
  const char *given = g_getenv(OPTIONS_VARIABLE);
  g_auto(GStrv) words = NULL;
  if (given && g_shell_parse_argv(given, NULL, &words, NULL))
    for (char **word = words; *word; word++)
      if (g_str_has_prefix(*word, key))
        root = (*word)[strlen(key)] ? *word + strlen(key) : TRACE_DEFAULT_ROOT;
  return g_strdup(root);
}

// Null if all its processes ended well.
static char *describe_failure(const char *path) {
  struct trace *trace = trace_open(path, NULL);
  const struct trace_process *process = trace ? outcome_first_failure(trace) : NULL;
  g_autofree char *outcome = process ? outcome_describe(process) : NULL;
  char *text = !process                ? NULL
               : trace->rank_count > 1 ? g_strdup_printf("Rank %u %s", process->rank, outcome)
                                       : g_strconcat("The process ", outcome, NULL);
  g_clear_pointer(&trace, trace_close);
  return text;
}

// As a recording does, this counts on from the highest number that the program has there.
static char *move_trace(const char *path, const char *name, const char *root) {
  const char *dash = strrchr(name, '-');
  g_autofree char *prefix = g_strndup(name, dash ? (size_t)(dash + 1 - name) : strlen(name));
  guint64 highest = 0;
  g_autoptr(GDir) entries = g_dir_open(root, 0, NULL);
  for (const char *other; entries && (other = g_dir_read_name(entries));) {
    guint64 number = 0;
    if (g_str_has_prefix(other, prefix) &&
        g_ascii_string_to_unsigned(other + strlen(prefix), 10, 0, UINT32_MAX, &number, NULL))
      highest = MAX(highest, number);
  }
  for (;;) {
    g_autofree char *target = g_strdup_printf("%s/%s%" PRIu64, root, prefix, ++highest);
    if (rename(path, target) == 0)
      return g_steal_pointer(&target);
    if (errno != EEXIST && errno != ENOTEMPTY)
      command_fail(STATUS_IO_ERROR, "cannot make %s: %s", target, g_strerror(errno));
  }
}

static void move_link(const char *from, const char *root, const char *trace) {
  g_autofree char *name = g_path_get_basename(trace);
  g_autofree char *draft = g_build_filename(from, ".link", NULL);
  g_autofree char *link = g_build_filename(root, TRACE_LATEST_LINK, NULL);
  if (symlink(name, draft) != 0 || rename(draft, link) != 0)
    command_warn("cannot make the link %s: %s", link, g_strerror(errno));
}

// A script may expect some of its programs to fail, so the last failure is taken for the cause.
struct trophy trophy_keep(const char *from, const char *root) {
  struct trophy trophy = {.traces = g_ptr_array_new()};
  g_auto(GStrv) names = folder_list_traces(from);
  guint chosen = 0;
  for (guint i = 0; names[i]; i++) {
    g_autofree char *path = g_build_filename(from, names[i], NULL);
    char *outcome = describe_failure(path);
    if (outcome || !trophy.outcome) {
      g_free(trophy.outcome);
      trophy.outcome = outcome;
      chosen = i;
    }
    g_ptr_array_add(trophy.traces, move_trace(path, names[i], root));
  }
  g_ptr_array_insert(trophy.traces, 0, g_ptr_array_steal_index(trophy.traces, chosen));
  move_link(from, root, trophy.traces->pdata[0]);
  return trophy;
}
