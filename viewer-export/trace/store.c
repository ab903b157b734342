#include "viewer-export/trace/store.h"

#include <errno.h>
#include <inttypes.h>

GQuark trace_error_quark(void) { return g_quark_from_static_string("partrace-trace"); }

const char *store_text(const struct trace *trace, struct bytes text) {
  g_autofree char *terminated = g_strndup(text.size ? text.data : "", text.size);
  return g_string_chunk_insert_const(trace->store->texts, terminated);
}

bool store_corrupt(GError **error, const char *path, uint64_t offset, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *cause = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_set_error(error, TRACE_ERROR, TRACE_ERROR_CORRUPT, "%s is corrupt at offset %" PRIu64 ": %s", path,
              offset, cause);
  return false;
}

bool store_unreadable(GError **error, const char *path) {
  g_set_error(error, TRACE_ERROR, TRACE_ERROR_MISSING, "cannot read %s: %s", path, g_strerror(errno));
  return false;
}
