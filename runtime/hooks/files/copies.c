#include "runtime/hooks/files/copies.h"

#include "runtime/hooks/files/names.h"
#include "runtime/os/system.h"
#include "runtime/process/process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sysexits.h>

// A name as its open folder and its last part.
struct place {
  int folder;
  const char *leaf;
  char text[PATH_MAX];
};

static long require(long result, const char *name) {
  if (result >= 0)
    return result;
  os_message("cannot write %s in %s: %s", name, process_output_folder(), os_error_text((int)result));
  os_exit(EX_IOERR);
}

void copies_write(int copy, const void *data, size_t size, uint64_t offset) {
  require(os_write_at(copy, data, size, offset), "a file");
}

void copies_resize(int copy, uint64_t size) { require(OS_CALL(ftruncate, copy, size), "a file"); }

static int enter_folder(int parent, const char *name) {
  int flags = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
  long folder = strcmp(name, "..") == 0 ? -EINVAL : OS_CALL(openat, parent, name, flags);
  if (folder == -ENOTDIR || folder == -ENOENT) {
    OS_CALL(unlinkat, parent, name, 0);
    OS_CALL(mkdirat, parent, name, 0777);
    folder = OS_CALL(openat, parent, name, flags);
  }
  OS_CALL(close, parent);
  return (int)require(folder, name);
}

static void find_place(struct place *place, struct bytes name) {
  char *part = names_copy(name, place->text);
  place->folder = (int)require(OS_CALL(open, process_output_folder(), O_PATH | O_CLOEXEC), part);
  for (char *slash; (slash = strchr(part, '/')); part = slash + 1) {
    *slash = '\0';
    place->folder = enter_folder(place->folder, part);
  }
  place->leaf = part;
}

void copies_prepare(struct bytes name) {
  struct place place;
  find_place(&place, name);
  OS_CALL(close, place.folder);
}

static void remove_place(const struct place *place) {
  if (OS_CALL(unlinkat, place->folder, place->leaf, 0) == -EISDIR)
    OS_CALL(unlinkat, place->folder, place->leaf, AT_REMOVEDIR);
}

static int open_place(const struct place *place, uint64_t mode) {
  int flags = O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC;
  long copy = OS_CALL(openat, place->folder, place->leaf, flags, mode);
  if (copy == -EACCES)
    OS_CALL(fchmodat, place->folder, place->leaf, S_IRUSR | S_IWUSR);
  else if (copy == -ELOOP || copy == -EISDIR)
    remove_place(place);
  if (copy < 0)
    copy = OS_CALL(openat, place->folder, place->leaf, flags, mode);
  OS_CALL(fchmod, copy, mode & ACCESSPERMS);
  return (int)require(copy, place->leaf);
}

// A file that the program has not written has no copy, and then its new name has none either.
static void move_to(const struct place *place, const struct event_file_change *change) {
  struct place source;
  find_place(&source, change->source);
  if (change->kind == CHANGE_LINK) {
    remove_place(place);
    OS_CALL(linkat, source.folder, source.leaf, place->folder, place->leaf, 0);
  } else if (change->kind != CHANGE_EXCHANGE) {
    if (OS_CALL(renameat, source.folder, source.leaf, place->folder, place->leaf) == -ENOENT)
      remove_place(place);
  } else if (OS_CALL(renameat2, source.folder, source.leaf, place->folder, place->leaf, RENAME_EXCHANGE) &&
             OS_CALL(renameat, source.folder, source.leaf, place->folder, place->leaf)) {
    OS_CALL(renameat, place->folder, place->leaf, source.folder, source.leaf);
  }
  OS_CALL(close, source.folder);
}

static void make_symlink(const struct place *place, struct bytes target) {
  char text[PATH_MAX];
  remove_place(place);
  OS_CALL(symlinkat, names_copy(target, text), place->folder, place->leaf);
}

// A folder stays open to its owner, who must be able to delete it.
static void set_mode(const struct place *place, uint64_t mode) {
  struct stat status = {0};
  OS_CALL(newfstatat, place->folder, place->leaf, &status, AT_SYMLINK_NOFOLLOW);
  if (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))
    OS_CALL(fchmodat, place->folder, place->leaf, (mode & ACCESSPERMS) | (S_ISDIR(status.st_mode) * S_IRWXU));
}

static void set_time(const struct place *place, uint64_t time) {
  struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {(time_t)(time / SECOND), (long)(time % SECOND)}};
  OS_CALL(utimensat, place->folder, place->leaf, times, AT_SYMLINK_NOFOLLOW);
}

static int apply(const struct event_file_change *change) {
  struct place place;
  find_place(&place, change->name);
  int copy = -1;
  switch (change->kind) {
  case CHANGE_OPEN:
    copy = open_place(&place, change->value);
    break;
  case CHANGE_FOLDER:
    OS_CALL(mkdirat, place.folder, place.leaf, S_IRWXU);
    set_mode(&place, change->value);
    break;
  case CHANGE_REMOVE:
    remove_place(&place);
    break;
  case CHANGE_SYMLINK:
    make_symlink(&place, change->source);
    break;
  case CHANGE_MODE:
    set_mode(&place, change->value);
    break;
  case CHANGE_TIME:
    set_time(&place, change->value);
    break;
  default:
    move_to(&place, change);
  }
  OS_CALL(close, place.folder);
  return copy;
}

int copies_change(struct hook *hook, struct event_file_change *change) {
  hook_detail(hook, EVENT_file_change, change);
  if (!hook_replaying() || change->kind == CHANGE_NOTHING)
    return -1;
  if (change->name.size)
    return apply(change);
  return change->kind == CHANGE_OPEN ? (int)require(OS_CALL(memfd_create, "copy", MFD_CLOEXEC), "a file")
                                     : -1;
}
