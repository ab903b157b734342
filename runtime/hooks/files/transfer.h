// The wrapped reads and writes of descriptors, for other wrappers.
#ifndef PARTRACE_HOOKS_FILES_TRANSFER_H
#define PARTRACE_HOOKS_FILES_TRANSFER_H

#include <stdbool.h>
#include <sys/types.h>
#include <sys/uio.h>

// In place of an offset.
#define AT_POSITION ((off_t) - 1)

// The offset of a call such as pread, which must refuse a negative one.
static inline off_t explicit_offset(off_t offset) { return offset < 0 ? AT_POSITION - 1 : offset; }

// These touch the buffer in place, unchecked. `flags` are those of preadv2.
ssize_t transfer_read(int number, void *buffer, size_t size, off_t offset, int flags);
ssize_t transfer_write(int number, const void *data, size_t size, off_t offset, int flags);
off_t transfer_seek(int number, off_t offset, int whence);

// Writes until all is done or a write fails, and returns how much was written. Even a caller that is not
// recorded reaches the right place.
size_t transfer_write_all(int number, const void *data, size_t size);

// The program's scattered buffers as one private buffer.
struct gathered {
  char *data;
  size_t size;
  struct iovec *pieces;
  size_t count;
};

// Outside hooks. Returns false, with errno set, on failure.
bool transfer_gather(struct gathered *gathered, const struct iovec *pieces, size_t count, bool copies);
// Copies the first `size` bytes out, if that is positive, and frees the buffer. Returns `size`.
ssize_t transfer_scatter(struct gathered *gathered, ssize_t size);

#endif
