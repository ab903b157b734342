#include "viewer-export/viewer/index/blocks.h"

#include <errno.h>
#include <unistd.h>

enum { FLUSH_SIZE = 256 * 1024 };

struct blocks *blocks_open(int descriptor) {
  off_t size = lseek(descriptor, 0, SEEK_END);
  struct blocks blocks = {descriptor, (uint64_t)MAX(size, 0), .pending = g_byte_array_new()};
  return g_memdup2(&blocks, sizeof blocks);
}

void blocks_close(struct blocks *blocks) {
  close(blocks->descriptor);
  g_byte_array_unref(blocks->pending);
  g_free(blocks);
}

void blocks_flush(struct blocks *blocks) {
  GByteArray *pending = blocks->pending;
  for (size_t done = 0; done < pending->len && !blocks->failure;) {
    ssize_t size = TEMP_FAILURE_RETRY(write(blocks->descriptor, pending->data + done, pending->len - done));
    if (size < 0)
      blocks->failure = errno;
    else
      done += (size_t)size;
  }
  blocks->written += pending->len;
  g_byte_array_set_size(pending, 0);
}

uint64_t blocks_append(struct blocks *blocks, const void *data, size_t size) {
  uint64_t offset = blocks->written + blocks->pending->len;
  g_byte_array_append(blocks->pending, data, (guint)size);
  if (blocks->pending->len >= FLUSH_SIZE)
    blocks_flush(blocks);
  return offset;
}

bool blocks_read(const struct blocks *blocks, uint64_t offset, void *data, size_t size) {
  if (offset < blocks->written)
    return pread(blocks->descriptor, data, size, (off_t)offset) == (ssize_t)size;
  uint64_t start = offset - blocks->written;
  if (start > blocks->pending->len || size > blocks->pending->len - start)
    return false;
  memcpy(data, blocks->pending->data + start, size);
  return true;
}
