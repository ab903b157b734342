// Directory streams, over the wrapped open and logged reads of entries. The C library's own, which
// unrecorded callers get, pass through.
#include "runtime/hooks/files/content.h"
#include "runtime/hooks/files/descriptors.h"
#include "runtime/hooks/files/open.h"
#include "runtime/hooks/libc/redirected.h"
#include "runtime/os/system.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Where the C library's DIR has its descriptor.
enum { OWN_DIRECTORY = -0x70617274 };

struct directory {
  int mark;
  int number;
  struct recorded_lock lock; // for all below
  size_t size;
  size_t next;
  off_t position;
  alignas(struct dirent) char entries[32 * 1024];
};

static struct directory *own(DIR *stream) {
  struct directory *directory = (struct directory *)stream;
  return directory && directory->mark == OWN_DIRECTORY ? directory : NULL;
}

static DIR *attach(int number) {
  struct directory *directory = number < 0 ? NULL : input_allocate(sizeof *directory);
  if (directory) {
    memset(directory, 0, offsetof(struct directory, entries));
    directory->mark = OWN_DIRECTORY;
    directory->number = number;
  }
  return (DIR *)directory;
}

DEFINE_WRAPPER(DIR *, opendir, (const char *path)) {
  if (!wrapper_is_hooked(CALL_open))
    return NEXT(opendir)(path);
  return attach(open_file(AT_FDCWD, path, O_RDONLY | O_NONBLOCK | O_DIRECTORY | O_CLOEXEC, 0));
}

DEFINE_WRAPPER(DIR *, fdopendir, (int number)) {
  if (!wrapper_is_hooked(CALL_open))
    return NEXT(fdopendir)(number);
  struct stat status;
  if (fstat(number, &status) != 0)
    return NULL;
  if (!S_ISDIR(status.st_mode)) {
    errno = ENOTDIR;
    return NULL;
  }
  descriptors_control(number, F_SETFD, (void *)FD_CLOEXEC);
  return attach(number);
}

DEFINE_WRAPPER(int, closedir, (DIR * stream)) {
  if (!own(stream))
    return NEXT(closedir)(stream);
  int number = own(stream)->number;
  free(stream);
  return descriptors_close(number);
}

DEFINE_WRAPPER(int, dirfd, (DIR * stream)) { return own(stream) ? own(stream)->number : NEXT(dirfd)(stream); }

// Returns the hook, or null if the call is not recorded.
static struct hook *hold(struct directory *directory, struct hook *hook, enum call_id call) {
  if (!hook_enter(hook, call, directory, 0)) {
    lock_acquire(&directory->lock.lock);
    return NULL;
  }
  hook_begin(hook, NULL);
  hook_lock(hook, &directory->lock);
  return hook;
}

static void release(struct directory *directory, struct hook *hook) {
  if (!hook) {
    lock_release(&directory->lock.lock);
    return;
  }
  hook_unlock(hook, &directory->lock);
  descriptors_finish(hook, NULL, 0);
}

// Returns 0 or the error number.
static int refill(struct directory *directory, struct hook *hook) {
  long size = hook && hook_replaying()
                  ? 0
                  : OS_CALL(getdents64, directory->number, directory->entries, sizeof directory->entries);
  if (hook)
    hook_data(hook, &size, sizeof size);
  directory->next = 0;
  directory->size = size > 0 ? smaller(size, sizeof directory->entries) : 0;
  if (hook)
    content_transfer(hook, directory->entries, directory->size, NULL);
  // A folder that was removed just ends.
  return size < 0 && size != -ENOENT ? (int)-size : 0;
}

// `copy` may be null.
static int next_entry(struct directory *directory, struct dirent *copy, struct dirent **entry) {
  struct hook room;
  struct hook *hook = hold(directory, &room, CALL_readdir);
  int error = directory->next < directory->size ? 0 : refill(directory, hook);
  struct dirent *found = NULL;
  if (directory->next < directory->size) {
    found = (struct dirent *)(directory->entries + directory->next);
    directory->next += found->d_reclen;
    directory->position = found->d_off;
    if (copy)
      found = memcpy(copy, found, offsetof(struct dirent, d_name) + strnlen(found->d_name, NAME_MAX) + 1);
  }
  release(directory, hook);
  *entry = found;
  return error;
}

