// Searches and walks of folders, made with the wrapped calls; the C library's would bypass them.
#include "runtime/hooks/files/descriptors.h"
#include "runtime/hooks/files/open.h"
#include "runtime/hooks/libc/snapshot.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *open_for_glob(const char *path) { return opendir(path); }
static struct dirent *read_for_glob(void *stream) { return readdir(stream); }
static void close_for_glob(void *stream) { closedir(stream); }

DEFINE_WRAPPER(int, glob,
               (const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *found)) {
  if (!found || flags & GLOB_ALTDIRFUNC || !wrapper_is_hooked(CALL_readdir))
    return NEXT(glob)(pattern, flags, on_error, found);
  found->gl_opendir = open_for_glob;
  found->gl_readdir = read_for_glob;
  found->gl_closedir = close_for_glob;
  found->gl_stat = stat;
  found->gl_lstat = lstat;
  int result = NEXT(glob)(pattern, flags | GLOB_ALTDIRFUNC, on_error, found);
  found->gl_flags &= ~GLOB_ALTDIRFUNC;
  return result;
}
WRAPPER_ALIAS(glob64, glob)

typedef int visitor(const char *path, const struct stat *status, int kind, struct FTW *place);

struct walk {
  visitor *visit;
  int flags;
  bool is_old; // ftw, which knows fewer kinds
  int start;   // the working folder at first
  dev_t device;
  // The folders visited so far, if links are followed.
  struct seen {
    struct seen *next;
    dev_t device;
    ino_t inode;
  } *seen[256];
  char path[PATH_MAX];
};

static bool is_first_visit(struct walk *walk, const struct stat *status) {
  struct seen **bucket = &walk->seen[status->st_ino % (sizeof walk->seen / sizeof(void *))];
  for (const struct seen *seen = *bucket; seen; seen = seen->next)
    if (seen->device == status->st_dev && seen->inode == status->st_ino)
      return false;
  struct seen *seen = snapshot_allocate(sizeof *seen);
  if (seen) {
    *seen = (struct seen){*bucket, status->st_dev, status->st_ino};
    *bucket = seen;
  }
  return true;
}

// Makes the first `length` bytes of the path the working folder.
static int enter(const struct walk *walk, size_t length) {
  char folder[PATH_MAX] = ".";
  if (length)
    *(char *)mempcpy(folder, walk->path, length) = '\0';
  return fchdir(walk->start) != 0 ? -1 : chdir(folder);
}

static int report(struct walk *walk, const struct stat *status, int kind, struct FTW place) {
  // As in glibc, a folder is reported from its parent before its entries, and from inside after them.
  if (walk->flags & FTW_CHDIR && enter(walk, kind == FTW_DP ? strlen(walk->path) : (size_t)place.base) != 0)
    return -1;
  return walk->visit(walk->path, status, walk->is_old && kind == FTW_SLN ? FTW_NS : kind, &place);
}

static bool is_action(const struct walk *walk, int result, int action) {
  return walk->flags & FTW_ACTIONRETVAL && result == action;
}

static int visit_entry(struct walk *walk, struct FTW place);

