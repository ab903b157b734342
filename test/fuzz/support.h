// What the fuzz targets share. They abort where the product breaks a promise.
#ifndef PARTRACE_FUZZ_SUPPORT_H
#define PARTRACE_FUZZ_SUPPORT_H

#include "viewer-export/import/import.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// Enters an empty folder of this process, in $TMPDIR.
void support_start(void);
void support_write_file(const char *name, const void *data, size_t size);
// Reads the trace through the model. Returns the number of messages, or -1 if the trace is refused.
int64_t support_read_trace(const char *folder, bool takes_any_order);
// What an import accepts must be a sound trace. If the format pairs messages itself, none may be lost.
void support_import(const char *source, bool keeps_messages);

// The input, piece by piece. Past its end it gives zeros.
struct support_input {
  const uint8_t *next;
  const uint8_t *end;
};

static inline uint8_t support_byte(struct support_input *input) {
  return input->next < input->end ? *input->next++ : 0;
}

#endif
