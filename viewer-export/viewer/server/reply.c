#include "viewer-export/viewer/server/reply.h"

#include "viewer-export/export/json_text.h"

#include <math.h>

static GString *start_value(GString *reply, const char *key) {
  if (reply->len && !strchr("[{", reply->str[reply->len - 1]))
    g_string_append_c(reply, ',');
  if (key)
    g_string_append(g_string_append(g_string_append_c(reply, '"'), key), "\":");
  return reply;
}

void reply_json(GString *reply, const char *key, const char *json) {
  g_string_append(start_value(reply, key), json);
}

void reply_open_object(GString *reply, const char *key) { reply_json(reply, key, "{"); }

void reply_open_array(GString *reply, const char *key) { reply_json(reply, key, "["); }

void reply_integer(GString *reply, const char *key, int64_t value) {
  char digits[DIGITS_MAX + 2];
  *digits_signed(digits, value) = 0;
  reply_json(reply, key, digits);
}

void reply_real(GString *reply, const char *key, double value) {
  char digits[G_ASCII_DTOSTR_BUF_SIZE];
  reply_json(reply, key, isfinite(value) ? g_ascii_formatd(digits, sizeof digits, "%.12g", value) : "null");
}

void reply_boolean(GString *reply, const char *key, bool value) {
  reply_json(reply, key, value ? "true" : "false");
}

void reply_text(GString *reply, const char *key, const char *text) {
  g_autoptr(GString) quoted = text ? json_quote(text) : NULL;
  reply_json(reply, key, quoted ? quoted->str : "null");
}

void reply_take_text(GString *reply, const char *key, char *text) {
  reply_text(reply, key, text);
  g_free(text);
}

void reply_base64(GString *reply, const char *key, const uint8_t *bytes, size_t size) {
  g_autofree char *text = g_base64_encode(bytes, size);
  g_string_append_c(g_string_append(g_string_append_c(start_value(reply, key), '"'), text), '"');
}
