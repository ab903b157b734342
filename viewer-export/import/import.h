// Converts another tool's trace into one of ours.
#ifndef PARTRACE_IMPORT_IMPORT_H
#define PARTRACE_IMPORT_IMPORT_H

#include "viewer-export/trace/trace.h"

struct import_request {
  const char *source; // a file, or the folder of an OTF2 archive; its contents tell the format
  const char *folder; // exists, and is empty
  uint64_t paje_unit; // nanoseconds in a unit of Pajé's times
};

struct import_result {
  const char *format;
  uint32_t ranks;
  uint64_t threads;
  uint64_t messages;
  GPtrArray *warnings; // of char *; the caller frees it, also after a failure
};

// A malformed source gives a TRACE_ERROR that names the file, the position and the cause.
bool import_trace(const struct import_request *request, struct import_result *result, GError **error);

// What libotf2 is reading, or "". It trusts its files, so a caller may want to say this if it crashes.
const char *import_otf2_position(void);

#endif
