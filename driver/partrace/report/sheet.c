#include "driver/partrace/report/sheet.h"

#include "driver/partrace/json.h"
#include "driver/partrace/text.h"
#include "viewer-export/trace/place.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

// Those up to SHARE are numbers.
enum column_type { COUNT, TIME, BYTES, CHANGE, SHARE, ADDRESS, FLAG, TEXT, POSITION, NAME, PLACE, THREAD };

struct column {
  const char *key;
  const char *heading;
  enum column_type type;
  size_t offset;
};

// A function for each sheet lets its columns name the type of its rows.
#define COLUMN(type, key, heading, description) {#key, heading, type, offsetof(line, key)},
#define SHEET(id, key, title, columns)                                                                       \
  static const struct column *id##_columns(void) {                                                           \
    typedef struct id##_line line;                                                                           \
    static const struct column all[] = {columns{0}};                                                         \
    return all;                                                                                              \
  }
#include "driver/partrace/report/sheets.def"
#undef SHEET
#undef COLUMN

static const struct {
  const char *key;
  const char *title;
  const struct column *(*columns)(void);
} sheets[SHEET_COUNT] = {
#define SHEET(id, key, title, columns) {key, title, id##_columns},
#include "driver/partrace/report/sheets.def"
#undef SHEET
};

#define VALUE(type) (*(SHEET_TYPE_##type const *)value)

char *sheet_find_source_folder(const struct trace *trace) {
  const char *first = NULL;
  size_t length = 0;
  for (guint i = 0; i < trace->sites->len; i++) {
    const char *file = ((const struct trace_site *)trace->sites->pdata[i])->file;
    if (*file != '/' || system_header_name(file))
      continue;
    if (!first)
      length = strlen(first = file);
    while (length && (first[length - 1] != '/' || strncmp(first, file, length) != 0))
      length--;
  }
  return length > 1 ? g_strndup(first, length) : g_strdup("");
}

static const char *shorten(const struct printer *printer, const char *file) {
  if (system_header_name(file))
    return system_header_name(file);
  return g_str_has_prefix(file, printer->source_folder) ? file + strlen(printer->source_folder) : file;
}

// The long names of C++ would push all later columns off the screen.
static char *format_name(struct sheet_name name) {
  enum { LONGEST_NAME = 72 };
  g_autofree char *text = text_printable(name.text);
  bool is_long = g_utf8_strlen(text, -1) > LONGEST_NAME;
  if (is_long)
    *g_utf8_offset_to_pointer(text, LONGEST_NAME) = '\0';
  return g_strdup_printf("%*s%s%s%s", 2 * (int)name.indent, "", text, is_long ? "..." : "",
                         name.mark ? name.mark : "");
}

static char *format_place(const struct printer *printer, const struct trace_site *site, bool follows_name) {
  GString *out = g_string_new(NULL);
  if (!follows_name && *site->function) {
    g_autofree char *function = format_name((struct sheet_name){.text = site->function});
    g_string_append_printf(out, "%s%s", function, *site->file ? " at " : "");
  }
  text_append_position(out, shorten(printer, site->file), site->line, 0);
  return g_string_free(out, false);
}

static char *format_cell(const struct printer *printer, enum column_type type, const void *value,
                         bool follows_name) {
  switch (type) {
  case COUNT:
    return g_strdup_printf("%" PRIu64, VALUE(COUNT));
  case TIME:
    return VALUE(TIME) ? text_duration(VALUE(TIME)) : g_strdup("0");
  case BYTES:
    return text_size(VALUE(BYTES));
  case CHANGE: {
    g_autofree char *size = text_duration((uint64_t)imaxabs(VALUE(CHANGE)));
    return g_strconcat(VALUE(CHANGE) < 0 ? "-" : "+", size, NULL);
  }
  case SHARE:
    return isfinite(VALUE(SHARE)) ? g_strdup_printf("%.1f%%", 100 * VALUE(SHARE)) : g_strdup("");
  case TEXT:
    return text_printable(VALUE(TEXT) ? VALUE(TEXT) : "");
  case POSITION:
    return text_printable(VALUE(POSITION) ? shorten(printer, VALUE(POSITION)) : "");
  case NAME:
    return format_name(VALUE(NAME));
  case PLACE:
    return format_place(printer, VALUE(PLACE), follows_name);
  case THREAD:
    return g_strdup_printf("%u.%u", VALUE(THREAD)->rank, VALUE(THREAD)->recorded->number);
  default:
    g_assert_not_reached();
  }
}

static void set_part(json_object *row, const struct column *column, const char *part, json_object *value) {
  bool is_plain = g_str_equal(column->key, "place") || g_str_equal(column->key, "thread");
  g_autofree char *key = is_plain ? g_strdup(part) : g_strconcat(column->key, "_", part, NULL);
  json_set(row, key, value);
}

