#include "runtime/hooks/files/content.h"

#include "runtime/hooks/files/copies.h"
#include "runtime/hooks/files/host.h"
#include "runtime/hooks/files/names.h"
#include "runtime/hooks/libc/redirected.h"
#include "runtime/log/writer.h"
#include "runtime/os/system.h"
#include "runtime/process/options.h"
#include "runtime/process/process.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { LARGEST_LOGGED = 256, LARGEST_PIECE = 1 << 20, LARGEST_ALWAYS_KEPT = 1 << 20 };

bool content_is_kept(const struct stat *status) {
  uint64_t size = status->st_size;
  if (!S_ISREG(status->st_mode) || !status->st_nlink)
    return true;
  uint64_t limit = options_size(options.max_input);
  return size <= limit && (size <= LARGEST_ALWAYS_KEPT || host->store_size < limit);
}

// A process uses one store in its life. Returns its descriptor, or minus the error number.
static int open_store(uint64_t store) {
  static struct lock lock;
  static int descriptor = -1;
  lock_acquire(&lock);
  if (descriptor < 0) {
    char path[PATH_MAX];
    int length = snprintf(path, sizeof path, "%s/" TRACE_INPUT_FOLDER, process_trace_folder());
    if (!hook_replaying())
      OS_CALL(mkdir, path, 0700);
    (void)snprintf(path + length, sizeof path - length, "/data-%" PRIu64, store);
    descriptor = os_open(path, hook_replaying() ? O_RDONLY : O_WRONLY | O_CREAT);
  }
  int result = descriptor;
  lock_release(&lock);
  return result;
}

// Returns the piece's offset in the store, or minus the error number.
static int64_t find_or_append(struct host_bucket *bucket, const void *data, size_t size, XXH128_hash_t hash) {
  for (size_t i = 0; i < smaller(bucket->count, HOST_BUCKET_SIZE); i++)
    if (bucket->pieces[i].hash[0] == hash.low64 && bucket->pieces[i].hash[1] == hash.high64)
      return (int64_t)bucket->pieces[i].offset;
  int store = open_store(host->store);
  uint64_t offset = atomic_fetch_add(&host->store_size, size);
  int error = store < 0 ? store : os_write_at(store, data, size, offset);
  if (error)
    return error;
  bucket->pieces[bucket->count % HOST_BUCKET_SIZE] =
      (__typeof__(*bucket->pieces)){{hash.low64, hash.high64}, offset};
  bucket->count++;
  return (int64_t)offset;
}

static void keep(struct hook *hook, const void *data, size_t size) {
  XXH128_hash_t hash = XXH3_128bits(data, size);
  struct host_bucket *bucket = &host->buckets[hash.high64 % HOST_BUCKETS];
  host_acquire(&bucket->lock);
  int64_t offset = find_or_append(bucket, data, size, hash);
  host_release(&bucket->lock);
  if (offset < 0)
    writer_stop("cannot keep what the program reads: %s", os_error_text((int)offset));
  hook_detail(hook, EVENT_content,
              &(struct event_content){.store = host->store, .offset = offset, .checksum = hash.low64});
}

__attribute__((noinline)) static void refer(struct hook *hook, const void *data, size_t size, int number,
                                            uint64_t offset) {
  char path[PATH_MAX];
  char name[PATH_MAX];
  struct event_content piece = {.path = names_path_of_descriptor(number, path),
                                .copy = names_of_descriptor(number, name),
                                .offset = offset};
  if (!piece.path.size) {
    keep(hook, data, size);
    return;
  }
  piece.checksum = XXH3_128bits(data, size).low64;
  hook_detail(hook, EVENT_content, &piece);
}

static size_t read_at(int descriptor, char *data, size_t size, uint64_t offset) {
  size_t done = 0;
  for (long count;
       done < size && (count = OS_CALL(pread64, descriptor, data + done, size - done, offset + done)) > 0;)
    done += count;
  return done;
}

static bool has_piece(int descriptor, const struct event_content *piece, void *data, size_t size) {
  return read_at(descriptor, data, size, piece->offset) == size &&
         XXH3_128bits(data, size).low64 == piece->checksum;
}

