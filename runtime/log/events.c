#include "runtime/log/events.h"

// One function for each kind, so that FIELD can name the enclosing struct through a local typedef.
#define FIELD(type, name, description) {#name, description, FIELD_##type, offsetof(fields_type, name)},
#define EVENT(name, description, fields)                                                                     \
  static const struct event_description *describe_##name(void) {                                             \
    typedef struct event_##name fields_type __attribute__((unused));                                         \
    static const struct field_description list[] = {fields{0}};                                              \
    static const struct event_description event = {#name, description, list,                                 \
                                                   sizeof list / sizeof list[0] - 1};                        \
    return &event;                                                                                           \
  }
#include "runtime/log/events.def"
#undef EVENT

const struct event_description *event_describe(enum event_kind kind) {
  switch (kind) {
#define EVENT(name, description, fields)                                                                     \
  case EVENT_##name:                                                                                         \
    return describe_##name();
#include "runtime/log/events.def"
#undef EVENT
  default:
    return NULL;
  }
}

const char *field_type_name(enum field_type type) {
  static const char *const names[FIELD_TYPE_COUNT] = {"UINT", "INT",  "TEXT", "BYTES",   "LIST",
                                                      "SITE", "CALL", "TICK", "ADDRESS", "EDGES"};
  return names[type];
}
