// Reads the streams of the process that is being replayed. Cursors are independent, so one can look ahead.
#ifndef PARTRACE_LOG_CURSOR_H
#define PARTRACE_LOG_CURSOR_H

#include "runtime/log/events.h"

#include <stdbool.h>

struct cursor;

// Indexes the log and its live file. Returns false if the log cannot be read.
bool cursor_load_log(const char *folder, uint32_t rank);
// Whether the files hold every event that the process completed.
bool cursor_log_is_whole(void);
// One more than the highest stream number; some streams may be empty.
uint32_t cursor_stream_count(void);
bool cursor_stream_has_events(uint32_t stream);

// A cursor takes about 400 KiB.
struct cursor *cursor_open(uint32_t stream);
// Null at the stream's end. The event lasts until the next call.
const struct event *cursor_next(struct cursor *cursor);
bool cursor_is_at_end(const struct cursor *cursor);
void cursor_close(struct cursor *cursor);

#endif
