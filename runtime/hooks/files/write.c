// Writing to descriptors. Replay repeats what went to standard output and error, puts what went to a file at
// the same offset of its copy, and drops the rest. Where locks are held the kernel is called directly, since
// no cancellation or signal handler may come between.
#include "runtime/hooks/files/copies.h"
#include "runtime/hooks/files/descriptors.h"
#include "runtime/hooks/files/queue.h"
#include "runtime/hooks/files/transfer.h"
#include "runtime/hooks/libc/redirected.h"
#include "runtime/hooks/libc/snapshot.h"
#include "runtime/hooks/libc/variadic.h"
#include "runtime/hooks/process/helper_output.h"
#include "runtime/os/system.h"
#include "runtime/process/fork_family.h"
#include "runtime/replay/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

struct request {
  int number;
  const char *data;
  size_t size;
  off_t offset;
  int flags;
};

static ssize_t write_by_library(const struct request *request) {
  if (request->offset == AT_POSITION && !request->flags)
    return REAL(write)(request->number, request->data, request->size);
  return REAL(pwritev2)(request->number, &(struct iovec){(void *)request->data, request->size}, 1,
                        request->offset, request->flags);
}

static ssize_t write_directly(const struct request *request) {
  if (request->offset == AT_POSITION && !request->flags)
    return OS_CALL(write, request->number, request->data, request->size);
  return OS_CALL(pwritev2, request->number, (&(struct iovec){(void *)request->data, request->size}), 1,
                 request->offset, 0, request->flags);
}

static void check_bytes(struct hook *hook, const struct request *request) {
  uint32_t hash = hook_hash(request->data, request->size);
  uint32_t recorded = hash;
  hook_data(hook, &recorded, sizeof recorded);
  if (recorded != hash)
    hook_diverge(hook, call_descriptions[hook->call].name, NULL,
                 "the program writes other bytes than it did");
}

static int replayed_descriptor(const struct target *target) {
  return target->kind == TARGET_FILE     ? target->copy
         : target->kind == TARGET_STDOUT ? STDOUT_FILENO
                                         : STDERR_FILENO;
}

static void repeat(const struct target *target, const char *data, size_t size) {
  int number = replayed_descriptor(target);
  for (size_t done = 0; done < size;) {
    long count = OS_CALL(write, number, data + done, size - done);
    if (count == -EAGAIN)
      OS_CALL(poll, (&(struct pollfd){number, POLLOUT, 0}), 1, -1);
    else if (count < 0 && count != -EINTR)
      return;
    done += count > 0 ? count : 0;
  }
}

static ssize_t write_to_console(struct hook *hook, const struct target *target,
                                const struct request *request) {
  hook_lock(hook, &console_lock);
  check_bytes(hook, request);
  family_begin_output(hook);
  queue_enter_console(hook, hook_replaying() ? replayed_descriptor(target) : request->number, request->size);
  // A process that was killed here has most likely written its bytes.
  if (hook_replaying() && !hook_peek(hook))
    repeat(target, request->data, request->size);
  ssize_t result = hook_replaying() ? 0 : write_directly(request);
  hook_data(hook, &result, sizeof result);
  if (hook_replaying() && result > 0)
    repeat(target, request->data, smaller(result, request->size));
  queue_leave_console();
  family_end_output();
  hook_unlock(hook, &console_lock);
  return result;
}

static off_t offset_of_written(const struct request *request, ssize_t count) {
  if (request->offset == AT_POSITION)
    return OS_CALL(lseek, request->number, 0, SEEK_CUR) - count;
  if (!(request->flags & RWF_APPEND) && !(OS_CALL(fcntl, request->number, F_GETFL) & O_APPEND))
    return request->offset;
  struct stat status = {0};
  OS_CALL(fstat, request->number, &status);
  return status.st_size - count;
}

static ssize_t write_to_file(struct hook *hook, const struct target *target, const struct request *request) {
  queue_enter(hook, target->queue);
  check_bytes(hook, request);
  struct {
    ssize_t result;
    off_t offset;
  } outcome = {0};
  if (!hook_replaying() && (outcome.result = write_directly(request)) > 0)
    outcome.offset = offset_of_written(request, outcome.result);
  hook_data(hook, &outcome, sizeof outcome);
  if (hook_replaying() && outcome.result > 0) {
    copies_write(target->copy, request->data, smaller(outcome.result, request->size), outcome.offset);
    // For a later write that is not recorded.
    if (request->offset == AT_POSITION)
      OS_CALL(lseek, target->copy, outcome.offset + outcome.result, SEEK_SET);
  }
  queue_leave(hook, target->queue);
  return outcome.result;
}

