#include "driver/partrace/replay/refinement.h"

#include "driver/partrace/command.h"
#include "driver/partrace/copy.h"
#include "driver/partrace/function_list.h"
#include "driver/partrace/scratch.h"
#include "runtime/log/refinement.h"
#include "viewer-export/refine/refined_log.h"
#include "viewer-export/trace/composer.h"

#include <inttypes.h>

static void refuse_unfit(const struct trace_process *process) {
  if (process->has_tail)
    command_fail(
        STATUS_BAD_TRACE,
        "cannot add functions: the log of rank %u reached max_size, so not all of it replays; record "
        "again with a larger one",
        process->rank);
  if (!refined_log_is_possible(process))
    command_fail(STATUS_BAD_TRACE, "cannot add functions: the program was linked by an older pclang");
}

void refinement_request(struct refinement *refinement, const struct session *session) {
  function_list_check(session->trace, "--functions", refinement->globs);
  refinement->draft = scratch_draft(refinement->output);
  for (guint i = 0; i < session->processes->len; i++) {
    const struct trace_process *process = session->processes->pdata[i];
    refuse_unfit(process);
    GError *error = NULL;
    g_autoptr(GBytes) request =
        refined_log_make_request(process, refinement->globs, session->launcher != NULL, &error);
    command_check(error);
    g_autofree char *name = g_strdup_printf(REFINEMENT_REQUEST_FILE, process->rank);
    session_write(session->folder, name, g_bytes_get_data(request, NULL), g_bytes_get_size(request));
  }
}

// What a replay needs besides the logs. Results of analyses stay behind, since they count events.
static bool is_carried_over(const char *name) {
  static const char *const folders[] = {TRACE_MODULE_FOLDER, TRACE_INPUT_FOLDER, TRACE_EXEC_FOLDER, NULL};
  g_autofree char *first = g_strndup(name, strcspn(name, "/"));
  return g_strv_contains(folders, first) || g_str_has_suffix(first, strchr(TRACE_PAYLOAD_FILE, '.')) ||
         g_str_has_suffix(first, strchr(TRACE_CHILDREN_FOLDER, '.'));
}

static void copy_other_files(const struct trace *trace, const char *draft) {
  GError *error = NULL;
  g_autoptr(GArray) entries = contents_list(trace->folder, NULL, &error);
  command_check(error);
  for (guint i = 0; i < entries->len; i++)
    if (is_carried_over(g_array_index(entries, struct contents_entry, i).name))
      copy_entry(trace->folder, &g_array_index(entries, struct contents_entry, i), draft);
}

void refinement_write(const struct refinement *refinement, const struct session *session) {
  GError *error = NULL;
  uint64_t call_count = 0;
  copy_make_folder(refinement->draft);
  copy_other_files(session->trace, refinement->draft);
  composer_start_job(refinement->draft, &error);
  for (guint i = 0; i < session->processes->len && !error; i++)
    refined_log_write(session->processes->pdata[i], refinement->globs, session->folder, refinement->draft,
                      &call_count, &error);
  command_check(error);
  scratch_publish(refinement->draft, refinement->output);
  g_printerr("partrace: wrote %s, with %" PRIu64 " more call%s at estimated times\n", refinement->output,
             call_count, call_count == 1 ? "" : "s");
}
