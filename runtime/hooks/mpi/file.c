// MPI-IO. Replay runs it again on a copy of what the file held, and notices if a read gives other data.
//
// The recording moves a shared file pointer under a lock on the file, and logs where it was. Replay waits
// until it is there again.
#include "runtime/hooks/files/files.h"
#include "runtime/hooks/mpi/operation.h"
#include "runtime/os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct file {
  struct handle_entry entry;
  char *path;     // absolute
  int descriptor; // for the lock; 0 until that is needed, negative if it cannot be had
  struct lock threads;
};

static struct handles files;

// A name may start with that of a file system, as in ufs:data.
static const char *lend(struct hook *hook, const char *name, char buffer[PATH_MAX]) {
  static const char *const systems[] = {"ufs:", "nfs:", "lustre:", "gpfs:", "pvfs2:", "ime:", NULL};
  if (!name)
    return name;
  const char *path = name;
  for (const char *const *system = systems; *system; system++)
    if (strncmp(name, *system, strlen(*system)) == 0)
      path += strlen(*system);
  const char *lent = files_lend(hook, path, buffer);
  return lent == path ? name : lent;
}

int body_MPI_File_open(MPI_Comm comm, const char *name, int mode, MPI_Info info, MPI_File *handle) {
  struct hook hook;
  if (!library_begin(&hook, CALL_MPI_File_open, (unsigned)mode))
    return PMPI_File_open(comm, name, mode, info, handle);
  char buffer[PATH_MAX];
  int result = PMPI_File_open(comm, lend(&hook, name, buffer), mode, info, handle);
  if (result == MPI_SUCCESS) {
    struct file *file = library_allocate(sizeof *file);
    file->path = hook_replaying() ? NULL : realpath(name, NULL);
    library_lock();
    handles_add(&files, &file->entry, *handle);
    library_unlock();
  }
  return library_end(&hook, result);
}

int body_MPI_File_delete(const char *name, MPI_Info info) {
  struct hook hook;
  if (!library_begin(&hook, CALL_MPI_File_delete, 0))
    return PMPI_File_delete(name, info);
  char buffer[PATH_MAX];
  return library_end(&hook, PMPI_File_delete(lend(&hook, name, buffer), info));
}

static struct file *find(MPI_File handle) {
  library_lock();
  struct file *file = handles_find(&files, handle);
  library_unlock();
  return file;
}

int body_MPI_File_close(MPI_File *handle) {
  struct hook hook;
  if (!library_begin(&hook, CALL_MPI_File_close, 0))
    return PMPI_File_close(handle);
  struct file *file = handle ? find(*handle) : NULL;
  if (file) {
    library_lock();
    handles_remove(&files, &file->entry);
    library_unlock();
    if (file->descriptor > 0)
      OS_CALL(close, file->descriptor);
    free(file->path);
    free(file);
  }
  return library_end(&hook, PMPI_File_close(handle));
}

// A lock of the process, as MPI's own are, so that it never waits for itself. No file reaches that byte.
static bool set_lock(const struct file *file, short type) {
  struct flock last_byte = {.l_type = type, .l_whence = SEEK_SET, .l_start = INT64_MAX - 1, .l_len = 1};
  long error;
  while ((error = OS_CALL(fcntl, file->descriptor, F_SETLKW, &last_byte)) == -EINTR) {
  }
  return !error;
}

static MPI_Offset shared_position(MPI_File handle) {
  MPI_Offset position = 0;
  PMPI_File_get_position_shared(handle, &position);
  return position;
}

// Returns the file to unlock, if any.
static struct file *lock_pointer(struct hook *hook, MPI_File handle) {
  MPI_Offset position = 0;
  struct file *file = find(handle);
  if (!file)
    return NULL;
  if (hook_replaying()) {
    hook_data(hook, &position, sizeof position);
    while (shared_position(handle) < position)
      library_pause();
    return NULL;
  }
  lock_acquire(&file->threads);
  if (!file->descriptor)
    file->descriptor = file->path ? os_open(file->path, O_RDWR) : -ENOENT;
  if (!set_lock(file, F_WRLCK))
    hook_unsupported("the shared pointer of a file that cannot be locked");
  position = shared_position(handle);
  hook_data(hook, &position, sizeof position);
  return file;
}

static int unlock_pointer(struct hook *hook, struct file *file, int result) {
  if (file) {
    set_lock(file, F_UNLCK);
    lock_release(&file->threads);
  }
  return library_end(hook, result);
}

int body_MPI_File_get_position_shared(MPI_File handle, MPI_Offset *position) {
  struct hook hook;
  if (!library_begin(&hook, CALL_MPI_File_get_position_shared, 0))
    return PMPI_File_get_position_shared(handle, position);
  int result = PMPI_File_get_position_shared(handle, position);
  if (result == MPI_SUCCESS)
    hook_data(&hook, position, sizeof *position);
  return library_end(&hook, result);
}

#define SHARED(name, buffer_type, last_type)                                                                 \
  int body_##name(MPI_File handle, buffer_type *buffer, int count, MPI_Datatype type, last_type *last) {     \
    struct hook hook;                                                                                        \
    if (!library_begin(&hook, CALL_##name, (unsigned)count))                                                 \
      return P##name(handle, buffer, count, type, last);                                                     \
    struct file *file = lock_pointer(&hook, handle);                                                         \
    return unlock_pointer(&hook, file, P##name(handle, buffer, count, type, last));                          \
  }

SHARED(MPI_File_read_shared, void, MPI_Status)
SHARED(MPI_File_write_shared, const void, MPI_Status)
SHARED(MPI_File_iread_shared, void, MPI_Request)
SHARED(MPI_File_iwrite_shared, const void, MPI_Request)

#define READ(name, parameters, arguments, last_type, check)                                                  \
  int body_##name(UNWRAP parameters, void *buffer, int count, MPI_Datatype type, last_type *last) {          \
    struct hook hook;                                                                                        \
    if (!library_begin(&hook, CALL_##name, (unsigned)count))                                                 \
      return P##name(UNWRAP arguments, buffer, count, type, last);                                           \
    int result = P##name(UNWRAP arguments, buffer, count, type, last);                                       \
    if (result == MPI_SUCCESS) {                                                                             \
      struct payload payload = payload_of(buffer, count, type);                                              \
      check;                                                                                                 \
    }                                                                                                        \
    return library_end(&hook, result);                                                                       \
  }

#define BLOCKING(name, parameters, arguments)                                                                \
  READ(name, parameters, arguments, MPI_Status, payload_log_result(&hook, &payload))

#define READS(blocking, immediate, parameters, arguments)                                                    \
  BLOCKING(blocking, parameters, arguments)                                                                  \
  READ(immediate, parameters, arguments, MPI_Request, operation_track_result(&payload, last))

READS(MPI_File_read, MPI_File_iread, (MPI_File file), (file))
READS(MPI_File_read_all, MPI_File_iread_all, (MPI_File file), (file))
READS(MPI_File_read_at, MPI_File_iread_at, (MPI_File file, MPI_Offset offset), (file, offset))
READS(MPI_File_read_at_all, MPI_File_iread_at_all, (MPI_File file, MPI_Offset offset), (file, offset))
BLOCKING(MPI_File_read_ordered, (MPI_File file), (file))
