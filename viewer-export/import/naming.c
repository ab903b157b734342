#include "viewer-export/import/naming.h"

#include <string.h>

static const char *without_profiling_prefix(const char *text) {
  return text + (g_ascii_strncasecmp(text, "PMPI_", 5) == 0);
}

static bool is_mpi(const char *text) {
  return g_ascii_strncasecmp(without_profiling_prefix(text), "MPI_", 4) == 0;
}

bool naming_is_call(const char *text) { return is_mpi(text) || g_str_has_prefix(text, "pthread_"); }

// Some roles hide a call, or open a construct that no imported call would close.
static enum call_role make_harmless(enum call_role role) {
  static const bool needs_recording[ROLE_COUNT] = {
      [ROLE_internal] = true,     [ROLE_omp_fork] = true,    [ROLE_omp_loop] = true,
      [ROLE_omp_sections] = true, [ROLE_omp_single] = true,  [ROLE_omp_masked] = true,
      [ROLE_omp_work_end] = true, [ROLE_omp_task_end] = true};
  return needs_recording[role] ? ROLE_other : role;
}

// Fortran's names come in any case and with underscores, and TAU's end in "()".
static const struct call_description *find_call(const char *text) {
  static GHashTable *calls;
  if (!calls) {
    calls = g_hash_table_new(g_str_hash, g_str_equal);
    for (enum call_id id = 0; id < CALL_COUNT; id++)
      g_hash_table_insert(calls, g_ascii_strdown(call_descriptions[id].name, -1),
                          (void *)&call_descriptions[id]);
  }
  g_autofree char *key = g_ascii_strdown(without_profiling_prefix(text), -1);
  key[strcspn(key, " (")] = '\0';
  for (size_t length = strlen(key); length && key[length - 1] == '_';)
    key[--length] = '\0';
  return g_hash_table_lookup(calls, key);
}

static struct import_name *name_call(struct staging *staging, const char *text, enum call_role role) {
  return staging_name(staging, (struct import_name){NAME_CALL, make_harmless(role), .text = text});
}

struct import_name *naming_call(struct staging *staging, const char *text, enum call_role role) {
  const struct call_description *known = find_call(text);
  if (known && (is_mpi(text) || g_str_equal(known->name, text)))
    return name_call(staging, known->name, known->role);
  return name_call(staging, text, role == ROLE_other && is_mpi(text) ? ROLE_mpi_other : role);
}

struct import_name *naming_function(struct staging *staging, const char *text, const char *file,
                                    uint32_t line) {
  return staging_name(staging, (struct import_name){NAME_FUNCTION, .line = line, .text = text, .file = file});
}

struct import_name *naming_by_category(struct staging *staging, const char *text, const char *category,
                                       const char *file, uint32_t line) {
  if (g_str_equal(category, "function"))
    return naming_function(staging, text, file, line);
  for (enum call_role role = 0; role < ROLE_COUNT; role++)
    if (g_str_equal(category, role_names[role]))
      return name_call(staging, text, role);
  return staging_label(staging, text, category);
}

struct import_name *naming_counter(struct staging *staging, const char *text, const char *category) {
  const char *unit = staging->is_ours && g_str_has_suffix(text, "]") ? g_strrstr(text, " [") : NULL;
  if (!unit)
    return staging_label(staging, text, category);
  g_autofree char *name = g_strndup(text, (size_t)(unit - text));
  g_autofree char *bare_unit = g_strndup(unit + 2, strlen(unit) - 3);
  return staging_name(staging, (struct import_name){NAME_LABEL, .text = name, category, bare_unit});
}
