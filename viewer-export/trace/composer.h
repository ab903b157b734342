// Writes a trace that no program recorded: an imported or a generated one. The result reads like a recording.
#ifndef PARTRACE_TRACE_COMPOSER_H
#define PARTRACE_TRACE_COMPOSER_H

#include "viewer-export/trace/cursor.h"

enum { COMPOSER_PROCESS = -1 }; // in place of a thread: the process stream

struct composer;

// Makes an empty folder, which must exist, a trace.
bool composer_start_job(const char *folder, GError **error);

// Starts the log of `process->rank` with the description and that event. `wall_time` says what `time` is on
// the job's axis; let it be `time` plus one constant for all ranks. The first failure sets `*error`, also
// later. A composer keeps no file open, and up to 128 KiB for each thread that has not been ended.
struct composer *composer_open(const char *folder, const struct event_process *process, uint64_t time,
                               GError **error);
// Ends all threads and marks the log as whole. Returns whether all of it was written.
bool composer_close(struct composer *composer);

// These give the number for a SITE, CALL or label field, and define it at first use. A site's `kind` is an
// enum partrace_site_kind.
uint64_t composer_site(struct composer *composer, const char *file, uint32_t line, const char *function,
                       uint32_t kind);
uint64_t composer_call(struct composer *composer, const char *name, enum call_role role);
uint64_t composer_label(struct composer *composer, const char *name, const char *category, const char *unit);

// `fields` is the kind's struct. A thread begins with thread_start. A time before the stream's last one is
// raised to it. Texts and lists must be within LOG_MAX_BYTES and LOG_MAX_LIST.
void composer_add(struct composer *composer, int64_t thread, uint64_t time, enum event_kind kind,
                  const void *fields);
#define COMPOSE(composer, thread, time, name, ...)                                                           \
  composer_add(composer, thread, time, EVENT_##name, &(struct event_##name){__VA_ARGS__})
// Writes out what the thread has so far, and frees its buffer. It may go on later.
void composer_flush(struct composer *composer, int64_t thread);

// For writing a recorded log again: the caller adds every event, the description included, with the numbers
// and fields of the recording's kinds. Breaking off is closing without the mark of a whole log.
struct composer *composer_open_bare(const char *folder, uint32_t rank, GError **error);
void composer_add_described(struct composer *composer, int64_t thread, uint64_t time, uint64_t number,
                            const struct trace_kind *kind, const union trace_value *values);
bool composer_break_off(struct composer *composer);

// A text for a field, cut to LOG_MAX_BYTES.
struct bytes composer_text(const char *text);

#endif
