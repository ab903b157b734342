// Calls with which the kernel moves data between descriptors. They become reads and writes, so that the
// trace has the data and the copies get it.
#include "runtime/hooks/files/descriptors.h"
#include "runtime/hooks/files/transfer.h"
#include "runtime/hooks/libc/redirected.h"
#include "runtime/hooks/libc/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { RELAY_SIZE = 256 * 1024 };

struct end {
  int number;
  off_t *offset; // null for the descriptor's position
};

static off_t offset_of(struct end end, size_t done) {
  return end.offset ? explicit_offset(*end.offset + (off_t)done) : AT_POSITION;
}

static ssize_t relay(struct end from, struct end to, size_t size) {
  char *buffer = snapshot_allocate(RELAY_SIZE);
  size_t done = 0;
  ssize_t count = -1;
  for (bool is_whole = buffer; is_whole && (done < size || size == 0);) {
    ssize_t found =
        transfer_read(from.number, buffer, smaller(size - done, RELAY_SIZE), offset_of(from, done), 0);
    count = found > 0 ? transfer_write(to.number, buffer, found, offset_of(to, done), 0) : found;
    size_t moved = count > 0 ? count : 0;
    if (found > (ssize_t)moved && !from.offset) {
      int error = errno;
      transfer_seek(from.number, (off_t)moved - found, SEEK_CUR);
      errno = error;
    }
    done += moved;
    is_whole = moved == RELAY_SIZE;
  }
  snapshot_release(buffer);
  if (from.offset)
    *from.offset += (off_t)done;
  if (to.offset)
    *to.offset += (off_t)done;
  return done || count >= 0 ? (ssize_t)done : -1;
}

DEFINE_WRAPPER(ssize_t, sendfile, (int to, int from, off_t *offset, size_t size)) {
  if (!wrapper_is_hooked(CALL_read))
    return NEXT(sendfile)(to, from, offset, size);
  return relay((struct end){from, offset}, (struct end){to, NULL}, size);
}
WRAPPER_ALIAS(sendfile64, sendfile)

DEFINE_WRAPPER(ssize_t, copy_file_range,
               (int from, off_t *from_offset, int to, off_t *to_offset, size_t size, unsigned flags)) {
  if (!wrapper_is_hooked(CALL_read))
    return NEXT(copy_file_range)(from, from_offset, to, to_offset, size, flags);
  return relay((struct end){from, from_offset}, (struct end){to, to_offset}, size);
}

// What a pipe has given cannot be put back, so these stay as they are. Replay only returns their results.
// clang-format off
INPUT(ssize_t, splice, (int from, off_t *from_offset, int to, off_t *to_offset, size_t size, unsigned flags),
      (from, from_offset, to, to_offset, size, flags), size, INPUT_UPDATES(from_offset, sizeof *from_offset),
      INPUT_UPDATES(to_offset, sizeof *to_offset), INPUT_EXCHANGES)
INPUT(ssize_t, tee, (int from, int to, size_t size, unsigned flags), (from, to, size, flags), size, INPUT_EXCHANGES)
INPUT(ssize_t, vmsplice, (int number, const struct iovec *pieces, size_t count, unsigned flags),
      (number, pieces, count, flags), count, INPUT_EXCHANGES)
// clang-format on
