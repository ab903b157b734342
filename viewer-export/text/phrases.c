#include "viewer-export/text/phrases.h"

#include <inttypes.h>

char *text_shell_word(const char *text) {
  return text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "/._+-")] ? g_shell_quote(text)
                                                                             : g_strdup(text);
}

char *text_duration(uint64_t nanoseconds) {
  if (nanoseconds < 1000)
    return g_strdup_printf("%" PRIu64 "ns", nanoseconds);
  if (nanoseconds < 1000000)
    return g_strdup_printf("%.1fus", (double)nanoseconds / 1e3);
  if (nanoseconds < 1000000000)
    return g_strdup_printf("%.1fms", (double)nanoseconds / 1e6);
  return g_strdup_printf("%.2fs", (double)nanoseconds / 1e9);
}

char *text_size(uint64_t bytes) {
  // GLib separates the unit with a no-break space.
  g_autofree char *size = g_format_size(bytes);
  return g_utf8_normalize(size, -1, G_NORMALIZE_ALL);
}
