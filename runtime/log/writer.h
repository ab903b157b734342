// Writes one process's log. A stream appends to its slot of the live file, which outlives any kill; a full
// or old slot becomes a compressed frame. After an error recording is off, and all of this does nothing.
#ifndef PARTRACE_LOG_WRITER_H
#define PARTRACE_LOG_WRITER_H

#include "runtime/log/codec.h"

// Zeroed at first. One thread uses it at a time.
struct writer {
  struct log_slot *slot;
  void *compressor;
  struct codec_state state;
  uint32_t sequence;
  uint32_t size;
  uint32_t event_count;
  uint64_t first_time;
};

// Returns 0, or minus the error number: -EEXIST if the folder already holds this rank.
int writer_create_log(const char *folder, uint32_t rank);

// Starts a stream in the lane's slot, which holds no events.
void writer_start_thread(struct writer *writer, uint32_t lane, uint32_t thread);
void writer_append(struct writer *writer, enum event_kind kind, uint64_t time, const void *fields);
void writer_flush(struct writer *writer);

// The process stream; any thread may call these.
void writer_append_process(enum event_kind kind, const void *fields);
void writer_flush_process(void);

// Marks the log as finished and removes the live file. Every thread's stream must be flushed and idle.
void writer_close_log(void);

// Turns recording off with one warning, and notes the reason in the log if there is room.
__attribute__((format(printf, 1, 2))) void writer_stop(const char *format, ...);

#endif
