#include "runtime/log/frames.h"

#include "runtime/log/codec.h"
#include "runtime/os/lock.h"
#include "runtime/os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

// Each of the tail's two files gets an eighth of the limit, within these bounds.
enum { TAIL_SHARE = 8, SMALLEST_TAIL = LOG_SLOT_SIZE, LARGEST_TAIL = 32 << 20 };

struct frame_file {
  char path[PATH_MAX];
  int descriptor;
  struct stat identity;
  uint64_t size; // 0 until it exists
  uint64_t max_size;
};

static struct lock lock;
static struct frame_file log_file, tail_file;
static _Atomic bool keeps_tail;
static char older_tail_path[PATH_MAX];
static _Atomic bool log_is_full;
static _Thread_local __attribute__((tls_model("local-exec"))) bool has_own_descriptors;

bool frames_log_is_full(void) { return atomic_load_explicit(&log_is_full, memory_order_relaxed); }

// Programs close descriptors that they did not open, and the number may then name one of their files.
static bool is_open(const struct frame_file *file) {
  struct stat found = {0};
  return file->size && OS_CALL(fstat, file->descriptor, &found) == 0 &&
         found.st_ino == file->identity.st_ino && found.st_dev == file->identity.st_dev;
}

static void forget(struct frame_file *file) {
  if (is_open(file))
    OS_CALL(close, file->descriptor);
  file->size = 0;
}

static int create(struct frame_file *file) {
  file->descriptor = os_open(file->path, O_WRONLY | O_CREAT | O_EXCL);
  if (file->descriptor < 0)
    return file->descriptor;
  OS_CALL(fstat, file->descriptor, &file->identity);
  struct log_header header = {.version = LOG_VERSION};
  memcpy(header.magic, LOG_MAGIC, sizeof header.magic);
  header.checksum = codec_checksum(&header, offsetof(struct log_header, checksum));
  file->size = sizeof header;
  return os_write_at(file->descriptor, &header, sizeof header, 0);
}

int frames_use_own_descriptor(void) {
  has_own_descriptors = true;
  return is_open(&log_file) ? log_file.descriptor : -1;
}

static int append(struct frame_file *file, const struct log_frame *frame) {
  bool was_open = is_open(file);
  int descriptor = was_open ? file->descriptor : os_open(file->path, O_WRONLY);
  if (!has_own_descriptors)
    file->descriptor = descriptor;
  size_t size = sizeof *frame + frame->packed_size;
  int error = descriptor < 0 ? descriptor : os_write_at(descriptor, frame, size, file->size);
  if (error)
    OS_CALL(ftruncate, descriptor, file->size);
  else
    file->size += size;
  if (has_own_descriptors && !was_open)
    OS_CALL(close, descriptor);
  return error;
}

// Files are renamed and never rewritten, so a reader may map them while the process runs.
static int append_to_tail(const struct log_frame *frame) {
  int error = 0;
  if (tail_file.size >= tail_file.max_size && !keeps_tail) {
    forget(&tail_file);
    error = (int)OS_CALL(rename, tail_file.path, older_tail_path);
  }
  if (!error && !tail_file.size)
    error = create(&tail_file);
  return error ? error : append(&tail_file, frame);
}

int frames_append(struct log_frame *frame, const char **path) {
  frame->magic = LOG_FRAME_MAGIC;
  frame->checksum = codec_checksum(frame, offsetof(struct log_frame, checksum));
  *path = frame->summary_count ? tail_file.path : log_file.path;
  lock_acquire(&lock);
  int error = frame->summary_count ? append_to_tail(frame) : append(&log_file, frame);
  if (log_file.size >= log_file.max_size)
    log_is_full = true;
  lock_release(&lock);
  return error;
}

int frames_create_log(const char *folder, uint32_t rank, uint64_t max_size) {
  if (snprintf(older_tail_path, PATH_MAX, "%s/" TRACE_OLDER_TAIL_FILE, folder, rank) >= PATH_MAX)
    return -ENAMETOOLONG;
  (void)snprintf(log_file.path, PATH_MAX, "%s/" TRACE_LOG_FILE, folder, rank);
  (void)snprintf(tail_file.path, PATH_MAX, "%s/" TRACE_TAIL_FILE, folder, rank);
  uint64_t share = max_size / TAIL_SHARE;
  tail_file.max_size = share < SMALLEST_TAIL ? SMALLEST_TAIL : share > LARGEST_TAIL ? LARGEST_TAIL : share;
  log_file.max_size = max_size > 2 * tail_file.max_size ? max_size - 2 * tail_file.max_size : 0;
  return create(&log_file);
}

void frames_keep_tail(void) { keeps_tail = true; }

void frames_forget_log(void) {
  forget(&log_file);
  forget(&tail_file);
  log_is_full = false;
}
