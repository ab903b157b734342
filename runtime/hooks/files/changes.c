// Calls that change names, sizes and attributes. Replay makes none of them, but changes the copies likewise.
#include "runtime/hooks/files/copies.h"
#include "runtime/hooks/files/descriptors.h"
#include "runtime/hooks/files/names.h"
#include "runtime/hooks/files/open.h"
#include "runtime/hooks/files/queue.h"
#include "runtime/log/definitions.h"
#include "runtime/os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>
#include <utime.h>

// A file as the *at calls name it. Without a path it is the descriptor's.
struct location {
  int folder;
  const char *path;
  bool follows;
};

struct change {
  struct hook hook;
  struct event_file_change event;
  struct location file;
  char name[PATH_MAX];
  char source[PATH_MAX];
};

// Names are found first, since the call may take away the way to them.
static bool begin_change(struct change *change, enum call_id call, enum change_kind kind,
                         struct location file, struct location source) {
  if (!hook_enter(&change->hook, call, NULL, 0))
    return false;
  hook_begin(&change->hook, NULL);
  queue_enter(&change->hook, QUEUE_OF_NAMES);
  change->file = file;
  change->event = (struct event_file_change){.kind = kind};
  if (hook_replaying())
    return true;
  change->event.name = names_of_path(file.folder, file.path, file.follows, change->name);
  if (source.path && kind == CHANGE_SYMLINK)
    change->event.source = text_of(source.path);
  else if (source.path)
    change->event.source = names_of_path(source.folder, source.path, source.follows, change->source);
  return true;
}

static uint64_t new_value(struct location file, uint64_t kind) {
  struct stat status = {0};
  OS_CALL(newfstatat, file.folder, file.path ? file.path : "", &status,
          AT_EMPTY_PATH | (file.follows ? 0 : AT_SYMLINK_NOFOLLOW));
  return kind == CHANGE_TIME ? (uint64_t)status.st_mtim.tv_sec * SECOND + status.st_mtim.tv_nsec
                             : status.st_mode & ALLPERMS;
}

static int end_change(struct change *change, int result) {
  if (result < 0) {
    result = -errno;
    change->event = (struct event_file_change){.kind = CHANGE_NOTHING};
  } else if (!hook_replaying()) {
    change->event.value = new_value(change->file, change->event.kind);
    if (change->event.kind == CHANGE_LINK && !change->event.source.size)
      hook_unsupported("linkat of a file that has no name");
  }
  copies_change(&change->hook, &change->event);
  queue_leave(&change->hook, QUEUE_OF_NAMES);
  return (int)descriptors_finish(&change->hook, NULL, result);
}

#define AT(folder, path) ((struct location){folder, path, false})
#define BEHIND(folder, path, follows) ((struct location){folder, path, follows})
#define HERE(path) AT(AT_FDCWD, path)
#define OPEN(number) AT(number, NULL)
#define NONE AT(-1, NULL)

