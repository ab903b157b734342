// Child processes have traces of their own, which no check of their parent's reads. This says so.
#include "driver/partrace/checks.h"
#include "runtime/log/format.h"

#define KINDS (FINDING_BIT(data_race) | FINDING_BIT(deadlock) | FINDING_BIT(lock_order))

// One thread that has come to its end has neither raced nor hung, unless OpenMP could have shared its work.
// Before an exec, libomp is only what the child has inherited.
static bool is_plainly_serial(const struct trace_process *process) {
  if (process->threads->len > 1 || !process->ending || process->ending->how == ENDING_SIGNAL)
    return false;
  for (guint i = 0; process->ending->how != ENDING_EXEC && i < process->modules->len; i++)
    if (strstr(g_array_index(process->modules, struct trace_module, i).path, "/libomp"))
      return false;
  return true;
}

struct unchecked {
  unsigned count;
  char *first; // by name, relative to the checked trace
};

static void visit_children(const struct trace *trace, const char *prefix, struct unchecked *unchecked);

static void visit(const char *folder, const char *name, struct unchecked *unchecked) {
  struct trace *trace = trace_open(folder, NULL);
  if (!trace || trace->rank_count > 1 || !is_plainly_serial(trace->processes->pdata[0])) {
    unchecked->count++;
    if (!unchecked->first || strcmp(name, unchecked->first) < 0) {
      g_free(unchecked->first);
      unchecked->first = g_strdup(name);
    }
  }
  if (trace) {
    visit_children(trace, name, unchecked);
    trace_close(trace);
  }
}

static void visit_inner(const struct trace *trace, const char *prefix, const char *inner,
                        struct unchecked *unchecked) {
  g_autofree char *folder = g_build_filename(trace->folder, inner, NULL);
  g_autofree char *name = g_build_filename(prefix, inner, NULL);
  if (g_file_test(folder, G_FILE_TEST_IS_DIR) && !g_file_test(folder, G_FILE_TEST_IS_SYMLINK))
    visit(folder, name, unchecked);
}

static void visit_children(const struct trace *trace, const char *prefix, struct unchecked *unchecked) {
  for (guint i = 0; i < trace->processes->len; i++) {
    const struct trace_process *process = trace->processes->pdata[i];
    g_autofree char *children = g_strdup_printf(TRACE_CHILDREN_FOLDER, process->rank);
    g_autofree char *folder = g_build_filename(trace->folder, children, NULL);
    g_autoptr(GDir) listing =
        g_file_test(folder, G_FILE_TEST_IS_SYMLINK) ? NULL : g_dir_open(folder, 0, NULL);
    for (const char *entry = NULL; listing && (entry = g_dir_read_name(listing));) {
      g_autofree char *inner = g_build_filename(children, entry, NULL);
      visit_inner(trace, prefix, inner, unchecked);
    }
  }
  visit_inner(trace, prefix, TRACE_EXEC_FOLDER, unchecked);
}

static void run(const struct check_request *request, struct findings *findings, GError **error) {
  (void)error;
  struct unchecked unchecked = {0};
  visit_children(request->trace, "", &unchecked);
  if (unchecked.count == 1)
    findings_skip(findings, KINDS, "the process in %s/%s is not checked with its parent",
                  request->trace->path, unchecked.first);
  else if (unchecked.count)
    findings_skip(findings, KINDS, "the process in %s/%s and %u more are not checked with their parent",
                  request->trace->path, unchecked.first, unchecked.count - 1);
  g_free(unchecked.first);
}

const struct check children_check = {KINDS, run};
