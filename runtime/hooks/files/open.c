#include "runtime/hooks/files/open.h"

#include "runtime/hooks/files/content.h"
#include "runtime/hooks/files/copies.h"
#include "runtime/hooks/files/descriptors.h"
#include "runtime/hooks/files/files.h"
#include "runtime/hooks/files/host.h"
#include "runtime/hooks/files/names.h"
#include "runtime/hooks/files/queue.h"
#include "runtime/hooks/libc/variadic.h"
#include "runtime/log/definitions.h"
#include "runtime/os/system.h"
#include "runtime/process/process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statfs.h>
#include <unistd.h>

#include <linux/magic.h>

// The values are part of the format.
enum { CONTENTS_KNOWN, CONTENTS_FOLLOW, CONTENTS_NOT_KEPT };

// What becomes of the contents that a file has when the job first opens it for writing.
enum old_content { OLD_IS_DROPPED, OLD_IS_OPTIONAL, OLD_IS_NEEDED };

// True once for each file on a host. Its time of birth tells it from an earlier one with the same inode.
static bool is_new_to_job(int number) {
  enum { PROBES = 64 };
  struct statx status = {0};
  OS_CALL(statx, number, "", AT_EMPTY_PATH, STATX_INO | STATX_BTIME, &status);
  uint64_t mixer = 0x9e3779b97f4a7c15;
  uint64_t key = (status.stx_ino * mixer + status.stx_dev_major) * mixer + status.stx_dev_minor;
  key = ((key * mixer + status.stx_btime.tv_sec) * mixer + status.stx_btime.tv_nsec) * mixer | 1;
  for (uint64_t probe = 0; probe < PROBES; probe++) {
    uint64_t found = 0;
    if (atomic_compare_exchange_strong(&host->known_files[((key >> 32) + probe) % HOST_FILES], &found, key))
      return true;
    if (found == key)
      return false;
  }
  return true;
}

static struct event_file_size examine(int number, enum old_content old) {
  bool is_new = is_new_to_job(number);
  if (old == OLD_IS_DROPPED)
    OS_CALL(ftruncate, number, 0);
  struct stat status = {0};
  OS_CALL(fstat, number, &status);
  struct event_file_size size = {.size = status.st_size, .resizes = old == OLD_IS_DROPPED};
  if (is_new && old != OLD_IS_DROPPED) {
    size.contents = old == OLD_IS_NEEDED || content_is_kept(&status) ? CONTENTS_FOLLOW : CONTENTS_NOT_KEPT;
    // An earlier replay may have left a longer copy. But a library or another host may be writing it by now.
    size.resizes = old == OLD_IS_OPTIONAL && host_has_whole_job();
  }
  return size;
}

// Gives an open regular file its copy. Needs the queue of names. `name` gets the copy's.
static struct target adopt(struct hook *hook, int number, enum old_content old, char name[PATH_MAX]) {
  struct stat status = {0};
  struct event_file_change change = {0};
  if (!hook_replaying()) {
    OS_CALL(fstat, number, &status);
    change = (struct event_file_change){
        .kind = CHANGE_OPEN, .name = names_of_descriptor(number, name), .value = status.st_mode & ALLPERMS};
  }
  struct target target = {TARGET_FILE, queue_of_inode(status.st_ino), copies_change(hook, &change)};
  if (hook_replaying())
    names_copy(change.name, name);
  hook_data(hook, &target.queue, sizeof target.queue);
  queue_enter(hook, target.queue);
  struct event_file_size size = hook_replaying() ? (struct event_file_size){0} : examine(number, old);
  hook_detail(hook, EVENT_file_size, &size);
  if (size.contents == CONTENTS_FOLLOW)
    content_transfer_file(hook, number, target.copy, 0, size.size);
  if (hook_replaying() && size.contents == CONTENTS_NOT_KEPT)
    os_message("warning: the replay's copy of %s lacks what the file held before, which was past max_input",
               name);
  if (hook_replaying() && size.resizes)
    copies_resize(target.copy, size.size);
  queue_leave(hook, target.queue);
  return target;
}

// The descriptor that a path such as /dev/stdout stands for, or -1.
static int named_descriptor(const char *path) {
  static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
  for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
    if (strncmp(path, folders[i], strlen(folders[i])) == 0 && !strchr(path + strlen(folders[i]), '/'))
      return (int)strtol(path + strlen(folders[i]), NULL, 10);
  return strcmp(path, "/dev/stdout") == 0   ? STDOUT_FILENO
         : strcmp(path, "/dev/stderr") == 0 ? STDERR_FILENO
                                            : -1;
}

// Opening anything else may wait, as for a FIFO, and writing to it changes no file.
static bool is_or_makes_file(int folder, const char *path, int flags) {
  struct stat status = {0};
  if (OS_CALL(newfstatat, folder, path, &status, 0) < 0 || (flags & O_TMPFILE) == O_TMPFILE)
    return true;
  struct statfs system = {0};
  if (*path == '/')
    OS_CALL(statfs, path, &system);
  return S_ISREG(status.st_mode) && system.f_type != PROC_SUPER_MAGIC && system.f_type != SYSFS_MAGIC;
}