static bool file_has_piece(const char *path, const struct event_content *piece, void *data, size_t size) {
  int descriptor = (int)OS_CALL(open, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  bool has = has_piece(descriptor, piece, data, size);
  OS_CALL(close, descriptor);
  return has;
}

// The program may have written the file itself, and then the copy has it.
__attribute__((noinline)) static void read_again(const struct event_content *piece, void *data, size_t size) {
  char path[PATH_MAX];
  (void)snprintf(path, sizeof path, "%s/%.*s", process_output_folder(), (int)piece->copy.size,
                 piece->copy.data);
  if (file_has_piece(path, piece, data, size) ||
      file_has_piece(names_copy(piece->path, path), piece, data, size))
    return;
  os_message("cannot replay: %s %s. The trace has only its checksums, because it was past max_input; restore "
             "the file, or record again with a larger PARTRACE_OPTIONS=max_input=SIZE",
             path, OS_CALL(access, path, R_OK) ? "can no longer be read" : "has changed since the recording");
  os_exit(STATUS_BAD_TRACE);
}

static void restore(struct hook *hook, void *data, size_t size) {
  struct event_content piece;
  hook_detail(hook, EVENT_content, &piece);
  if (piece.path.size) {
    read_again(&piece, data, size);
  } else if (!has_piece(open_store(piece.store), &piece, data, size)) {
    os_message("cannot replay: %s/" TRACE_INPUT_FOLDER "/data-%" PRIu64 " is missing or damaged",
               process_trace_folder(), piece.store);
    os_exit(STATUS_BAD_TRACE);
  }
}

void content_transfer(struct hook *hook, void *data, size_t size, const struct origin *origin) {
  int saved_errno = errno;
  for (size_t done = 0; done < size; done += LARGEST_PIECE) {
    char *piece = (char *)data + done;
    size_t piece_size = smaller(size - done, LARGEST_PIECE);
    if (piece_size <= LARGEST_LOGGED)
      hook_data(hook, piece, piece_size);
    else if (hook_replaying())
      restore(hook, piece, piece_size);
    else if (origin)
      refer(hook, piece, piece_size, origin->number, origin->offset + done);
    else
      keep(hook, piece, piece_size);
  }
  errno = saved_errno;
}

// The program's descriptor may be for writing only, or for direct I/O.
static int open_for_reading(int number) {
  char link[48];
  (void)snprintf(link, sizeof link, "/proc/thread-self/fd/%d", number);
  return (int)OS_CALL(open, link, O_RDONLY | O_CLOEXEC);
}

static void log_range(struct hook *hook, int number, uint64_t offset, uint64_t size) {
  struct stat status = {0};
  OS_CALL(fstat, number, &status);
  bool is_kept = content_is_kept(&status);
  int reader = open_for_reading(number);
  char *buffer = os_map(LARGEST_PIECE);
  if (!buffer)
    writer_stop("there is no memory to keep what the program reads");
  for (uint64_t done = 0; buffer && done < size; done += LARGEST_PIECE) {
    size_t piece_size = smaller(size - done, LARGEST_PIECE);
    size_t count = read_at(reader < 0 ? number : reader, buffer, piece_size, offset + done);
    memset(buffer + count, 0, piece_size - count);
    content_transfer(hook, buffer, piece_size, is_kept ? NULL : &(struct origin){number, offset + done});
  }
  if (buffer)
    os_unmap(buffer, LARGEST_PIECE);
  OS_CALL(close, reader);
}

void content_transfer_mapping(struct hook *hook, int number, void *memory, uint64_t offset, uint64_t size) {
  if (hook_replaying())
    content_transfer(hook, memory, size, NULL);
  else
    log_range(hook, number, offset, size);
}

void content_transfer_file(struct hook *hook, int number, int copy, uint64_t offset, uint64_t size) {
  if (!hook_replaying()) {
    log_range(hook, number, offset, size);
    return;
  }
  char *buffer = os_map(LARGEST_PIECE);
  for (uint64_t done = 0; done < size; done += LARGEST_PIECE) {
    size_t piece_size = smaller(size - done, LARGEST_PIECE);
    content_transfer(hook, buffer, piece_size, NULL);
    copies_write(copy, buffer, piece_size, offset + done);
  }
  os_unmap(buffer, LARGEST_PIECE);
}
