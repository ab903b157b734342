// Writes one process's log. A stream appends to its slot of the live file, which outlives any kill; a full
// or old slot becomes a compressed frame. After an error recording is off, and all of this does nothing.
#ifndef PARTRACE_LOG_WRITER_H
#define PARTRACE_LOG_WRITER_H

#include "runtime/log/encoder.h"
#include "runtime/os/system.h"

enum {
  WRITER_FRAME_AGE = SECOND,
  WRITER_REASON_SIZE = 512,
  // Slots are flushed this early, so that the reason for stopping always fits.
  WRITER_CAPACITY = sizeof((struct log_slot *)0)->events - (size_t)2 * WRITER_REASON_SIZE,
};

// Zeroed at first. One thread uses it at a time.
struct writer {
  struct log_slot *slot;
  void *compressor;
  struct codec_state state;
  uint32_t sequence;
  uint32_t size;
  uint32_t event_count;
  uint32_t summary_count;
  uint64_t first_time;
  bool is_in_tail;
};

// Returns 0, or minus the error number: -EEXIST if the folder already holds this rank.
int writer_create_log(const char *folder, uint32_t rank);
// In a forked child, before it creates its own.
void writer_forget_log(void);

// Starts a stream in the lane's slot, which holds no events.
void writer_start_thread(struct writer *writer, uint32_t lane, uint32_t thread);
// Before each append. Returns true if the event will begin a frame of the tail, which needs a summary first.
bool writer_make_room(struct writer *writer, enum event_kind kind, uint64_t time, const void *fields);
void writer_add_to_summary(struct writer *writer, enum event_kind kind, uint64_t time, const void *fields);
void writer_append(struct writer *writer, enum event_kind kind, uint64_t time, const void *fields);
void writer_flush(struct writer *writer);

static inline void writer_commit(struct writer *writer) {
  __atomic_store_n(&writer->slot->committed, (uint64_t)writer->sequence << 32 | writer->size,
                   __ATOMIC_RELEASE);
}

// Appends unless a frame must begin or end, or the time is out of order. For a constant kind without texts
// it calls nothing.
ENCODER bool writer_try_append(struct writer *writer, enum event_kind kind, uint64_t time,
                               const void *fields) {
  if (!writer->event_count || time < writer->state.time || time - writer->first_time > WRITER_FRAME_AGE ||
      writer->size + encoder_size_bound(kind, fields) > WRITER_CAPACITY)
    return false;
  uint8_t *events = writer->slot->events;
  writer->size =
      (uint32_t)(encoder_put_event(&writer->state, events + writer->size, kind, time, fields) - events);
  writer->event_count++;
  writer_commit(writer);
  return true;
}

// The process stream; any thread may call these.
void writer_append_process(enum event_kind kind, const void *fields);
void writer_flush_process(void);

// Marks the log as finished and removes the live file. Every thread's stream must be flushed and idle.
void writer_close_log(void);

// Turns recording off with one warning, and notes the reason in the log if there is room.
__attribute__((format(printf, 1, 2))) void writer_stop(const char *format, ...);

#endif