// The file is truncated only in its own queue.
__attribute__((noinline)) static int open_and_adopt(struct hook *hook, int folder, const char *path,
                                                    int flags, mode_t mode, struct target *target) {
  char name[PATH_MAX];
  int deferred = (flags & O_ACCMODE) == O_RDONLY ? 0 : O_TRUNC;
  queue_enter(hook, QUEUE_OF_NAMES);
  int number = hook_replaying() ? 0 : (int)OS_CALL(openat, folder, path, flags & ~deferred, mode);
  hook_data(hook, &number, sizeof number);
  if (number >= 0)
    *target = adopt(hook, number, flags & O_TRUNC ? OLD_IS_DROPPED : OLD_IS_OPTIONAL, name);
  queue_leave(hook, QUEUE_OF_NAMES);
  return number;
}

DEFINE_WRAPPER(int, openat, (int folder, const char *path, int flags, ...)) {
  RETURN_WITH_ARGUMENTS(flags, open_file(folder, path, flags, va_arg(arguments, mode_t)));
}

int open_file(int folder, const char *path, int flags, mode_t mode) {
  struct hook hook;
  if (!path || !hook_enter(&hook, CALL_open, NULL, 0))
    return NEXT(openat)(folder, path, flags, mode);
  hook.argument = hook_hash(path, strlen(path));
  hook_begin(&hook, NULL);
  bool may_write = flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC) && !(flags & O_PATH);
  int alias = may_write ? named_descriptor(path) : -1;
  bool is_file = may_write && alias < 0 && !hook_replaying() && is_or_makes_file(folder, path, flags);
  if (may_write)
    hook_data(&hook, &is_file, sizeof is_file);
  struct target target = {strcmp(path, "/dev/tty") == 0 ? TARGET_STDERR : TARGET_OTHER, 0, -1};
  int number = 0;
  if (is_file) {
    number = open_and_adopt(&hook, folder, path, flags, mode, &target);
  } else {
    if (!hook_replaying() && (number = NEXT(openat)(folder, path, flags, mode)) < 0)
      number = -errno;
    hook_data(&hook, &number, sizeof number);
    if (alias >= 0)
      target = descriptors_duplicate(&hook, alias);
  }
  if (target.kind != TARGET_OTHER)
    descriptors_install(&hook, number, target);
  return (int)descriptors_finish(&hook, NULL, number);
}

DEFINE_WRAPPER(int, open, (const char *path, int flags, ...)) {
  RETURN_WITH_ARGUMENTS(flags, open_file(AT_FDCWD, path, flags, va_arg(arguments, mode_t)));
}

// clang-format off
DEFINE_WRAPPER(int, __open_2, (const char *path, int flags)) { return open_file(AT_FDCWD, path, flags, 0); }
DEFINE_WRAPPER(int, __openat_2, (int folder, const char *path, int flags)) { return open_file(folder, path, flags, 0); }
// clang-format on

DEFINE_WRAPPER(int, creat, (const char *path, mode_t mode)) {
  return open_file(AT_FDCWD, path, O_WRONLY | O_CREAT | O_TRUNC, mode);
}

WRAPPER_ALIAS(open64, open)
WRAPPER_ALIAS(openat64, openat)
WRAPPER_ALIAS(__open64_2, __open_2)
WRAPPER_ALIAS(__openat64_2, __openat_2)
WRAPPER_ALIAS(creat64, creat)

DEFINE_WRAPPER(int, memfd_create, (const char *label, unsigned flags)) {
  struct hook hook;
  if (!hook_enter(&hook, CALL_memfd_create, NULL, flags))
    return NEXT(memfd_create)(label, flags);
  hook_begin(&hook, NULL);
  int number = hook_replaying() ? 0 : (int)OS_CALL(memfd_create, label, flags);
  hook_data(&hook, &number, sizeof number);
  char name[PATH_MAX];
  if (number >= 0)
    descriptors_install(&hook, number, adopt(&hook, number, OLD_IS_OPTIONAL, name));
  return (int)descriptors_finish(&hook, NULL, number);
}

const char *files_lend(struct hook *hook, const char *path, char buffer[PATH_MAX]) {
  char name[PATH_MAX] = "";
  queue_enter(hook, QUEUE_OF_NAMES);
  int number = !hook_replaying() && is_or_makes_file(AT_FDCWD, path, 0) ? os_open(path, O_RDONLY) : -1;
  bool exists = number >= 0;
  hook_data(hook, &exists, sizeof exists);
  if (exists) {
    descriptors_discard(adopt(hook, number, OLD_IS_NEEDED, name));
    OS_CALL(close, number);
  } else {
    struct event_file_change change = {0};
    if (!hook_replaying())
      change.name = names_of_path(AT_FDCWD, path, true, name);
    copies_change(hook, &change);
    if (hook_replaying())
      copies_prepare(text_of(names_copy(change.name, name)));
  }
  queue_leave(hook, QUEUE_OF_NAMES);
  if (!hook_replaying())
    return path;
  // A file without a name is one whose folder is missing, so its copy's must be too.
  (void)snprintf(buffer, PATH_MAX, "%s/%s", process_output_folder(), *name ? name : ".missing/file");
  return buffer;
}
