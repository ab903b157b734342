#include "viewer-export/import/paraver_labels.h"

#include "viewer-export/import/lines.h"

#include <string.h>

enum section { IN_OTHER, IN_STATES, IN_TYPES, IN_VALUES };

static void free_type(void *data) {
  g_hash_table_unref(((struct prv_type_labels *)data)->values);
  g_free(data);
}

static bool read_number(const char **cursor, int64_t *number) {
  if (!lines_read_integer(cursor, number))
    return false;
  *cursor += strspn(*cursor, " \t");
  return true;
}

// Extrae shortens a long name, like "__mpi_ro..mal_init", and gives it in full in brackets.
static const char *keep_label(struct staging *staging, const char *label) {
  const char *dots = strstr(label, "..");
  const char *full = dots && !staging->is_ours && g_str_has_suffix(label, "]") ? strstr(dots, " [") : NULL;
  g_autofree char *bare = full ? g_strndup(full + 2, strlen(full) - 3) : NULL;
  return staging_text(staging, bare ? bare : label);
}

static enum section find_section(const char *keyword) {
  if (g_str_equal(keyword, "STATES"))
    return IN_STATES;
  if (g_str_equal(keyword, "EVENT_TYPE"))
    return IN_TYPES;
  return g_str_equal(keyword, "VALUES") ? IN_VALUES : IN_OTHER;
}

static void read_pcf(struct prv_labels *labels, struct staging *staging, struct lines *lines) {
  enum section section = IN_OTHER;
  g_autoptr(GHashTable) values = g_hash_table_new(NULL, NULL);
  for (const char *line; (line = lines_next(lines));) {
    int64_t number;
    staging->is_ours |= g_str_has_prefix(line, "0 77000008 Notice");
    if (g_ascii_isalpha(*line) && !(section == IN_TYPES && g_str_has_prefix(line, "PRECISION"))) {
      section = find_section(line);
      if (section == IN_TYPES) {
        g_hash_table_unref(values);
        values = g_hash_table_new(NULL, NULL);
      }
    } else if (!read_number(&line, &number) || section == IN_OTHER) {
      continue;
    } else if (section != IN_TYPES) {
      g_hash_table_insert(section == IN_STATES ? labels->states : values, GSIZE_TO_POINTER(number),
                          (void *)keep_label(staging, line));
    } else if (read_number(&line, &number)) {
      struct prv_type_labels type = {staging_text(staging, line), g_hash_table_ref(values)};
      g_hash_table_insert(labels->types, GSIZE_TO_POINTER(number), g_memdup2(&type, sizeof type));
    }
  }
}

static void read_rows(struct prv_labels *labels, struct staging *staging, struct lines *lines) {
  static const char *const titles[PRV_LEVELS] = {"LEVEL NODE ", "LEVEL TASK ", "LEVEL THREAD "};
  GPtrArray *rows = NULL;
  for (const char *line; (line = lines_next(lines));) {
    if (g_str_has_prefix(line, "LEVEL ") && strstr(line, " SIZE ")) {
      rows = NULL;
      for (enum prv_level level = 0; level < PRV_LEVELS; level++)
        rows = g_str_has_prefix(line, titles[level]) ? labels->rows[level] : rows;
    } else if (rows && *line) {
      g_ptr_array_add(rows, (void *)staging_text(staging, line));
    }
  }
}

static void read_companion(struct prv_labels *labels, struct staging *staging, const char *base,
                           const char *suffix,
                           void (*read)(struct prv_labels *, struct staging *, struct lines *)) {
  g_autofree char *path = g_strconcat(base, suffix, NULL);
  g_autofree char *gzipped = g_strconcat(path, ".gz", NULL);
  const char *found = g_file_test(path, G_FILE_TEST_EXISTS) ? path : gzipped;
  struct lines lines;
  if (*staging->error || !g_file_test(found, G_FILE_TEST_EXISTS) ||
      !lines_open(&lines, found, staging->error))
    return;
  read(labels, staging, &lines);
  lines_close(&lines);
}

void prv_labels_read(struct prv_labels *labels, struct staging *staging, const char *trace_path) {
  *labels = (struct prv_labels){g_hash_table_new(NULL, NULL),
                                g_hash_table_new_full(NULL, NULL, NULL, free_type),
                                {g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new()}};
  g_autofree char *base = g_strdup(trace_path);
  if (g_str_has_suffix(base, ".gz"))
    *strrchr(base, '.') = '\0';
  if (g_str_has_suffix(base, ".prv"))
    *strrchr(base, '.') = '\0';
  read_companion(labels, staging, base, ".pcf", read_pcf);
  read_companion(labels, staging, base, ".row", read_rows);
}

void prv_labels_free(struct prv_labels *labels) {
  g_hash_table_unref(labels->states);
  g_hash_table_unref(labels->types);
  for (enum prv_level level = 0; level < PRV_LEVELS; level++)
    g_ptr_array_unref(labels->rows[level]);
}

const char *prv_labels_row(const struct prv_labels *labels, enum prv_level level, uint64_t index) {
  return index < labels->rows[level]->len ? labels->rows[level]->pdata[index] : NULL;
}

const char *prv_labels_value(const struct prv_labels *labels, int64_t type, int64_t value) {
  const struct prv_type_labels *known = g_hash_table_lookup(labels->types, GSIZE_TO_POINTER(type));
  return known ? g_hash_table_lookup(known->values, GSIZE_TO_POINTER(value)) : NULL;
}
