#include "runtime/hooks/mpi/alone/tape.h"

#include "runtime/log/format.h"
#include "runtime/order/thread.h"
#include "runtime/os/lock.h"
#include "runtime/os/system.h"
#include "runtime/process/folder.h"
#include "runtime/process/job.h"
#include "runtime/process/options.h"
#include "runtime/replay/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define MAGIC "PTPAYLD1"
#define LARGEST_SIZE (1ULL << 38)

enum { MAGIC_SIZE = sizeof MAGIC - 1, LEAST_GROWTH = 64 * 1024, UNDECIDED = -1 };

static _Atomic int mode = UNDECIDED;
static struct lock lock;
static char path[PATH_MAX];
static int descriptor;
static char *contents;
static uint64_t file_size;
static uint64_t used;
static RUNTIME_TLS const struct record *last_read;

static uint64_t size_with_data(uint64_t size) { return sizeof(struct record) + ((size + 7) & ~7ULL); }

// A recording goes on without, and leaves the payload to a full replay.
static enum tape_mode give_up(int error) {
  os_message("%scannot store what this rank receives in %s: %s", recording.control ? "" : "warning: ", path,
             os_error_text(error));
  if (recording.control)
    os_exit(STATUS_BAD_TRACE);
  OS_CALL(unlink, path);
  return TAPE_UNUSED;
}

// Takes the disk space at once: a store into a hole would crash the program on a full disk.
static int make_room(uint64_t size) {
  if (used + size <= file_size)
    return 0;
  uint64_t wanted = used + size + (used / 16) + LEAST_GROWTH;
  if (wanted > LARGEST_SIZE || !os_file_may_reach(wanted))
    return -EFBIG;
  int error = -posix_fallocate(descriptor, (off_t)file_size, (off_t)(wanted - file_size));
  file_size = error ? file_size : wanted;
  return error;
}

static enum tape_mode open_for_writing(int flags) {
  descriptor = os_open(path, O_RDWR | flags);
  if (descriptor == -ENOENT && !flags)
    return TAPE_UNUSED;
  contents = descriptor < 0 ? NULL : os_map_file(descriptor, 0, LARGEST_SIZE, true);
  int error = descriptor < 0 ? descriptor : !contents ? -ENOMEM : make_room(MAGIC_SIZE);
  if (error || !contents)
    return give_up(error);
  memcpy(contents, MAGIC, used = MAGIC_SIZE);
  return TAPE_WRITING;
}

static enum tape_mode open_for_reading(void) {
  descriptor = os_open(path, O_RDONLY);
  long size = OS_CALL(lseek, descriptor, 0, SEEK_END);
  contents = size >= MAGIC_SIZE ? os_map_file(descriptor, 0, file_size = size, false) : NULL;
  if (!contents || memcmp(contents, MAGIC, MAGIC_SIZE) != 0) {
    os_message("cannot read %s/" TRACE_PAYLOAD_FILE "; delete it to have it made again",
               recording.trace_folder, recording.rank);
    os_exit(STATUS_BAD_TRACE);
  }
  return TAPE_READING;
}

static enum tape_mode open_file(void) {
  if (recording.is_alone) {
    (void)snprintf(path, sizeof path, "%s/" SESSION_PAYLOAD_LINK, recording.session_folder);
    return open_for_reading();
  }
  if (recording.control) {
    (void)snprintf(path, sizeof path, "%s/" SESSION_NEW_PAYLOAD_LINK, recording.session_folder,
                   recording.rank);
    return open_for_writing(0);
  }
  uint32_t rank = job_identify((char *[]){NULL}, environ).rank;
  if (!options_ranks_contain(options.payload, rank))
    return TAPE_UNUSED;
  (void)snprintf(path, sizeof path, "%s/" TRACE_PAYLOAD_FILE, folder_path(), rank);
  return open_for_writing(O_CREAT | O_TRUNC);
}

enum tape_mode tape_mode(void) {
  if (mode == TAPE_UNUSED || !thread_self || mode_get() == MODE_OFF)
    return TAPE_UNUSED;
  if (mode == UNDECIDED) {
    // The C library's calls below must pass through.
    struct thread *self = thread_self;
    lock_acquire(&lock);
    thread_self = NULL;
    if (mode == UNDECIDED)
      mode = (int)open_file();
    thread_self = self;
    lock_release(&lock);
  }
  return (enum tape_mode)mode;
}

static int grow_unseen(uint64_t size) {
  struct thread *self = thread_self;
  thread_self = NULL;
  int error = make_room(size);
  thread_self = self;
  return error;
}

void tape_append(struct record record, const void *data) {
  if (!thread_self)
    return;
  uint8_t kind = record.kind;
  record.kind = RECORD_NONE;
  record.thread = thread_self->id;
  lock_acquire(&lock);
  int error = mode == TAPE_WRITING ? grow_unseen(size_with_data(record.size)) : 0;
  if (error)
    mode = (int)give_up(error);
  if (mode == TAPE_WRITING) {
    struct record *stored = (struct record *)(contents + used);
    *stored = record;
    if (record.size)
      memcpy(stored + 1, data, record.size);
    __atomic_store_n(&stored->kind, kind, __ATOMIC_RELEASE);
    used += size_with_data(record.size);
  }
  lock_release(&lock);
}

const struct record *tape_after(const struct record *record) {
  record = record ? record : last_read;
  uint64_t offset = record ? (const char *)record - contents + size_with_data(record->size) : MAGIC_SIZE;
  for (; offset + sizeof *record <= file_size; offset += size_with_data(record->size)) {
    record = (const struct record *)(contents + offset);
    if (record->kind == RECORD_NONE || record->size > file_size - offset - sizeof *record)
      break;
    if (record->thread == thread_self->id)
      return record;
  }
  return NULL;
}

const struct record *tape_read(void) {
  const struct record *record = tape_after(NULL);
  last_read = record ? record : last_read;
  return record;
}
