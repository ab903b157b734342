// The table of descriptors, and the calls that copy, control and close them.
#include "runtime/hooks/files/descriptors.h"

#include "runtime/hooks/libc/redirected.h"
#include "runtime/hooks/libc/variadic.h"
#include "runtime/log/writer.h"
#include "runtime/os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <unistd.h>

enum { TABLE_SIZE = 1 << 16 };

const char descriptors_channel;

// The last entry stands for all numbers that have none, and stays empty.
static struct entry {
  struct recorded_lock lock;
  struct target target;
} table[TABLE_SIZE + 1];

static struct entry *entry_of(int number) { return &table[smaller((unsigned)number, TABLE_SIZE)]; }

void descriptors_start(void) {
  table[STDOUT_FILENO].target.kind = TARGET_STDOUT;
  table[STDERR_FILENO].target.kind = TARGET_STDERR;
}

const struct target *descriptors_glance(int number) { return &entry_of(number)->target; }

const struct target *descriptors_lock(struct hook *hook, int number) {
  hook_lock(hook, &entry_of(number)->lock);
  return descriptors_glance(number);
}

void descriptors_unlock(struct hook *hook, int number) { hook_unlock(hook, &entry_of(number)->lock); }

bool descriptors_is_channel(int number) {
  struct stat status = {0};
  return OS_CALL(fstat, number, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

static bool has_copy(struct target target) { return hook_replaying() && target.kind == TARGET_FILE; }

struct target descriptors_duplicate(struct hook *hook, int number) {
  struct target target = *descriptors_lock(hook, number);
  if (has_copy(target))
    target.copy = (int)OS_CALL(fcntl, target.copy, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  descriptors_unlock(hook, number);
  return target;
}

void descriptors_discard(struct target target) {
  if (has_copy(target))
    OS_CALL(close, target.copy);
}

// A copy takes its recorded number if that is free, so that even a call without a wrapper finds it.
static void replace(int number, struct target target) {
  struct entry *entry = entry_of(number);
  if (entry == &table[TABLE_SIZE]) {
    if (number > 0 && target.kind != TARGET_OTHER)
      hook_unsupported("output to a descriptor above 65535");
    descriptors_discard(target);
    return;
  }
  descriptors_discard(entry->target);
  if (has_copy(target) && target.copy != number) {
    int moved = (int)OS_CALL(fcntl, target.copy, F_DUPFD_CLOEXEC, number);
    OS_CALL(close, moved == number ? target.copy : moved);
    target.copy = moved == number ? moved : target.copy;
  }
  entry->target = target;
}

void descriptors_install(struct hook *hook, int number, struct target target) {
  descriptors_lock(hook, number);
  replace(number, target);
  descriptors_unlock(hook, number);
}

int64_t descriptors_finish(struct hook *hook, const void *key, int64_t result) {
  if (result < 0 && !hook_replaying()) {
    errno = (int)-result;
    hook_keep_errno(hook);
  }
  result = hook_end(hook, key, result < 0 ? -1 : result);
  hook_leave(hook);
  return result;
}

// Programs close every number that they do not know, but the trace must stay open.
static long close_for_program(int number) {
  return os_owns_descriptor(number) ? -EBADF : OS_CALL(close, number);
}

DEFINE_WRAPPER(int, close, (int number)) { return descriptors_close(number); }

int descriptors_close(int number) {
  struct hook hook;
  if (!hook_enter(&hook, CALL_close, NULL, (unsigned)number))
    return NEXT(close)(number);
  hook_begin(&hook, !hook_replaying() && descriptors_is_channel(number) ? &descriptors_channel : NULL);
  descriptors_install(&hook, number, (struct target){0});
  return (int)descriptors_finish(&hook, NULL, hook_replaying() ? 0 : close_for_program(number));
}

DEFINE_WRAPPER(int, close_range, (unsigned first, unsigned last, int flags)) {
  struct input input;
  if (!input_enter(&input, CALL_close_range, first))
    return NEXT(close_range)(first, last, flags);
  INPUT_SENDS;
  if (flags || first > last)
    return (int)input_leave(&input, hook_replaying() ? 0 : NEXT(close_range)(first, last, flags));
  for (unsigned number = first; number <= smaller(last, TABLE_SIZE - 1); number++) {
    if (table[number].target.kind != TARGET_OTHER)
      descriptors_install(&input.hook, (int)number, (struct target){0});
    if (!hook_replaying())
      close_for_program((int)number);
  }
  return (int)input_leave(&input, 0);
}

DEFINE_WRAPPER(void, closefrom, (int first)) {
  if (wrapper_is_hooked(CALL_close_range))
    wrapper_close_range(first < 0 ? 0 : first, UINT32_MAX, 0);
  else
    NEXT(closefrom)(first);
}

// Gives the lowest free number from `lowest` on.
static int duplicate(struct hook *hook, int number, int command, long lowest) {
  hook_begin(hook, NULL);
  struct target target = descriptors_duplicate(hook, number);
  int result = hook_replaying() ? 0 : (int)OS_CALL(fcntl, number, command, lowest);
  hook_data(hook, &result, sizeof result);
  descriptors_install(hook, result, target);
  return (int)descriptors_finish(hook, NULL, result);
}

DEFINE_WRAPPER(int, dup, (int number)) {
  struct hook hook;
  return hook_enter(&hook, CALL_dup, NULL, (unsigned)number) ? duplicate(&hook, number, F_DUPFD, 0)
                                                             : NEXT(dup)(number);
}

DEFINE_WRAPPER(int, dup3, (int from, int to, int flags)) { return descriptors_move(from, to, flags); }

int descriptors_move(int from, int to, int flags) {
  struct hook hook;
  if (!hook_enter(&hook, CALL_dup2, NULL, (unsigned)from))
    return NEXT(dup3)(from, to, flags);
  hook_begin(&hook, NULL);
  struct target target = descriptors_duplicate(&hook, from);
  descriptors_lock(&hook, to);
  if (!hook_replaying() && os_owns_descriptor(to))
    writer_stop("the program takes descriptor %d, which the trace uses", to);
  int result = hook_replaying() ? 0 : (int)OS_CALL(dup3, from, to, flags);
  hook_data(&hook, &result, sizeof result);
  replace(result, target);
  descriptors_unlock(&hook, to);
  return (int)descriptors_finish(&hook, NULL, result);
}

DEFINE_WRAPPER(int, dup2, (int from, int to)) {
  if (from == to)
    return descriptors_control(from, F_GETFD, NULL) < 0 ? -1 : to;
  return descriptors_move(from, to, 0);
}

DEFINE_WRAPPER(int, fcntl, (int number, int command, ...)) {
  RETURN_WITH_ARGUMENTS(command, descriptors_control(number, command, va_arg(arguments, void *)));
}
WRAPPER_ALIAS(fcntl64, fcntl)

int descriptors_control(int number, int command, void *argument) {
  struct input input;
  if (!input_enter(&input, CALL_fcntl, (unsigned)command))
    return NEXT(fcntl)(number, command, argument);
  switch (command) {
  case F_DUPFD:
  case F_DUPFD_CLOEXEC:
    return duplicate(&input.hook, number, command, (int)(long)argument);
  case F_GETLK:
  case F_OFD_GETLK:
    INPUT_UPDATES(argument, sizeof(struct flock));
    break;
  case F_GETOWN_EX:
    INPUT_FILLS(argument, sizeof(struct f_owner_ex));
    break;
  case F_SETLK:
  case F_SETLKW:
  case F_OFD_SETLK:
  case F_OFD_SETLKW:
    INPUT_EXCHANGES;
    break;
  default:
    break;
  }
  return (int)input_leave(&input, hook_replaying() ? 0 : NEXT(fcntl)(number, command, argument));
}
