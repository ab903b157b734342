// Keeps the bytes that a program reads. A few go into the log. More go into the host's store, where equal
// pieces are kept once, whichever rank read them. Of a file past `max_input` only checksums are kept, and
// replay reads the file again; if that differs, it ends with status 65.
#ifndef PARTRACE_HOOKS_FILES_CONTENT_H
#define PARTRACE_HOOKS_FILES_CONTENT_H

#include "runtime/hooks/hook.h"

#include <sys/stat.h>

// Recording only: whether what is read from this file now will be kept.
bool content_is_kept(const struct stat *status);

// Where bytes came from that are not to be kept.
struct origin {
  int number;
  uint64_t offset;
};

// Logs the bytes, or fills them in, in a call that has begun. `origin` is null for bytes to keep.
void content_transfer(struct hook *hook, void *data, size_t size, const struct origin *origin);

// The recording reads a range of a regular file and logs it. Replay writes it to the same place of `copy`.
void content_transfer_file(struct hook *hook, int number, int copy, uint64_t offset, uint64_t size);
// The same, but replay puts it into memory.
void content_transfer_mapping(struct hook *hook, int number, void *memory, uint64_t offset, uint64_t size);

#endif
