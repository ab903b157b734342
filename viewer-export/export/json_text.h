// JSON values, written straight to an output. A `key` is all the text before its value, such as `,"line":`.
#ifndef PARTRACE_EXPORT_JSON_TEXT_H
#define PARTRACE_EXPORT_JSON_TEXT_H

#include "viewer-export/export/output.h"

static inline GString *json_quote(const char *text) {
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  GString *json = g_string_new("\"");
  for (const char *letter = valid; *letter; letter++)
    if (*letter == '"' || *letter == '\\' || g_ascii_iscntrl(*letter))
      g_string_append_printf(json, "\\u%04x", *letter);
    else
      g_string_append_c(json, *letter);
  return g_string_append_c(json, '"');
}

static inline void json_verbatim(struct output *output, const GString *string) {
  output_bytes(output, string->str, string->len);
}

static inline void json_quoted(struct output *output, const char *text) {
  enum { MAX_PLAIN = 256 };
  char *cursor = output_reserve(output, MAX_PLAIN + 2);
  const char *letter = text;
  *cursor++ = '"';
  while (g_ascii_isprint(*letter) && *letter != '"' && *letter != '\\' && letter < text + MAX_PLAIN)
    *cursor++ = *letter++;
  *cursor++ = '"';
  if (*letter) {
    g_autoptr(GString) quoted = json_quote(text);
    json_verbatim(output, quoted);
  } else {
    output->cursor = cursor;
  }
}

static inline void json_unsigned(struct output *output, const char *key, uint64_t value) {
  output_text(output, key);
  output_number(output, value);
}

static inline void json_signed(struct output *output, const char *key, int64_t value) {
  output_text(output, key);
  output->cursor = digits_signed(output_reserve(output, DIGITS_MAX), value);
}

// A string, because JSON's numbers do not hold 64 bits.
static inline void json_hexadecimal(struct output *output, const char *key, uint64_t value) {
  output_text(output, key);
  char *cursor = output_reserve(output, DIGITS_MAX);
  *cursor = '"';
  cursor = digits_hexadecimal(cursor + 1, value);
  *cursor = '"';
  output->cursor = cursor + 1;
}

static inline void json_microseconds(struct output *output, const char *key, uint64_t nanoseconds) {
  output_text(output, key);
  char *point = digits_decimal(output_reserve(output, DIGITS_MAX + 4), nanoseconds / 1000);
  output->cursor = digits_decimal(point, 1000 + nanoseconds % 1000);
  *point = '.';
}

#endif
