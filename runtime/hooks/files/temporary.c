// Temporary files and shared memory objects, made with the wrapped calls and recorded entropy.
#include "runtime/hooks/files/descriptors.h"
#include "runtime/hooks/files/open.h"
#include "runtime/hooks/libc/redirected.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PLACEHOLDER "XXXXXX"

enum { RANDOM_LENGTH = sizeof PLACEHOLDER - 1 };

// Tries names until `make` does not fail with EEXIST, and returns its result.
static int make_unique(char *pattern, int suffix_length, int flags, int (*make)(const char *, int)) {
  static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
  ssize_t start = (ssize_t)__partrace_strlen(pattern) - suffix_length - RANDOM_LENGTH;
  if (suffix_length < 0 || start < 0 || memcmp(pattern + start, PLACEHOLDER, RANDOM_LENGTH) != 0) {
    errno = EINVAL;
    return -1;
  }
  int result = -1;
  for (int tries = 0; result < 0 && tries < TMP_MAX && (!tries || errno == EEXIST); tries++) {
    unsigned char part[RANDOM_LENGTH];
    arc4random_buf(part, sizeof part);
    for (size_t i = 0; i < sizeof part; i++)
      part[i] = letters[part[i] % (sizeof letters - 1)];
    access_copy_out(pattern + start, part, sizeof part);
    result = make(pattern, flags);
  }
  return result;
}

static int make_file(const char *path, int flags) {
  return open_file(AT_FDCWD, path, (flags & ~O_ACCMODE) | O_RDWR | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
}

static int make_folder(const char *path, int flags) {
  (void)flags;
  return mkdirat(AT_FDCWD, path, S_IRWXU);
}

static int make_nothing(const char *path, int flags) {
  if (faccessat(AT_FDCWD, path, F_OK, flags) != 0)
    return errno == ENOENT ? 0 : -1;
  errno = EEXIST;
  return -1;
}

DEFINE_WRAPPER(int, mkostemps, (char *pattern, int suffix_length, int flags)) {
  return wrapper_is_hooked(CALL_open) ? make_unique(pattern, suffix_length, flags, make_file)
                                      : NEXT(mkostemps)(pattern, suffix_length, flags);
}

DEFINE_WRAPPER(int, mkstemp, (char *pattern)) { return wrapper_mkostemps(pattern, 0, 0); }
DEFINE_WRAPPER(int, mkstemps, (char *pattern, int suffix)) { return wrapper_mkostemps(pattern, suffix, 0); }
DEFINE_WRAPPER(int, mkostemp, (char *pattern, int flags)) { return wrapper_mkostemps(pattern, 0, flags); }
WRAPPER_ALIAS(mkstemp64, mkstemp)
WRAPPER_ALIAS(mkstemps64, mkstemps)
WRAPPER_ALIAS(mkostemp64, mkostemp)
WRAPPER_ALIAS(mkostemps64, mkostemps)

DEFINE_WRAPPER(char *, mkdtemp, (char *pattern)) {
  if (!wrapper_is_hooked(CALL_mkdir))
    return NEXT(mkdtemp)(pattern);
  return make_unique(pattern, 0, 0, make_folder) == 0 ? pattern : NULL;
}

DEFINE_WRAPPER(char *, mktemp, (char *pattern)) {
  if (!wrapper_is_hooked(CALL_access))
    return NEXT(mktemp)(pattern);
  if (make_unique(pattern, 0, 0, make_nothing) != 0)
    *pattern = '\0';
  return pattern;
}

DEFINE_WRAPPER(char *, tmpnam, (char *path)) {
  static char own_path[L_tmpnam];
  char pattern[] = P_tmpdir "/file" PLACEHOLDER;
  if (!wrapper_is_hooked(CALL_access))
    return NEXT(tmpnam)(path);
  return make_unique(pattern, 0, 0, make_nothing) == 0 ? input_give_text(pattern, path ? path : own_path, 0)
                                                       : NULL;
}

DEFINE_WRAPPER(char *, tmpnam_r, (char *path)) { return path ? wrapper_tmpnam(path) : NULL; }

DEFINE_WRAPPER(char *, tempnam, (const char *folder, const char *prefix)) {
  struct hook hook;
  if (!hook_enter(&hook, CALL_tempnam, NULL, 0))
    return NEXT(tempnam)(folder, prefix);
  hook_begin(&hook, NULL);
  return input_leave_with_allocated_text(&hook, hook_replaying() ? NULL : NEXT(tempnam)(folder, prefix));
}

DEFINE_WRAPPER(FILE *, tmpfile, (void)) {
  if (!wrapper_is_hooked(CALL_open))
    return NEXT(tmpfile)();
  int number = open_file(AT_FDCWD, P_tmpdir, O_RDWR | O_TMPFILE | O_EXCL, S_IRUSR | S_IWUSR);
  char pattern[] = P_tmpdir "/tmpf" PLACEHOLDER;
  if (number < 0 && (number = make_unique(pattern, 0, 0, make_file)) >= 0)
    unlinkat(AT_FDCWD, pattern, 0);
  return number < 0 ? NULL : fdopen(number, "w+");
}
WRAPPER_ALIAS(tmpfile64, tmpfile)

static bool find_shared_object(const char *name, char path[PATH_MAX]) {
  name += strspn(name, "/");
  if (!*name || strchr(name, '/')) {
    errno = EINVAL;
    return false;
  }
  (void)snprintf(path, PATH_MAX, "/dev/shm/%s", name);
  return true;
}

DEFINE_WRAPPER(int, shm_open, (const char *name, int flags, mode_t mode)) {
  char path[PATH_MAX];
  if (!wrapper_is_hooked(CALL_open))
    return NEXT(shm_open)(name, flags, mode);
  return find_shared_object(name, path) ? open_file(AT_FDCWD, path, flags | O_NOFOLLOW | O_CLOEXEC, mode)
                                        : -1;
}

DEFINE_WRAPPER(int, shm_unlink, (const char *name)) {
  char path[PATH_MAX];
  if (!wrapper_is_hooked(CALL_unlink))
    return NEXT(shm_unlink)(name);
  return find_shared_object(name, path) ? unlinkat(AT_FDCWD, path, 0) : -1;
}
