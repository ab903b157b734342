// Types derived from events.def: a kind and a struct for each event, and the table that describes them.
#ifndef PARTRACE_LOG_EVENTS_H
#define PARTRACE_LOG_EVENTS_H

#include <stddef.h>
#include <stdint.h>

// The values are part of the format.
enum field_type {
  FIELD_UINT = 0,
  FIELD_INT = 1,
  FIELD_TEXT = 2,
  FIELD_BYTES = 3,
  FIELD_LIST = 4,
  FIELD_SITE = 5,
  FIELD_CALL = 6,
  FIELD_TICK = 7,
  FIELD_ADDRESS = 8,
  FIELD_EDGES = 9,
  FIELD_TYPE_COUNT
};

// Not NUL-terminated.
struct bytes {
  const char *data;
  size_t size;
};

struct list {
  const int64_t *items;
  size_t count;
};

// "This happens after `lane` has reached `position`." A lane is a sequence of threads, one at a time.
struct edge {
  uint32_t lane;
  uint64_t position;
};

struct edges {
  const struct edge *items;
  size_t count;
};

enum process_ending { ENDING_EXIT, ENDING_FAULT, ENDING_SIGNAL, ENDING_MPI_ABORT, ENDING_EXEC };

enum signal_delivery { DELIVERY_AT_TICK, DELIVERY_IN_CALL, DELIVERY_FOR_FAULT };

// Results that no wrapped call gives: a poll found nothing; a jump or a cancellation left the call.
enum { RESULT_POLL_MISSED = -4096, RESULT_ABANDONED = -4097 };

typedef uint64_t field_UINT, field_SITE, field_CALL, field_TICK, field_ADDRESS;
typedef int64_t field_INT;
typedef struct bytes field_TEXT, field_BYTES;
typedef struct list field_LIST;
typedef struct edges field_EDGES;

enum event_kind {
#define EVENT(name, description, fields) EVENT_##name,
#include "runtime/log/events.def"
#undef EVENT
  EVENT_KIND_COUNT
};

// The last member keeps a struct without fields legal.
#define FIELD(type, name, description) field_##type name;
#define EVENT(name, description, fields)                                                                     \
  struct event_##name {                                                                                      \
    fields char no_more_fields;                                                                              \
  };
#include "runtime/log/events.def"
#undef EVENT
#undef FIELD

union event_fields {
#define EVENT(name, description, fields) struct event_##name name;
#include "runtime/log/events.def"
#undef EVENT
};

struct event {
  enum event_kind kind;
  uint64_t time; // nanoseconds of the host's CLOCK_MONOTONIC
  union event_fields as;
};

// Stands for EVENT inside a switch over kinds. It runs each FIELD, with `typed` for the struct at `fields`.
#define EVENT_CASE(name, description, statements)                                                            \
  case EVENT_##name: {                                                                                       \
    const struct event_##name *typed __attribute__((unused)) = fields;                                       \
    statements break;                                                                                        \
  }

struct field_description {
  const char *name;
  const char *description;
  enum field_type type;
  size_t offset; // in `union event_fields`
};

struct event_description {
  const char *name;
  const char *description;
  const struct field_description *fields;
  size_t field_count;
};

const struct event_description *event_describe(enum event_kind kind);
const char *field_type_name(enum field_type type);

#endif