static void set_member(json_object *row, const struct column *column, const void *value) {
  switch (column->type) {
  case CHANGE:
    json_set(row, column->key, json_object_new_int64(VALUE(CHANGE)));
    break;
  case SHARE: {
    g_autofree char *rounded = g_strdup_printf("%.6f", VALUE(SHARE));
    json_set(row, column->key,
             isfinite(VALUE(SHARE)) ? json_object_new_double_s(VALUE(SHARE), rounded) : NULL);
    break;
  }
  case ADDRESS:
    json_set(row, column->key, json_address(VALUE(ADDRESS)));
    break;
  case FLAG:
    json_set(row, column->key, json_object_new_boolean(VALUE(FLAG)));
    break;
  case TEXT:
  case POSITION:
    json_set(row, column->key, json_text(VALUE(TEXT)));
    break;
  case NAME:
    json_set(row, column->key, json_text(VALUE(NAME).text));
    break;
  case PLACE:
    set_part(row, column, "file", *VALUE(PLACE)->file ? json_text(VALUE(PLACE)->file) : NULL);
    set_part(row, column, "line", VALUE(PLACE)->line ? json_object_new_int64(VALUE(PLACE)->line) : NULL);
    set_part(row, column, "function", *VALUE(PLACE)->function ? json_text(VALUE(PLACE)->function) : NULL);
    break;
  case THREAD:
    set_part(row, column, "rank", json_object_new_int64(VALUE(THREAD)->rank));
    set_part(row, column, "thread", json_object_new_int64(VALUE(THREAD)->recorded->number));
    break;
  default:
    json_set_number(row, column->key, VALUE(COUNT));
  }
}

// The JSON is printed as it comes, since a matrix can have a million rows.
static void start_item(struct printer *printer, const char *key) {
  fputs(printer->needs_comma ? ",\n" : "\n", stdout);
  if (key)
    printf("\"%s\": ", key);
  printer->needs_comma = true;
}

static void print_object(enum sheet_id sheet, const char *line) {
  json_object *row = json_object_new_object();
  for (const struct column *column = sheets[sheet].columns(); column->key; column++)
    set_member(row, column, line + column->offset);
  json_print_compact(row);
}

void printer_open_object(struct printer *printer, const char *key) {
  if (!printer->as_json)
    return;
  if (key)
    start_item(printer, key);
  putchar('{');
  printer->needs_comma = false;
}

void printer_close_object(struct printer *printer) {
  if (printer->as_json)
    fputs("\n}", stdout);
  printer->needs_comma = true;
}

void printer_number(struct printer *printer, const char *key, uint64_t number) {
  if (!printer->as_json)
    return;
  start_item(printer, key);
  printf("%" PRIu64, number);
}

void printer_record(struct printer *printer, enum sheet_id sheet, const void *line) {
  if (!printer->as_json)
    return;
  start_item(printer, sheets[sheet].key);
  print_object(sheet, line);
}

void sheet_begin(struct printer *printer, enum sheet_id sheet) {
  printer->sheet = sheet;
  if (!printer->as_json)
    return;
  start_item(printer, sheets[sheet].key);
  putchar('[');
  printer->needs_comma = false;
}

void printer_begin_paragraph(struct printer *printer) {
  if (printer->has_text)
    putchar('\n');
  printer->has_text = true;
}

static struct columns *print_headings(struct printer *printer) {
  enum sheet_id sheet = printer->sheet;
  guint count = 0;
  for (const struct column *column = sheets[sheet].columns(); column->key; column++)
    count += column->heading != NULL;
  printer_begin_paragraph(printer);
  puts(sheets[sheet].title);
  struct columns *columns = columns_new(count, "  ");
  for (const struct column *column = sheets[sheet].columns(); column->key; column++)
    if (column->heading)
      columns_add(columns, g_strdup(column->heading), false);
  return columns;
}

void sheet_add(struct printer *printer, const void *line) {
  if (printer->as_json) {
    start_item(printer, NULL);
    print_object(printer->sheet, line);
    return;
  }
  if (!printer->columns)
    printer->columns = print_headings(printer);
  bool follows_name = false;
  for (const struct column *column = sheets[printer->sheet].columns(); column->key; column++) {
    if (column->heading)
      columns_add(printer->columns,
                  format_cell(printer, column->type, (const char *)line + column->offset, follows_name),
                  column->type <= SHARE);
    follows_name |= column->type == NAME;
  }
}

void sheet_end(struct printer *printer, guint left_out) {
  if (printer->as_json)
    fputs(printer->needs_comma ? "\n]" : "]", stdout);
  printer->needs_comma = true;
  if (!printer->columns)
    return;
  g_clear_pointer(&printer->columns, columns_finish);
  if (left_out)
    printf("  and %u more\n", left_out);
}
