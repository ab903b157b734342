// What a program learns about files, folders and terminals.
#include "runtime/hooks/files/descriptors.h"
#include "runtime/hooks/libc/redirected.h"

#include "runtime/hooks/libc/variadic.h"
#include "runtime/os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <net/if.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <termios.h>

#include <linux/fs.h>

#define FILLS(pointer) INPUT_FILLS(pointer, sizeof *(pointer))

// The second symbol is the one for 64-bit offsets, which is the same function.
#define STATUS(call, name, parameters, arguments)                                                            \
  INPUT_AS(call, int, name, parameters, arguments, 0, FILLS(status))                                         \
  WRAPPER_ALIAS(name##64, name)

#define ATTRIBUTES(prefix, file_type)                                                                        \
  INPUT_AS(getxattr, ssize_t, prefix##getxattr, (file_type file, const char *key, void *value, size_t size), \
           (file, key, value, size), size, INPUT_COUNTED(value, size, 1))                                    \
  INPUT_AS(listxattr, ssize_t, prefix##listxattr, (file_type file, char *keys, size_t size),                 \
           (file, keys, size), size, INPUT_COUNTED(keys, size, 1))

// clang-format off
STATUS(stat, stat, (const char *path, struct stat *status), (path, status))
STATUS(lstat, lstat, (const char *path, struct stat *status), (path, status))
STATUS(fstat, fstat, (int number, struct stat *status), (number, status))
STATUS(stat, fstatat, (int at, const char *path, struct stat *status, int flags), (at, path, status, flags))
STATUS(statfs, statfs, (const char *path, struct statfs *status), (path, status))
STATUS(statfs, fstatfs, (int number, struct statfs *status), (number, status))
STATUS(statfs, statvfs, (const char *path, struct statvfs *status), (path, status))
STATUS(statfs, fstatvfs, (int number, struct statvfs *status), (number, status))
// Libraries that were built against glibc before 2.33 call these.
STATUS(stat, __xstat, (int version, const char *path, struct stat *status), (version, path, status))
STATUS(lstat, __lxstat, (int version, const char *path, struct stat *status), (version, path, status))
STATUS(fstat, __fxstat, (int version, int number, struct stat *status), (version, number, status))
INPUT_AS(stat, int, statx, (int at, const char *path, int flags, unsigned mask, struct statx *status),
         (at, path, flags, mask, status), mask, FILLS(status))
INPUT(int, access, (const char *path, int mode), (path, mode), mode, )
INPUT_AS(access, int, euidaccess, (const char *path, int mode), (path, mode), mode, )
WRAPPER_ALIAS(eaccess, euidaccess)
INPUT_AS(access, int, faccessat, (int at, const char *path, int mode, int flags), (at, path, mode, flags), mode, )
INPUT(long, pathconf, (const char *path, int name), (path, name), name, )
INPUT_AS(pathconf, long, fpathconf, (int number, int name), (number, name), name, )
INPUT(ssize_t, readlink, (const char *path, char *text, size_t size), (path, text, size), size,
      INPUT_COUNTED(text, size, 1))
INPUT_AS(readlink, ssize_t, readlinkat, (int at, const char *path, char *text, size_t size), (at, path, text, size),
         size, INPUT_COUNTED(text, size, 1))
ATTRIBUTES(, const char *)
ATTRIBUTES(l, const char *)
ATTRIBUTES(f, int)
INPUT(mode_t, umask, (mode_t mask), (mask), mask, )
INPUT_AS(chdir, int, fchdir, (int number), (number), 0, )

INPUT(int, isatty, (int number), (number), 0, input.keeps_errno_at_zero = true)
INPUT_AS(ttyname, int, ttyname_r, (int number, char *name, size_t size), (number, name, size), size,
         INPUT_STRING(name, size))
INPUT(int, tcgetattr, (int number, struct termios *modes), (number, modes), 0, FILLS(modes))
INPUT(int, tcsetattr, (int number, int when, const struct termios *modes), (number, when, modes), when, )
INPUT(int, tcdrain, (int number), (number), 0, INPUT_WAITS)
INPUT(int, tcflush, (int number, int which), (number, which), which, )
INPUT(int, posix_openpt, (int flags), (flags), flags, )
INPUT(int, grantpt, (int number), (number), 0, )
INPUT(int, unlockpt, (int number), (number), 0, )
INPUT_AS(ptsname, int, ptsname_r, (int number, char *name, size_t size), (number, name, size), size,
         INPUT_STRING(name, size))
INPUT(int, openpty, (int *master, int *slave, char *name, const void *modes, const void *size),
      (master, slave, name, modes, size), 0, FILLS(master), FILLS(slave), INPUT_STRING(name, PATH_MAX))

INPUT_TEXT(ttyname, (int number), (number))
INPUT_TEXT(ptsname, (int number), (number))
INPUT_TEXT(getpass, (const char *prompt), (prompt))
// clang-format on

// Only the loader still finds files by a relative path in a replay.
DEFINE_WRAPPER(int, chdir, (const char *path)) {
  struct input input;
  if (!input_enter(&input, CALL_chdir, 0))
    return NEXT(chdir)(path);
  int result = (int)input_leave(&input, hook_replaying() ? 0 : NEXT(chdir)(path));
  if (result == 0 && hook_replaying())
    OS_CALL(chdir, path);
  return result;
}

DEFINE_WRAPPER(char *, realpath, (const char *path, char *resolved)) {
  struct hook hook;
  if (!hook_enter(&hook, CALL_realpath, NULL, 0))
    return NEXT(realpath)(path, resolved);
  char text[PATH_MAX];
  hook_begin(&hook, NULL);
  return input_give_text(
      input_leave_with_text(&hook, hook_replaying() ? NULL : NEXT(realpath)(path, text), text), resolved, 0);
}

DEFINE_WRAPPER(char *, canonicalize_file_name, (const char *path)) { return wrapper_realpath(path, NULL); }

DEFINE_WRAPPER(char *, getcwd, (char *path, size_t size)) {
  struct hook hook;
  if (!hook_enter(&hook, CALL_getcwd, NULL, size))
    return NEXT(getcwd)(path, size);
  char text[PATH_MAX];
  size_t room = path || size ? smaller(size, PATH_MAX) : PATH_MAX;
  hook_begin(&hook, NULL);
  return input_give_text(
      input_leave_with_text(&hook, hook_replaying() ? NULL : NEXT(getcwd)(text, room), text), path, size);
}

DEFINE_WRAPPER(char *, get_current_dir_name, (void)) {
  struct hook hook;
  if (!hook_enter(&hook, CALL_getcwd, NULL, 0))
    return NEXT(get_current_dir_name)();
  hook_begin(&hook, NULL);
  return input_leave_with_allocated_text(&hook, hook_replaying() ? NULL : NEXT(get_current_dir_name)());
}

// clang-format off
FORTIFIED(char *, realpath, (const char *path, char *resolved, size_t capacity), (path, resolved), PATH_MAX)
FORTIFIED(char *, getcwd, (char *path, size_t size, size_t capacity), (path, size), size)
FORTIFIED(ssize_t, readlink, (const char *path, char *text, size_t size, size_t capacity), (path, text, size), size)
FORTIFIED(ssize_t, readlinkat, (int at, const char *path, char *text, size_t size, size_t capacity),
          (at, path, text, size), size)
FORTIFIED(int, ttyname_r, (int number, char *name, size_t size, size_t capacity), (number, name, size), size)
// clang-format on

// How many bytes a request gives the program. Those from before the size was part of the number are listed.
static size_t size_of_answer(unsigned request) {
  enum { KERNEL_TERMIOS_SIZE = 36 };
  switch (request) {
  case FIONREAD:
  case TIOCOUTQ:
  case TIOCGPGRP:
  case TIOCGSID:
  case TIOCMGET:
  case SIOCATMARK:
  case BLKSSZGET:
  case FS_IOC_GETFLAGS:
    return sizeof(int);
  case TIOCGWINSZ:
    return sizeof(struct winsize);
  case TCGETS:
    return KERNEL_TERMIOS_SIZE;
  case SIOCGIFNAME:
  case SIOCGIFFLAGS:
  case SIOCGIFADDR:
  case SIOCGIFBRDADDR:
  case SIOCGIFNETMASK:
  case SIOCGIFMTU:
  case SIOCGIFHWADDR:
  case SIOCGIFINDEX:
    return sizeof(struct ifreq);
  case FIONBIO:
  case FIOASYNC:
  case FIOCLEX:
  case FIONCLEX:
  case TCSETS ... TCSETSF:
  case TCFLSH:
  case TIOCSWINSZ:
  case TIOCSCTTY:
  case TIOCNOTTY:
  case TIOCSPGRP:
    return 0;
  default:
    hook_unsupported("ioctl with an unusual request");
    return _IOC_DIR(request) & _IOC_READ ? _IOC_SIZE(request) : 0;
  }
}

static int control_device(int number, unsigned long request, void *argument) {
  struct input input;
  if (!input_enter(&input, CALL_ioctl, (unsigned)request))
    return REAL(ioctl)(number, request, argument);
  size_t size = size_of_answer(request);
  if (size)
    INPUT_UPDATES(argument, size);
  return (int)input_leave(&input, hook_replaying() ? 0 : REAL(ioctl)(number, request, argument));
}

DEFINE_WRAPPER(int, ioctl, (int number, unsigned long request, ...)) {
  RETURN_WITH_ARGUMENTS(request, control_device(number, request, va_arg(arguments, void *)));
}
