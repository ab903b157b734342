#include "driver/partrace/text.h"

#include <inttypes.h>

// `kept` lists ASCII characters that get no escape.
static void append_escaped(GString *out, const char *text, gssize size, const char *kept) {
  g_autofree char *valid = g_utf8_make_valid(text, size);
  for (const char *next = valid; *next; next = g_utf8_next_char(next)) {
    gssize length = g_utf8_next_char(next) - next;
    bool is_special = g_unichar_iscntrl(g_utf8_get_char(next)) || *next == '"' || *next == '\\';
    if (is_special && !strchr(kept, *next)) {
      g_autofree char *character = g_strndup(next, (gsize)length);
      g_autofree char *escaped = g_strescape(character, NULL);
      g_string_append(out, escaped);
    } else {
      g_string_append_len(out, next, length);
    }
  }
}

void text_append(GString *out, const char *text, gssize size) { append_escaped(out, text, size, ""); }
void text_append_message(GString *out, const char *message) { append_escaped(out, message, -1, "\n\"\\"); }

void text_append_position(GString *out, const char *file, uint32_t line, uint32_t column) {
  text_append(out, file, -1);
  if (line)
    g_string_append_printf(out, ":%u", line);
  if (line && column)
    g_string_append_printf(out, ":%u", column);
}

void text_append_site(GString *out, const struct trace_site *site) {
  if (!site->id) {
    g_string_append(out, "an unknown place");
    return;
  }
  for (; site; site = site->inlined_at) {
    text_append(out, site->function, -1);
    g_string_append(out, " at ");
    text_append_position(out, site->file, site->line, site->column);
    if (site->inlined_at)
      g_string_append(out, ", inlined into ");
  }
}

char *text_printable(const char *text) {
  GString *out = g_string_new(NULL);
  text_append(out, text, -1);
  return g_string_free(out, false);
}

char *text_trace_path(const struct trace *trace) {
  g_autofree char *here = realpath(".", NULL);
  g_autofree char *prefix = g_strconcat(here ? here : "", "/", NULL);
  bool is_below = here && g_str_has_prefix(trace->path, prefix) && trace->path[strlen(prefix)] != '-';
  return g_strdup(trace->path + (is_below ? strlen(prefix) : 0));
}

char *text_command_line(const struct trace_process *process) {
  GString *out = g_string_new(NULL);
  for (guint i = 0; i < process->arguments->len; i++) {
    g_autofree char *argument = text_printable(g_ptr_array_index(process->arguments, i));
    const char *quote = !*argument || strpbrk(argument, " \\'") ? "\"" : "";
    g_string_append_printf(out, "%s%s%s%s", i ? " " : "", quote, argument, quote);
  }
  return g_string_free(out, false);
}

char *text_date(uint64_t wall_time) {
  g_autoptr(GDateTime) date = g_date_time_new_from_unix_local((gint64)(wall_time / 1000000000));
  return wall_time ? g_date_time_format(date, "%F %T") : g_strdup("unknown");
}
