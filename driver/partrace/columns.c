#include "driver/partrace/columns.h"

#include <stdio.h>

enum { ROWS_AT_ONCE = 10000 };

struct column {
  int width;
  bool has_number;
};

struct columns {
  GPtrArray *cells;
  const char *indent;
  guint count;
  struct column each[];
};

struct columns *columns_new(guint count, const char *indent) {
  struct columns *columns = g_malloc0(sizeof *columns + count * sizeof(struct column));
  columns->cells = g_ptr_array_new_with_free_func(g_free);
  columns->indent = indent;
  columns->count = count;
  return columns;
}

static int measure(const char *text) {
  int width = 0;
  for (; *text; text = g_utf8_next_char(text)) {
    gunichar character = g_utf8_get_char(text);
    width += g_unichar_iswide(character) ? 2 : !g_unichar_iszerowidth(character);
  }
  return width;
}

static void print_rows(struct columns *columns) {
  g_autoptr(GString) line = g_string_new(NULL);
  for (guint i = 0; i < columns->cells->len; i++) {
    const struct column *column = &columns->each[i % columns->count];
    const char *text = columns->cells->pdata[i];
    int padding = column->width - measure(text);
    g_string_append_printf(line, "%*s%s%*s  ", column->has_number ? padding : 0, "", text,
                           column->has_number ? 0 : padding, "");
    if ((i + 1) % columns->count == 0) {
      printf("%s%s\n", columns->indent, g_strchomp(line->str));
      g_string_truncate(line, 0);
    }
  }
  g_ptr_array_set_size(columns->cells, 0);
}

void columns_add(struct columns *columns, char *text, bool is_number) {
  struct column *column = &columns->each[columns->cells->len % columns->count];
  int width = measure(text);
  column->width = MAX(column->width, width);
  column->has_number |= is_number;
  g_ptr_array_add(columns->cells, text);
  if (columns->cells->len == ROWS_AT_ONCE * columns->count)
    print_rows(columns);
}

void columns_finish(struct columns *columns) {
  print_rows(columns);
  g_ptr_array_unref(columns->cells);
  g_free(columns);
}
