#include "runtime/log/writer.h"

#include "runtime/log/frames.h"
#include "runtime/os/lock.h"
#include "runtime/os/mode.h"
#include "runtime/process/options.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>

#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

// A slot that fills within HURRIED_TIME gets entropy coding alone: searching it for matches would slow its
// thread.
enum { COMPRESSION_LEVEL = 1, HURRIED_TIME = 10 * MILLISECOND };

struct compressor {
  ZSTD_CCtx *context;
  struct log_frame frame;
  uint8_t packed[ZSTD_COMPRESSBOUND(LOG_SLOT_SIZE)];
  _Alignas(64) uint8_t workspace[];
};

static char live_path[PATH_MAX];
static _Atomic bool limit_is_noted;
static struct lock process_lock; // taken before the file's
static struct writer process_writer;
static char stop_reason[WRITER_REASON_SIZE];
static _Atomic bool stop_is_unlogged;

static void encode(struct writer *writer, enum event_kind kind, uint64_t time, const void *fields) {
  if (time < writer->state.time)
    time = writer->state.time;
  if (writer->event_count++ == 0)
    writer->first_time = time;
  uint8_t *events = writer->slot->events;
  writer->size = (uint32_t)(codec_encode(&writer->state, events + writer->size, kind, time, fields) - events);
  writer_commit(writer);
}

// Whoever holds the lock when recording stops logs the reason.
static void unlock_process_stream(void) {
  do {
    if (atomic_exchange(&stop_is_unlogged, false) && process_writer.slot) {
      struct event_recording_stopped event = {.reason = {stop_reason, strlen(stop_reason)}};
      encode(&process_writer, EVENT_recording_stopped, os_now(), &event);
    }
    lock_release(&process_lock);
  } while (stop_is_unlogged && lock_try(&process_lock));
}

void writer_stop(const char *format, ...) {
  if (!mode_turn_off())
    return;
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(stop_reason, sizeof stop_reason, format, arguments);
  va_end(arguments);
  os_message("warning: recording stops here, and the program runs on: %s", stop_reason);
  stop_is_unlogged = true;
  if (lock_try(&process_lock))
    unlock_process_stream();
}

static bool append_frame(struct log_frame *frame) {
  if (mode_get() != MODE_RECORD)
    return false;
  const char *path = NULL;
  int error = frames_append(frame, &path);
  if (error)
    writer_stop("cannot write %s: %s", path, os_error_text(error));
  return !error;
}

