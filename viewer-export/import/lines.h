// The lines of a text file, which may be gzipped, and errors that name them.
#ifndef PARTRACE_IMPORT_LINES_H
#define PARTRACE_IMPORT_LINES_H

#include "viewer-export/trace/trace.h"

enum { LINES_MAX_LENGTH = 64 << 20 };

struct lines {
  const char *path;
  GError **error;
  uint64_t number; // of the last line, from 1
  struct gzFile_s *file;
  GString *buffer;
  uint64_t file_size;
  size_t start; // of the next line
  bool is_drained;
};

// On failure there is nothing to close.
bool lines_open(struct lines *lines, const char *path, GError **error);
void lines_close(struct lines *lines);
// Without a BOM and the blanks at both ends. The caller may change it, until the next call. Null at the end,
// and once the error is set.
char *lines_next(struct lines *lines);
// Sets the error to "PATH:LINE: ...", unless it is set. Returns false.
bool lines_fail(const struct lines *lines, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Reads a decimal integer of 64 bits, signed or not, and moves past it. Returns false if there is none.
bool lines_read_integer(const char **cursor, int64_t *value);

#endif
