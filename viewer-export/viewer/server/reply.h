// Writes JSON straight into a string, since a chart's reply has too many numbers for a tree of objects.
// A null `key` makes an element of an array.
#ifndef PARTRACE_VIEWER_REPLY_H
#define PARTRACE_VIEWER_REPLY_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

void reply_open_object(GString *reply, const char *key);
void reply_open_array(GString *reply, const char *key);
static inline void reply_close_object(GString *reply) { g_string_append_c(reply, '}'); }
static inline void reply_close_array(GString *reply) { g_string_append_c(reply, ']'); }

void reply_integer(GString *reply, const char *key, int64_t value);
static inline void reply_number(GString *reply, const char *key, uint64_t value) {
  reply_integer(reply, key, (int64_t)MIN(value, INT64_MAX));
}
void reply_real(GString *reply, const char *key, double value);
void reply_boolean(GString *reply, const char *key, bool value);
// Bytes that are not UTF-8 become U+FFFD. A null text gives JSON's null.
void reply_text(GString *reply, const char *key, const char *text);
// Frees the text.
void reply_take_text(GString *reply, const char *key, char *text);
void reply_base64(GString *reply, const char *key, const uint8_t *bytes, size_t size);
void reply_json(GString *reply, const char *key, const char *json);

#endif