static struct compressor *make_compressor(void) {
  size_t size = ZSTD_estimateCCtxSize_usingCParams(ZSTD_getCParams(COMPRESSION_LEVEL, LOG_SLOT_SIZE, 0)) * 2;
  struct compressor *compressor = os_map(sizeof *compressor + size);
  if (!compressor)
    return NULL;
  compressor->context = ZSTD_initStaticCCtx(compressor->workspace, size);
  ZSTD_CCtx_setParameter(compressor->context, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
  ZSTD_CCtx_setParameter(compressor->context, ZSTD_c_checksumFlag, 1);
  ZSTD_CCtx_setParameter(compressor->context, ZSTD_c_literalCompressionMode, ZSTD_ps_enable);
  return compressor;
}

static void flush(struct writer *writer) {
  if (!writer->event_count || mode_get() != MODE_RECORD)
    return;
  if (!writer->compressor)
    writer->compressor = make_compressor();
  struct compressor *compressor = writer->compressor;
  if (!compressor) {
    writer_stop("no memory for compressing the log");
    return;
  }
  bool is_hurried =
      writer->size > WRITER_CAPACITY / 2 && writer->state.time - writer->first_time < HURRIED_TIME;
  ZSTD_CCtx_setParameter(compressor->context, ZSTD_c_targetLength, is_hurried ? ZSTD_TARGETLENGTH_MAX : 0);
  size_t packed_size = ZSTD_compress2(compressor->context, compressor->packed, sizeof compressor->packed,
                                      writer->slot->events, writer->size);
  if (ZSTD_isError(packed_size)) {
    writer_stop("cannot compress the log: %s", ZSTD_getErrorName(packed_size));
    return;
  }
  compressor->frame = (struct log_frame){.stream = writer->slot->stream,
                                         .sequence = writer->sequence,
                                         .event_count = writer->event_count,
                                         .raw_size = writer->size,
                                         .packed_size = (uint32_t)packed_size,
                                         .first_time = writer->first_time,
                                         .last_time = writer->state.time,
                                         .summary_count = writer->summary_count};
  if (!append_frame(&compressor->frame))
    return;
  *writer = (struct writer){writer->slot, compressor, .sequence = writer->sequence + 1,
                            .is_in_tail = writer->is_in_tail};
  writer_commit(writer);
}

void writer_flush_process(void) {
  lock_acquire(&process_lock);
  flush(&process_writer);
  unlock_process_stream();
}

// Definitions go first, so that a log which is cut anywhere still explains its events.
void writer_flush(struct writer *writer) {
  writer_flush_process();
  flush(writer);
}

static bool is_full(const struct writer *writer, enum event_kind kind, const void *fields) {
  return writer->size + codec_size_bound(kind, fields) > WRITER_CAPACITY;
}

// Before the first frame of the tail, so that a log never lacks events without saying so.
static void note_limit(void) {
  static struct lock lock;
  lock_acquire(&lock);
  if (!limit_is_noted) {
    os_message(
        "warning: the log has reached max_size, so a replay will end here; the latest events are still kept");
    writer_append_process(EVENT_size_limit, &(struct event_size_limit){0});
  }
  limit_is_noted = true;
  lock_release(&lock);
}

static void move_to_tail(struct writer *writer, uint64_t time) {
  note_limit();
  if (writer->sequence || writer->event_count) {
    writer_append(writer, EVENT_to_tail, time, &(struct event_to_tail){0});
    writer_flush(writer);
  }
  writer->is_in_tail = true;
}

bool writer_make_room(struct writer *writer, enum event_kind kind, uint64_t time, const void *fields) {
  if (writer->event_count && (is_full(writer, kind, fields) || time > writer->first_time + WRITER_FRAME_AGE))
    writer_flush(writer);
  if (frames_log_is_full() && !writer->is_in_tail)
    move_to_tail(writer, time);
  return writer->is_in_tail && !writer->event_count && mode_get() == MODE_RECORD;
}

void writer_append(struct writer *writer, enum event_kind kind, uint64_t time, const void *fields) {
  if (mode_get() == MODE_RECORD)
    encode(writer, kind, time, fields);
}

void writer_add_to_summary(struct writer *writer, enum event_kind kind, uint64_t time, const void *fields) {
  writer->slot->summary_count = ++writer->summary_count;
  encode(writer, kind, time, fields);
}

void writer_append_process(enum event_kind kind, const void *fields) {
  if (mode_get() != MODE_RECORD)
    return;
  lock_acquire(&process_lock);
  if (is_full(&process_writer, kind, fields))
    flush(&process_writer);
  if (mode_get() == MODE_RECORD)
    encode(&process_writer, kind, os_now(), fields);
  unlock_process_stream();
}

// A store to a hole in a file raises SIGBUS when the disk is full, so the blocks are claimed first.
static int reserve_slot(int descriptor, uint64_t offset) {
  if (!os_file_may_reach(offset + LOG_SLOT_SIZE))
    return -EFBIG;
  int error = 0;
  do
    error = (int)OS_CALL(fallocate, descriptor, 0, offset, LOG_SLOT_SIZE);
  while (error == -EINTR);
  static char zeros[LOG_SLOT_SIZE];
  return error == -EOPNOTSUPP ? os_write_at(descriptor, zeros, sizeof zeros, offset) : error;
}

static int map_slot(struct writer *writer, uint32_t index) {
  int descriptor = os_open(live_path, O_RDWR | O_CREAT);
  if (descriptor < 0)
    return descriptor;
  // The first mapping keeps the lock for as long as the process lives.
  if (index == 0)
    OS_CALL(flock, descriptor, LOCK_EX);
  uint64_t offset = (uint64_t)index * LOG_SLOT_SIZE;
  int error = reserve_slot(descriptor, offset);
  if (!error)
    writer->slot = os_map_file(descriptor, offset, LOG_SLOT_SIZE, true);
  OS_CALL(close, descriptor);
  if (!writer->slot)
    return error ? error : -ENOMEM;
  OS_CALL(madvise, writer->slot, LOG_SLOT_SIZE, MADV_DONTFORK);
  OS_CALL(madvise, writer->slot, LOG_SLOT_SIZE, MADV_RANDOM);
  return 0;
}

void writer_start_thread(struct writer *writer, uint32_t lane, uint32_t thread) {
  int error = writer->slot ? 0 : map_slot(writer, lane + 1);
  if (error)
    writer_stop("cannot write %s: %s", live_path, os_error_text(error));
  if (error || mode_get() != MODE_RECORD)
    return;
  writer->slot->stream = thread + 1;
  writer->slot->summary_count = 0;
  writer->sequence = 0;
  writer->is_in_tail = false;
  writer_commit(writer);
}

int writer_create_log(const char *folder, uint32_t rank) {
  (void)snprintf(live_path, sizeof live_path, "%s/" TRACE_LIVE_FILE, folder, rank);
  int error = frames_create_log(folder, rank, options_size(options.max_size));
  return error ? error : map_slot(&process_writer, 0);
}

void writer_forget_log(void) {
  frames_forget_log();
  process_writer = (struct writer){0};
  limit_is_noted = false;
}

void writer_close_log(void) {
  writer_flush_process();
  uint64_t now = os_now();
  struct log_frame closing = {.stream = LOG_CLOSING_STREAM, .first_time = now, .last_time = now};
  if (append_frame(&closing))
    OS_CALL(unlink, live_path);
}
