// partrace rm: deletes traces. It removes only files that a recording makes, and follows no link inside one.
#include "driver/partrace/command.h"
#include "driver/partrace/scratch.h"
#include "viewer-export/trace/contents.h"
#include "viewer-export/trace/folder.h"
#include "viewer-export/trace/pack.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static void remove_path(const char *path) {
  int cause = scratch_remove_tree(path);
  if (cause && cause != ENOENT)
    command_fail(STATUS_IO_ERROR, "cannot remove %s: %s", path, g_strerror(cause));
}

static void remove_file(const char *folder, const char *name) {
  g_autofree char *path = g_build_filename(folder, name, NULL);
  remove_path(path);
}

// The job file goes last, so that after a failure the rest still counts as a trace.
static void remove_trace(const char *folder) {

  g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
  for (const char *name; entries && (name = g_dir_read_name(entries));)
    if (contents_is_ours(name) && !g_str_equal(name, TRACE_JOB_FILE))
      remove_file(folder, name);
  remove_file(folder, TRACE_JOB_FILE);
  if (rmdir(folder) != 0 && errno != ENOENT)
    command_warn("the trace is deleted, but its folder %s stays: %s", folder, g_strerror(errno));
}

// Moves the link to the newest trace there, or removes it, unless a new job has moved it already.
static void repair_latest(const char *root) {
  g_autofree char *link = g_build_filename(root, TRACE_LATEST_LINK, NULL);
  if (!g_file_test(link, G_FILE_TEST_IS_SYMLINK) || folder_check(link, NULL))
    return;
  remove_file(root, TRACE_LATEST_LINK);
  g_auto(GStrv) names = folder_list_traces(root);
  // A job that starts meanwhile makes its own link, which then stays.
  if (names && *names && symlink(names[g_strv_length(names) - 1], link) != 0 && errno != EEXIST)
    command_fail(STATUS_IO_ERROR, "cannot make the link %s: %s", link, g_strerror(errno));
}

static char *removable_folder(const char *path) {
  command_require_trace_folder(path);
  if (folder_is_running(path))
    command_fail(STATUS_USAGE, "%s belongs to a job that is still running", path);
  char *folder = realpath(path, NULL);
  if (!folder)
    command_fail(STATUS_BAD_TRACE, "cannot read %s: %s", path, g_strerror(errno));
  return folder;
}

// Adds the folder that holds `path` to `roots` if its link leads to `folder`.
static void note_link_beside(const char *path, const char *folder, GPtrArray *roots) {
  g_autofree char *root = g_path_get_dirname(path);
  g_autofree char *link = g_build_filename(root, TRACE_LATEST_LINK, NULL);
  g_autofree char *target = realpath(link, NULL);
  if (g_strcmp0(target, folder) == 0)
    g_ptr_array_add(roots, g_steal_pointer(&root));
}

static int run(char **operands) {
  char *latest[] = {COMMAND_DEFAULT_TRACE, NULL};
  g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(free);
  g_autoptr(GPtrArray) roots = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GPtrArray) packs = g_ptr_array_new();
  // Nothing is deleted unless everything may be.
  for (char **path = *operands ? operands : latest; *path; path++) {
    if (pack_is_pack(*path)) {
      g_ptr_array_add(packs, *path);
      continue;
    }
    char *folder = removable_folder(*path);
    g_ptr_array_add(folders, folder);
    note_link_beside(folder, folder, roots);
    note_link_beside(*path, folder, roots);
    note_link_beside(COMMAND_DEFAULT_TRACE, folder, roots);
  }
  for (guint i = 0; i < folders->len; i++)
    remove_trace(g_ptr_array_index(folders, i));
  for (guint i = 0; i < packs->len; i++)
    remove_path(g_ptr_array_index(packs, i));
  for (guint i = 0; i < roots->len; i++)
    repair_latest(g_ptr_array_index(roots, i));
  return 0;
}

const struct command rm_command = {
    .name = "rm",
    .operands = "[TRACE...]",
    .summary = "Delete traces and packs",
    .details = "Refuses anything that is not a trace, and the trace of a running job.\n"
               "The link '" TRACE_LATEST_LINK "' moves to the newest trace that remains.",
    .max_operands = -1,
    .run = run,
};
