// The events of a thread that only describe the run. They have no position, and a replay does not repeat
// them.
#ifndef PARTRACE_LOG_SKIPPED_H
#define PARTRACE_LOG_SKIPPED_H

#include "runtime/log/events.h"

#include <stdbool.h>

static inline bool event_is_entry(enum event_kind kind) {
  return kind == EVENT_enter || kind == EVENT_estimated_enter;
}

// `fields` are those of an entry.
static inline uint64_t event_entered_function(enum event_kind kind, const union event_fields *fields) {
  return kind == EVENT_enter ? fields->enter.function : fields->estimated_enter.function;
}

static inline bool event_is_skipped_in_replay(enum event_kind kind) {
  return event_is_entry(kind) || kind == EVENT_leave || kind == EVENT_polls || kind == EVENT_retimed ||
         kind == EVENT_flush || kind == EVENT_new_lock;
}

#endif