DEFINE_WRAPPER(struct dirent *, readdir, (DIR * stream)) {
  if (!own(stream))
    return NEXT(readdir)(stream);
  struct dirent *entry = NULL;
  int error = next_entry(own(stream), NULL, &entry);
  errno = error ? error : errno;
  return entry;
}
WRAPPER_ALIAS(readdir64, readdir)

DEFINE_WRAPPER(int, readdir_r, (DIR * stream, struct dirent *copy, struct dirent **entry)) {
  return own(stream) ? next_entry(own(stream), copy, entry) : NEXT(readdir_r)(stream, copy, entry);
}
WRAPPER_ALIAS(readdir64_r, readdir_r)

DEFINE_WRAPPER(long, telldir, (DIR * stream)) {
  return own(stream) ? own(stream)->position : NEXT(telldir)(stream);
}

DEFINE_WRAPPER(void, seekdir, (DIR * stream, long position)) {
  struct directory *directory = own(stream);
  if (!directory) {
    NEXT(seekdir)(stream, position);
    return;
  }
  struct hook room;
  struct hook *hook = hold(directory, &room, CALL_seekdir);
  if (!hook_replaying())
    OS_CALL(lseek, directory->number, position, SEEK_SET);
  directory->size = directory->next = 0;
  directory->position = position;
  release(directory, hook);
}

DEFINE_WRAPPER(void, rewinddir, (DIR * stream)) { wrapper_seekdir(stream, 0); }

INPUT_AS(readdir, ssize_t, getdents64, (int number, void *entries, size_t size), (number, entries, size),
         size, INPUT_COUNTED(entries, size, 1))

typedef int entry_filter(const struct dirent *);
typedef int entry_order(const struct dirent **, const struct dirent **);

static int compare_entries(const void *first, const void *second, void *order) {
  return ((entry_order *)order)((const struct dirent **)first, (const struct dirent **)second);
}

DEFINE_WRAPPER(int, scandirat,
               (int folder, const char *path, struct dirent ***list, entry_filter *filter,
                entry_order *order)) {
  if (!wrapper_is_hooked(CALL_readdir))
    return NEXT(scandirat)(folder, path, list, filter, order);
  DIR *stream = attach(open_file(folder, path, O_RDONLY | O_NONBLOCK | O_DIRECTORY | O_CLOEXEC, 0));
  if (!stream)
    return -1;
  struct dirent **entries = NULL;
  size_t count = 0;
  int error = 0;
  for (struct dirent *entry; !(error = next_entry(own(stream), NULL, &entry)) && entry;) {
    if (filter && !filter(entry))
      continue;
    size_t size = __builtin_align_up(count + 1, 64) * sizeof(void *);
    struct dirent **longer = entries ? realloc(entries, size) : input_allocate(size);
    entries = longer ? longer : entries;
    struct dirent *copy = longer ? input_allocate(entry->d_reclen) : NULL;
    if ((error = copy ? 0 : ENOMEM))
      break;
    entries[count++] = memcpy(copy, entry, entry->d_reclen);
  }
  wrapper_closedir(stream);
  if (error) {
    while (count)
      free(entries[--count]);
    free(entries);
    errno = error;
    return -1;
  }
  if (order && count)
    qsort_r(entries, count, sizeof(void *), compare_entries, order);
  *list = entries;
  return (int)count;
}

DEFINE_WRAPPER(int, scandir,
               (const char *path, struct dirent ***list, entry_filter *filter, entry_order *order)) {
  return wrapper_scandirat(AT_FDCWD, path, list, filter, order);
}
WRAPPER_ALIAS(scandir64, scandir)
WRAPPER_ALIAS(scandirat64, scandirat)
