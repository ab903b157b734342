// A buffered output file that takes its name only once it is whole. Devices and pipes are written directly.
#ifndef PARTRACE_EXPORT_OUTPUT_H
#define PARTRACE_EXPORT_OUTPUT_H

#include "viewer-export/export/digits.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

enum { OUTPUT_BUFFER_SIZE = 256 * 1024 };

struct output {
  char *path;
  char *target;       // the path with links resolved
  char *partial_path; // null if the output is direct, or in place
  int descriptor;
  GError **error; // the first failure goes here; once it is set, nothing more is written
  uint64_t flushed;
  struct output *next_open;
  char *cursor;
  char buffer[OUTPUT_BUFFER_SIZE];
};

// Never null. The path "-" is the standard output.
struct output *output_open(const char *path, GError **error);
// Closes and frees the outputs. They replace their files only if all are whole and the error is not set.
bool output_commit(struct output *const *outputs, size_t count);
// Deletes the partial files of open outputs. Safe in a signal handler.
void output_discard_all(void);

// A folder with room for files of the output's size. The caller frees it with g_free.
char *output_scratch_folder(const struct output *output);

void output_flush(struct output *output);
void output_long_bytes(struct output *output, const char *bytes, size_t size);
void output_format(struct output *output, const char *format, ...) G_GNUC_PRINTF(2, 3);

static inline bool output_has_room(const struct output *output, size_t size) {
  return size <= (size_t)(output->buffer + OUTPUT_BUFFER_SIZE - output->cursor);
}

// Returns the cursor, with room for `size` bytes, which must be fewer than the buffer's.
static inline char *output_reserve(struct output *output, size_t size) {
  if (!output_has_room(output, size))
    output_flush(output);
  return output->cursor;
}

static inline void output_bytes(struct output *output, const char *bytes, size_t size) {
  if (output_has_room(output, size))
    output->cursor = mempcpy(output->cursor, bytes, size);
  else
    output_long_bytes(output, bytes, size);
}

static inline void output_text(struct output *output, const char *text) {
  output_bytes(output, text, strlen(text));
}

static inline void output_number(struct output *output, uint64_t number) {
  output->cursor = digits_decimal(output_reserve(output, DIGITS_MAX), number);
}

#endif