#define CHANGE(name, call, parameters, arguments, kind, file, source)                                        \
  DEFINE_WRAPPER(int, name, parameters) {                                                                    \
    struct change change;                                                                                    \
    if (!begin_change(&change, CALL_##call, kind, file, source))                                             \
      return NEXT(name) arguments;                                                                           \
    return end_change(&change, hook_replaying() ? 0 : NEXT(name) arguments);                                 \
  }

// clang-format off
CHANGE(mkdir, mkdir, (const char *path, mode_t mode), (path, mode), CHANGE_FOLDER, HERE(path), NONE)
CHANGE(mkdirat, mkdir, (int at, const char *path, mode_t mode), (at, path, mode), CHANGE_FOLDER, AT(at, path), NONE)
CHANGE(unlink, unlink, (const char *path), (path), CHANGE_REMOVE, HERE(path), NONE)
CHANGE(unlinkat, unlink, (int at, const char *path, int flags), (at, path, flags), CHANGE_REMOVE, AT(at, path), NONE)
CHANGE(rmdir, rmdir, (const char *path), (path), CHANGE_REMOVE, HERE(path), NONE)
CHANGE(remove, remove, (const char *path), (path), CHANGE_REMOVE, HERE(path), NONE)
CHANGE(rename, rename, (const char *from, const char *to), (from, to), CHANGE_RENAME, HERE(to), HERE(from))
CHANGE(renameat, rename, (int from_at, const char *from, int at, const char *to), (from_at, from, at, to),
       CHANGE_RENAME, AT(at, to), AT(from_at, from))
CHANGE(renameat2, rename, (int from_at, const char *from, int at, const char *to, unsigned flags),
       (from_at, from, at, to, flags), flags & RENAME_EXCHANGE ? CHANGE_EXCHANGE : CHANGE_RENAME, AT(at, to),
       AT(from_at, from))
CHANGE(link, link, (const char *from, const char *to), (from, to), CHANGE_LINK, HERE(to), HERE(from))
CHANGE(linkat, link, (int from_at, const char *from, int at, const char *to, int flags),
       (from_at, from, at, to, flags), CHANGE_LINK, AT(at, to), BEHIND(from_at, from, flags & AT_SYMLINK_FOLLOW))
CHANGE(symlink, symlink, (const char *target, const char *path), (target, path), CHANGE_SYMLINK, HERE(path),
       HERE(target))
CHANGE(symlinkat, symlink, (const char *target, int at, const char *path), (target, at, path), CHANGE_SYMLINK,
       AT(at, path), HERE(target))
CHANGE(chmod, chmod, (const char *path, mode_t mode), (path, mode), CHANGE_MODE, BEHIND(AT_FDCWD, path, true), NONE)
CHANGE(lchmod, chmod, (const char *path, mode_t mode), (path, mode), CHANGE_MODE, HERE(path), NONE)
CHANGE(fchmod, chmod, (int number, mode_t mode), (number, mode), CHANGE_MODE, OPEN(number), NONE)
CHANGE(fchmodat, chmod, (int at, const char *path, mode_t mode, int flags), (at, path, mode, flags), CHANGE_MODE,
       BEHIND(at, path, !(flags & AT_SYMLINK_NOFOLLOW)), NONE)
CHANGE(utime, utimes, (const char *path, const struct utimbuf *times), (path, times), CHANGE_TIME,
       BEHIND(AT_FDCWD, path, true), NONE)
CHANGE(utimes, utimes, (const char *path, const struct timeval *times), (path, times), CHANGE_TIME,
       BEHIND(AT_FDCWD, path, true), NONE)
CHANGE(lutimes, utimes, (const char *path, const struct timeval *times), (path, times), CHANGE_TIME, HERE(path), NONE)
CHANGE(futimes, utimes, (int number, const struct timeval *times), (number, times), CHANGE_TIME, OPEN(number), NONE)
CHANGE(futimens, utimes, (int number, const struct timespec *times), (number, times), CHANGE_TIME, OPEN(number), NONE)
CHANGE(futimesat, utimes, (int at, const char *path, const struct timeval *times), (at, path, times), CHANGE_TIME,
       BEHIND(at, path, true), NONE)
CHANGE(utimensat, utimes, (int at, const char *path, const struct timespec *times, int flags),
       (at, path, times, flags), CHANGE_TIME, BEHIND(at, path, !(flags & AT_SYMLINK_NOFOLLOW)), NONE)

// The copies have no owners, extended attributes or special files, and need not reach the disk.
INPUT_AS(chown, int, chown, (const char *path, uid_t user, gid_t group), (path, user, group), 0, )
INPUT_AS(chown, int, lchown, (const char *path, uid_t user, gid_t group), (path, user, group), 0, )
INPUT_AS(chown, int, fchown, (int number, uid_t user, gid_t group), (number, user, group), 0, )
INPUT_AS(chown, int, fchownat, (int at, const char *path, uid_t user, gid_t group, int flags),
         (at, path, user, group, flags), 0, )
INPUT_AS(mknod, int, mknod, (const char *path, mode_t mode, dev_t device), (path, mode, device), 0, )
INPUT_AS(mknod, int, mknodat, (int at, const char *path, mode_t mode, dev_t device), (at, path, mode, device), 0, )
INPUT_AS(mkfifo, int, mkfifo, (const char *path, mode_t mode), (path, mode), 0, )
INPUT_AS(mkfifo, int, mkfifoat, (int at, const char *path, mode_t mode), (at, path, mode), 0, )
#define ATTRIBUTE_CHANGES(prefix, file_type)                                                                 \
  INPUT_AS(setxattr, int, prefix##setxattr,                                                                  \
           (file_type file, const char *key, const void *value, size_t size, int flags),                     \
           (file, key, value, size, flags), size, )                                                          \
  INPUT_AS(removexattr, int, prefix##removexattr, (file_type file, const char *key), (file, key), 0, )
ATTRIBUTE_CHANGES(, const char *)
ATTRIBUTE_CHANGES(l, const char *)
ATTRIBUTE_CHANGES(f, int)
INPUT(int, fsync, (int number), (number), 0, INPUT_WAITS)
INPUT(int, fdatasync, (int number), (number), 0, INPUT_WAITS)
INPUT(int, syncfs, (int number), (number), 0, INPUT_WAITS)
INPUT(int, sync_file_range, (int number, off_t offset, off_t size, unsigned flags), (number, offset, size, flags), 0,
      INPUT_WAITS)
INPUT(int, posix_fadvise, (int number, off_t offset, off_t size, int advice), (number, offset, size, advice), 0, )
WRAPPER_ALIAS(posix_fadvise64, posix_fadvise)
INPUT(ssize_t, readahead, (int number, off_t offset, size_t size), (number, offset, size), 0, )
INPUT(int, flock, (int number, int operation), (number, operation), operation, INPUT_EXCHANGES)
INPUT(int, lockf, (int number, int operation, off_t size), (number, operation, size), operation, INPUT_EXCHANGES)
WRAPPER_ALIAS(lockf64, lockf)
// clang-format on

struct resizing {
  int number;
  int mode; // of fallocate
  off_t offset;
  off_t length;
};

static long really_resize(enum call_id call, struct resizing asked) {
  if (call == CALL_truncate)
    return OS_CALL(ftruncate, asked.number, asked.length);
  if (call == CALL_fallocate)
    return OS_CALL(fallocate, asked.number, asked.mode, asked.offset, asked.length);
  return -REAL(posix_fallocate)(asked.number, asked.offset, asked.length);
}

static int resize(enum call_id call, struct resizing asked) {
  struct hook hook;
  if (!hook_enter(&hook, call, NULL, asked.length)) {
    long result = really_resize(call, asked);
    errno = result ? (int)-result : errno;
    return result ? -1 : 0;
  }
  hook_begin(&hook, NULL);
  struct target target = descriptors_duplicate(&hook, asked.number);
  if (target.kind == TARGET_FILE)
    queue_enter(&hook, target.queue);
  long result = hook_replaying() ? 0 : really_resize(call, asked);
  hook_data(&hook, &result, sizeof result);
  if (target.kind == TARGET_FILE) {
    struct stat status = {0};
    OS_CALL(fstat, asked.number, &status);
    hook_data(&hook, &status.st_size, sizeof status.st_size);
    if (hook_replaying() && result == 0 && asked.mode & ~FALLOC_FL_KEEP_SIZE)
      OS_CALL(fallocate, target.copy, asked.mode, asked.offset, asked.length);
    if (hook_replaying() && result == 0)
      copies_resize(target.copy, status.st_size);
    queue_leave(&hook, target.queue);
  }
  descriptors_discard(target);
  return (int)descriptors_finish(&hook, NULL, result);
}

DEFINE_WRAPPER(int, ftruncate, (int number, off_t length)) {
  return resize(CALL_truncate, (struct resizing){.number = number, .length = length});
}

DEFINE_WRAPPER(int, truncate, (const char *path, off_t length)) {
  if (!wrapper_is_hooked(CALL_truncate))
    return NEXT(truncate)(path, length);
  int number = open_file(AT_FDCWD, path, O_WRONLY | O_NONBLOCK | O_CLOEXEC, 0);
  if (number < 0)
    return -1;
  int result = resize(CALL_truncate, (struct resizing){.number = number, .length = length});
  descriptors_close(number);
  return result;
}

DEFINE_WRAPPER(int, fallocate, (int number, int mode, off_t offset, off_t length)) {
  return resize(CALL_fallocate, (struct resizing){number, mode, offset, length});
}

DEFINE_WRAPPER(int, posix_fallocate, (int number, off_t offset, off_t length)) {
  return resize(CALL_posix_fallocate, (struct resizing){number, 0, offset, length}) == 0 ? 0 : errno;
}

WRAPPER_ALIAS(ftruncate64, ftruncate)
WRAPPER_ALIAS(truncate64, truncate)
WRAPPER_ALIAS(fallocate64, fallocate)
WRAPPER_ALIAS(posix_fallocate64, posix_fallocate)