ssize_t transfer_write(int number, const void *data, size_t size, off_t offset, int flags) {
  struct request request = {number, data, size, offset, flags};
  struct hook hook;
  if (!hook_enter(&hook, CALL_write, NULL, size))
    return write_by_library(&request);
  hook_begin(&hook, descriptors_glance(number)->kind == TARGET_OTHER ? &descriptors_channel : NULL);
  struct target target = *descriptors_lock(&hook, number);
  ssize_t result = 0;
  if (target.kind == TARGET_FILE)
    result = write_to_file(&hook, &target, &request);
  else if (target.kind != TARGET_OTHER)
    result = write_to_console(&hook, &target, &request);
  descriptors_unlock(&hook, number);
  if (target.kind == TARGET_OTHER && !hook_replaying() && (result = write_by_library(&request)) < 0)
    result = -errno;
  return descriptors_finish(&hook, NULL, result);
}

size_t transfer_write_all(int number, const void *data, size_t size) {
  if (!wrapper_is_hooked(CALL_write) && recording.control) {
    if (descriptors_glance(number)->kind != TARGET_OTHER)
      repeat(descriptors_glance(number), data, size);
    return size;
  }
  size_t done = 0;
  for (ssize_t count; done < size && (count = transfer_write(number, (const char *)data + done, size - done,
                                                             AT_POSITION, 0)) >= 0;)
    done += count;
  return done;
}

static ssize_t write_checked(int number, const void *data, size_t size, off_t offset) {
  if (!wrapper_is_hooked(CALL_write))
    return transfer_write(number, data, size, offset, 0);
  struct snapshot bytes;
  snapshot_take(&bytes, data, size);
  ssize_t result = transfer_write(number, bytes.data, size, offset, 0);
  snapshot_free(&bytes);
  return result;
}

DEFINE_WRAPPER(ssize_t, write, (int number, const void *data, size_t size)) {
  return write_checked(number, data, size, AT_POSITION);
}

DEFINE_WRAPPER(ssize_t, pwrite, (int number, const void *data, size_t size, off_t offset)) {
  return write_checked(number, data, size, explicit_offset(offset));
}

DEFINE_WRAPPER(ssize_t, pwritev2,
               (int number, const struct iovec *pieces, int count, off_t offset, int flags)) {
  struct gathered bytes;
  if (!wrapper_is_hooked(CALL_write))
    return NEXT(pwritev2)(number, pieces, count, offset, flags);
  if (!transfer_gather(&bytes, pieces, count, true))
    return -1;
  ssize_t result = transfer_write(number, bytes.data, bytes.size, offset, flags);
  transfer_scatter(&bytes, 0);
  return result;
}

DEFINE_WRAPPER(ssize_t, pwritev, (int number, const struct iovec *pieces, int count, off_t offset)) {
  return wrapper_pwritev2(number, pieces, count, explicit_offset(offset), 0);
}

DEFINE_WRAPPER(ssize_t, writev, (int number, const struct iovec *pieces, int count)) {
  return wrapper_pwritev2(number, pieces, count, AT_POSITION, 0);
}

WRAPPER_ALIAS(pwrite64, pwrite)
WRAPPER_ALIAS(pwritev64, pwritev)
WRAPPER_ALIAS(pwritev64v2, pwritev2)

DEFINE_WRAPPER(int, eventfd_write, (int number, uint64_t value)) {
  return transfer_write(number, &value, sizeof value, AT_POSITION, 0) == sizeof value ? 0 : -1;
}

DEFINE_WRAPPER(int, __vdprintf_chk, (int number, int level, const char *format, va_list arguments)) {
  if (!wrapper_is_hooked(CALL_write))
    return NEXT(__vdprintf_chk)(number, level, format, arguments);
  struct snapshot text;
  int length = snapshot_format(&text, SIZE_MAX, level, format, arguments);
  bool is_written = transfer_write_all(number, text.data, text.size) == text.size;
  snapshot_free(&text);
  return is_written ? length : -1;
}

DEFINE_WRAPPER(int, vdprintf, (int number, const char *format, va_list arguments)) {
  return wrapper___vdprintf_chk(number, NOT_FORTIFIED, format, arguments);
}

DEFINE_WRAPPER(int, dprintf, (int number, const char *format, ...)) {
  RETURN_WITH_ARGUMENTS(format, wrapper___vdprintf_chk(number, NOT_FORTIFIED, format, arguments));
}

DEFINE_WRAPPER(int, __dprintf_chk, (int number, int level, const char *format, ...)) {
  RETURN_WITH_ARGUMENTS(format, wrapper___vdprintf_chk(number, level, format, arguments));
}
