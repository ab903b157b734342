// partrace merge: copies the folders that one job wrote on several hosts into one trace.
#include "driver/partrace/command.h"
#include "driver/partrace/copy.h"
#include "driver/partrace/scratch.h"
#include "runtime/log/control.h"

static char *output;

static const GOptionEntry options[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, (gpointer)&output, "The trace folder to make", "TRACE"},
    G_OPTION_ENTRY_NULL,
};

static GBytes *map_file(const char *folder, const char *name) {
  g_autofree char *path = g_build_filename(folder, name, NULL);
  g_autoptr(GError) error = NULL;
  g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, &error);
  if (!file)
    command_fail(STATUS_BAD_TRACE, "%s", error->message);
  return g_mapped_file_get_bytes(file);
}

static bool have_same_file(const struct trace *one, const struct trace *other, const char *name) {
  g_autoptr(GBytes) first = map_file(one->folder, name);
  g_autoptr(GBytes) second = map_file(other->folder, name);
  return g_bytes_equal(first, second);
}

// `origins` maps each file of the draft to the part that it came from.
static void add_part(const struct trace *part, const char *draft, GHashTable *origins) {
  GError *error = NULL;
  g_autoptr(GArray) entries = contents_list(part->folder, NULL, &error);
  command_check(error);
  for (guint i = 0; i < entries->len; i++) {
    const struct contents_entry *entry = &g_array_index(entries, struct contents_entry, i);
    // These matter only while the job runs.
    if (g_str_equal(entry->name, TRACE_TALLY_FILE) || g_str_equal(entry->name, TRACE_CONTROL_FILE))
      continue;
    const struct trace *origin = g_hash_table_lookup(origins, entry->name);
    if (S_ISDIR(entry->status.st_mode)) {
      copy_entry(part->folder, entry, draft);
    } else if (origin && !have_same_file(origin, part, entry->name)) {
      command_fail(STATUS_BAD_TRACE, "%s and %s hold different files named %s", origin->path, part->path,
                   entry->name);
    } else if (!origin) {
      copy_entry(part->folder, entry, draft);
      g_hash_table_insert(origins, g_strdup(entry->name), (gpointer)part);
    }
  }
}

static GPtrArray *open_parts(char **paths) {
  GPtrArray *parts = g_ptr_array_new_with_free_func((GDestroyNotify)trace_close);
  for (char **path = paths; *path; path++) {
    struct trace *part = command_open_trace(*path);
    g_ptr_array_add(parts, part);
    if (!have_same_file(parts->pdata[0], part, TRACE_JOB_FILE))
      command_fail(STATUS_BAD_TRACE, "%s and %s are traces of different jobs", paths[0], *path);
    command_require_ended(part);
  }
  return parts;
}

static int run(char **operands) {
  if (!output || !*output || !*operands)
    command_fail(STATUS_USAGE, "merge needs -o TRACE and the folders to join; see 'partrace help merge'");
  g_autoptr(GPtrArray) parts = open_parts(operands);
  const char *draft = scratch_draft(output);
  copy_make_folder(draft);
  g_autoptr(GHashTable) origins = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = 0; i < parts->len; i++)
    add_part(parts->pdata[i], draft, origins);

  // The user may delete the parts next, so damage must show now.
  struct trace *merged = command_open_trace(draft);
  GError *error = NULL;
  trace_verify(merged, &error);
  command_check(error);
  scratch_publish(draft, output);
  command_warn_if_partial(merged);
  trace_close(merged);
  return 0;
}

const struct command merge_command = {
    .name = "merge",
    .operands = "-o TRACE PART...",
    .summary = "Join the trace folders that one job wrote on several hosts",
    .details = "A PART is a trace folder or a pack. The parts stay as they are. Parts of different jobs are "
               "refused.",
    .options = options,
    .max_operands = -1,
    .run = run,
};
