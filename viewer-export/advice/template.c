#include "viewer-export/advice/template.h"

#include "viewer-export/spec/file/nodes.h"
#include "viewer-export/text/phrases.h"

enum format { FORMAT_PLAIN = -1, FORMAT_TIME, FORMAT_SIZE, FORMAT_PERCENT };
static const char *const formats[] = {"time", "size", "percent", NULL};

int template_find_column(sqlite3_stmt *statement, const char *name) {
  for (int column = 0; column < sqlite3_column_count(statement); column++)
    if (g_ascii_strcasecmp(sqlite3_column_name(statement, column), name) == 0)
      return column;
  return -1;
}

static char *format_value(sqlite3_stmt *statement, int column, enum format format) {
  if (!sqlite3_data_count(statement) || sqlite3_column_type(statement, column) == SQLITE_NULL)
    return g_strdup("(unknown)");
  uint64_t amount = (uint64_t)MAX(sqlite3_column_int64(statement, column), 0);
  switch (format) {
  case FORMAT_TIME:
    return text_duration(amount);
  case FORMAT_SIZE:
    return text_size(amount);
  case FORMAT_PERCENT:
    return g_strdup_printf("%.0f%%", 100 * sqlite3_column_double(statement, column));
  default:
    return g_strdup((const char *)sqlite3_column_text(statement, column));
  }
}

static void refuse_column(const struct spec_node *text, size_t offset, const char *name,
                          sqlite3_stmt *statement, GError **error) {
  g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, NULL, true);
  g_ptr_array_add(names, "trace");
  for (int column = 0; column < sqlite3_column_count(statement); column++)
    g_ptr_array_add(names, (char *)sqlite3_column_name(statement, column));
  spec_fail_unknown(text, offset, "column", name, (const char *const *)names->pdata, error);
}

// `field` is what stands between the braces, at `offset`.
static char *fill_field(const struct spec_node *text, size_t offset, char *field, sqlite3_stmt *statement,
                        const char *trace, GError **error) {
  enum format format = FORMAT_PLAIN;
  char *colon = strchr(field, ':');
  if (colon) {
    *colon = '\0';
    for (format = 0; formats[format] && !g_str_equal(formats[format], colon + 1);)
      format++;
    if (!formats[format]) {
      spec_fail_unknown(text, offset + strlen(field) + 1, "format", colon + 1, formats, error);
      return NULL;
    }
  }
  int column = template_find_column(statement, field);
  if (column >= 0)
    return format_value(statement, column, format);
  if (g_str_equal(field, "trace"))
    return g_strdup(trace);
  refuse_column(text, offset, field, statement, error);
  return NULL;
}

char *template_fill(const struct spec_node *text, bool is_command, sqlite3_stmt *statement, const char *trace,
                    GError **error) {
  g_autoptr(GString) out = g_string_new(NULL);
  bool is_quoted = false;
  for (const char *next = text->text; *next; next++) {
    is_quoted ^= *next == '`';
    bool is_brace = *next == '{';
    next += is_brace;
    if (!is_brace || *next == '{') {
      g_string_append_c(out, *next);
      continue;
    }
    size_t offset = (size_t)(next - text->text);
    g_autofree char *field = g_strndup(next, strcspn(next, "}"));
    next += strlen(field);
    if (!*next) {
      spec_fail_inside(text, offset - 1, error, "this { has no }; write {{ for a brace");
      return NULL;
    }
    g_autofree char *value = fill_field(text, offset, field, statement, trace, error);
    if (!value)
      return NULL;
    g_autofree char *word = is_command || is_quoted ? text_shell_word(value) : NULL;
    g_string_append(out, word ? word : value);
  }
  return g_strchomp(g_string_free(g_steal_pointer(&out), false));
}
