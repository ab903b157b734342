// Bytes as lower-case hexadecimal.
#ifndef PARTRACE_TRACE_HEX_H
#define PARTRACE_TRACE_HEX_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

// The caller frees the text with g_free.
static inline char *hex_encode(const void *bytes, size_t size) {
  GString *text = g_string_new(NULL);
  for (size_t i = 0; i < size; i++)
    g_string_append_printf(text, "%02x", ((const uint8_t *)bytes)[i]);
  return g_string_free(text, false);
}

#endif
