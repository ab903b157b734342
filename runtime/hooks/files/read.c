// Reading descriptors. Replay takes every result and byte from the trace.
#include "runtime/hooks/files/content.h"
#include "runtime/hooks/files/descriptors.h"
#include "runtime/hooks/files/transfer.h"
#include "runtime/hooks/libc/redirected.h"
#include "runtime/hooks/libc/snapshot.h"
#include "runtime/os/system.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

static ssize_t really_read(int number, void *buffer, size_t size, off_t offset, int flags) {
  if (flags)
    return REAL(preadv2)(number, &(struct iovec){buffer, size}, 1, offset, flags);
  return offset == AT_POSITION ? REAL(read)(number, buffer, size) : REAL(pread)(number, buffer, size, offset);
}

// Also finds where the bytes were, although other threads may read the same descriptor.
static ssize_t read_and_locate(struct origin *origin, void *buffer, size_t size) {
  static struct lock lock;
  lock_acquire(&lock);
  origin->offset = OS_CALL(lseek, origin->number, 0, SEEK_CUR);
  ssize_t result = OS_CALL(read, origin->number, buffer, size);
  lock_release(&lock);
  return result;
}

ssize_t transfer_read(int number, void *buffer, size_t size, off_t offset, int flags) {
  struct hook hook;
  if (!hook_enter(&hook, CALL_read, NULL, size))
    return really_read(number, buffer, size, offset, flags);
  hook_begin(&hook, NULL);
  struct stat status = {0};
  struct origin origin = {number, offset};
  bool is_kept = true;
  ssize_t result = 0;
  if (!hook_replaying()) {
    OS_CALL(fstat, number, &status);
    is_kept = content_is_kept(&status);
    if (!is_kept && offset == AT_POSITION)
      result = read_and_locate(&origin, buffer, size);
    else if ((result = really_read(number, buffer, size, offset, flags)) < 0)
      result = -errno;
  }
  hook_data(&hook, &result, sizeof result);
  if (result > 0)
    content_transfer(&hook, buffer, smaller(result, size), is_kept ? NULL : &origin);
  return descriptors_finish(&hook, S_ISREG(status.st_mode) ? NULL : &descriptors_channel, result);
}

bool transfer_gather(struct gathered *gathered, const struct iovec *pieces, size_t count, bool copies) {
  if (count > IOV_MAX) {
    errno = EINVAL;
    return false;
  }
  *gathered = (struct gathered){.pieces = snapshot_allocate(count * sizeof *pieces), .count = count};
  if (!gathered->pieces)
    return false;
  access_copy_in(gathered->pieces, pieces, count * sizeof *pieces);
  for (size_t i = 0; i < count; i++) {
    // The kernel moves no more in one call.
    gathered->pieces[i].iov_len = smaller(gathered->pieces[i].iov_len, INT_MAX - gathered->size);
    gathered->size += gathered->pieces[i].iov_len;
  }
  if (!(gathered->data = snapshot_allocate(gathered->size))) {
    transfer_scatter(gathered, 0);
    return false;
  }
  for (size_t i = 0, done = 0; copies && i < count; done += gathered->pieces[i++].iov_len)
    access_copy_in(gathered->data + done, gathered->pieces[i].iov_base, gathered->pieces[i].iov_len);
  return true;
}

ssize_t transfer_scatter(struct gathered *gathered, ssize_t size) {
  for (size_t i = 0, done = 0; i < gathered->count && (ssize_t)done < size;
       done += gathered->pieces[i++].iov_len)
    access_copy_out(gathered->pieces[i].iov_base, gathered->data + done,
                    smaller(gathered->pieces[i].iov_len, size - done));
  snapshot_release(gathered->data);
  snapshot_release(gathered->pieces);
  return size;
}

static ssize_t read_checked(int number, void *buffer, size_t size, off_t offset) {
  if (!wrapper_is_hooked(CALL_read))
    return really_read(number, buffer, size, offset, 0);
  struct snapshot room;
  char *private = snapshot_reserve(&room, buffer, size);
  return snapshot_give(&room, buffer, transfer_read(number, private, size, offset, 0));
}

DEFINE_WRAPPER(ssize_t, read, (int number, void *buffer, size_t size)) {
  return read_checked(number, buffer, size, AT_POSITION);
}

DEFINE_WRAPPER(ssize_t, pread, (int number, void *buffer, size_t size, off_t offset)) {
  return read_checked(number, buffer, size, explicit_offset(offset));
}

DEFINE_WRAPPER(ssize_t, __read_chk, (int number, void *buffer, size_t size, size_t capacity)) {
  fortify(size, capacity);
  return read_checked(number, buffer, size, AT_POSITION);
}

DEFINE_WRAPPER(ssize_t, __pread_chk, (int number, void *buffer, size_t size, off_t offset, size_t capacity)) {
  fortify(size, capacity);
  return read_checked(number, buffer, size, explicit_offset(offset));
}

DEFINE_WRAPPER(ssize_t, preadv2,
               (int number, const struct iovec *pieces, int count, off_t offset, int flags)) {
  struct gathered room;
  if (!wrapper_is_hooked(CALL_read))
    return NEXT(preadv2)(number, pieces, count, offset, flags);
  if (!transfer_gather(&room, pieces, count, false))
    return -1;
  return transfer_scatter(&room, transfer_read(number, room.data, room.size, offset, flags));
}

DEFINE_WRAPPER(ssize_t, preadv, (int number, const struct iovec *pieces, int count, off_t offset)) {
  return wrapper_preadv2(number, pieces, count, explicit_offset(offset), 0);
}

DEFINE_WRAPPER(ssize_t, readv, (int number, const struct iovec *pieces, int count)) {
  return wrapper_preadv2(number, pieces, count, AT_POSITION, 0);
}

DEFINE_WRAPPER(int, eventfd_read, (int number, uint64_t *value)) {
  return read_checked(number, value, sizeof *value, AT_POSITION) == sizeof *value ? 0 : -1;
}

DEFINE_WRAPPER(off_t, lseek, (int number, off_t offset, int whence)) {
  return transfer_seek(number, offset, whence);
}

off_t transfer_seek(int number, off_t offset, int whence) {
  struct input input;
  if (!input_enter(&input, CALL_lseek, offset))
    return NEXT(lseek)(number, offset, whence);
  return input_leave(&input, hook_replaying() ? 0 : NEXT(lseek)(number, offset, whence));
}

WRAPPER_ALIAS(pread64, pread)
WRAPPER_ALIAS(__pread64_chk, __pread_chk)
WRAPPER_ALIAS(preadv64, preadv)
WRAPPER_ALIAS(preadv64v2, preadv2)
WRAPPER_ALIAS(lseek64, lseek)
