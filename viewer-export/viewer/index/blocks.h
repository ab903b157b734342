// A file to which blocks of bytes are appended, and from which they can be read back at once. It is read with
// pread and not mapped, so that an index of any size costs no resident memory.
#ifndef PARTRACE_VIEWER_BLOCKS_H
#define PARTRACE_VIEWER_BLOCKS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct blocks {
  int descriptor;
  uint64_t written;
  GByteArray *pending;
  int failure; // the errno of the first write that failed
};

// Takes the descriptor over. The file's contents count as blocks.
struct blocks *blocks_open(int descriptor);
void blocks_close(struct blocks *blocks);

// Returns the block's offset.
uint64_t blocks_append(struct blocks *blocks, const void *data, size_t size);
void blocks_flush(struct blocks *blocks);
bool blocks_read(const struct blocks *blocks, uint64_t offset, void *data, size_t size);

#endif