static int visit_children(struct walk *walk, int level) {
  struct dirent **entries = NULL;
  int count = scandirat(walk->start, walk->path, &entries, NULL, NULL);
  size_t length = strlen(walk->path);
  size_t base = length + (walk->path[length - 1] != '/');
  int result = 0;
  for (int i = 0; i < count; free(entries[i++])) {
    const char *name = entries[i]->d_name;
    if (result || strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
      continue;
    if (base + strlen(name) >= PATH_MAX) {
      errno = ENAMETOOLONG;
      result = -1;
      continue;
    }
    walk->path[base - 1] = '/';
    memcpy(walk->path + base, name, strlen(name) + 1);
    result = visit_entry(walk, (struct FTW){(int)base, level + 1});
    walk->path[length] = '\0';
  }
  free(entries);
  return is_action(walk, result, FTW_SKIP_SIBLINGS) ? 0 : result;
}

static int visit_folder(struct walk *walk, const struct stat *status, struct FTW place) {
  if (faccessat(walk->start, walk->path, R_OK, AT_EACCESS) != 0)
    return errno == EACCES ? report(walk, status, FTW_DNR, place) : -1;
  int result = walk->flags & FTW_DEPTH ? 0 : report(walk, status, FTW_D, place);
  if (result == 0)
    result = visit_children(walk, place.level);
  return result == 0 && walk->flags & FTW_DEPTH ? report(walk, status, FTW_DP, place) : result;
}

static int visit_entry(struct walk *walk, struct FTW place) {
  struct stat status = {0};
  bool follows = !(walk->flags & FTW_PHYS);
  int kind = FTW_F;
  if (fstatat(walk->start, walk->path, &status, follows ? 0 : AT_SYMLINK_NOFOLLOW) != 0) {
    if (errno != EACCES && errno != ENOENT)
      return -1;
    bool is_link = follows && fstatat(walk->start, walk->path, &status, AT_SYMLINK_NOFOLLOW) == 0;
    kind = is_link ? FTW_SLN : FTW_NS;
  } else if (S_ISDIR(status.st_mode) || S_ISLNK(status.st_mode)) {
    kind = S_ISDIR(status.st_mode) ? FTW_D : FTW_SL;
  }
  if (place.level == 0 && kind == FTW_NS)
    return -1;
  if (place.level == 0)
    walk->device = status.st_dev;
  if (kind != FTW_NS && walk->flags & FTW_MOUNT && status.st_dev != walk->device)
    return 0;
  if (kind == FTW_D && follows && !is_first_visit(walk, &status))
    return 0;
  int result = kind == FTW_D ? visit_folder(walk, &status, place) : report(walk, &status, kind, place);
  return is_action(walk, result, FTW_SKIP_SUBTREE) ? 0 : result;
}

static int walk_tree(struct walk *walk, const char *path) {
  size_t length = strlen(path);
  if (length >= PATH_MAX) {
    errno = ENAMETOOLONG;
    return -1;
  }
  while (length > 1 && path[length - 1] == '/')
    length--;
  memcpy(walk->path, path, length);
  const char *slash = strrchr(walk->path, '/');
  if ((walk->start = open_file(AT_FDCWD, ".", O_PATH | O_CLOEXEC, 0)) < 0)
    return -1;
  int result = visit_entry(walk, (struct FTW){slash ? (int)(slash + 1 - walk->path) : 0, 0});
  int error = errno;
  if (walk->flags & FTW_CHDIR)
    enter(walk, 0);
  descriptors_close(walk->start);
  for (size_t i = 0; i < sizeof walk->seen / sizeof(void *); i++) {
    for (struct seen *seen = walk->seen[i], *next; seen; seen = next) {
      next = seen->next;
      snapshot_release(seen);
    }
  }
  errno = error;
  return is_action(walk, result, FTW_SKIP_SIBLINGS) ? 0 : result;
}

DEFINE_WRAPPER(int, nftw, (const char *path, visitor *visit, int descriptors, int flags)) {
  if (!wrapper_is_hooked(CALL_readdir))
    return NEXT(nftw)(path, visit, descriptors, flags);
  return walk_tree(&(struct walk){.visit = visit, .flags = flags}, path);
}
WRAPPER_ALIAS(nftw64, nftw)

// Its visitor ignores the last argument.
DEFINE_WRAPPER(int, ftw, (const char *path, visitor *visit, int descriptors)) {
  if (!wrapper_is_hooked(CALL_readdir))
    return NEXT(ftw)(path, visit, descriptors);
  return walk_tree(&(struct walk){.visit = visit, .is_old = true}, path);
}
WRAPPER_ALIAS(ftw64, ftw)
