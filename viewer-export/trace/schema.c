#include "viewer-export/trace/schema.h"

#include <inttypes.h>

enum { SCHEMA_MAX_KINDS = 4096 };

static void free_kind(void *kind) {
  if (kind)
    g_free(((struct trace_kind *)kind)->fields);
  g_free(kind);
}

static struct trace_kind *add_kind(GPtrArray *kinds, guint number, const char *name) {
  struct trace_kind *kind = g_new0(struct trace_kind, 1);
  kind->name = name;
  if (number < EVENT_KIND_COUNT && g_str_equal(event_describe(number)->name, name))
    kind->known_as = number;
  while (kind->known_as < EVENT_KIND_COUNT && !g_str_equal(event_describe(kind->known_as)->name, name))
    kind->known_as++;
  if (number >= kinds->len)
    g_ptr_array_set_size(kinds, (int)number + 1);
  g_ptr_array_index(kinds, number) = kind;
  return kind;
}

static void add_field(struct trace_kind *kind, const char *name, enum field_type type) {
  struct trace_field field = {name, type, -1};
  const struct event_description *known = event_describe(kind->known_as);
  for (size_t i = 0; known && i < known->field_count; i++)
    if (known->fields[i].type == type && g_str_equal(known->fields[i].name, name))
      field.offset = (int)known->fields[i].offset;
  kind->fields = g_renew(struct trace_field, kind->fields, kind->field_count + 1);
  kind->fields[kind->field_count++] = field;
}

GPtrArray *schema_new(void) {
  GPtrArray *kinds = g_ptr_array_new_with_free_func(free_kind);
  for (enum event_kind number = EVENT_describe_event; number <= EVENT_describe_field; number++) {
    const struct event_description *known = event_describe(number);
    struct trace_kind *kind = add_kind(kinds, number, known->name);
    for (size_t i = 0; i < known->field_count; i++)
      add_field(kind, known->fields[i].name, known->fields[i].type);
  }
  return kinds;
}

static bool refuse(const struct trace_event *event, uint64_t kind, const char *flaw, GError **error) {
  g_set_error(error, TRACE_ERROR, TRACE_ERROR_CORRUPT, "%s is corrupt: event kind %" PRIu64 " %s",
              event->process->log->log_path, kind, flaw);
  return false;
}

static bool learn_kind(const struct trace_event *event, GError **error) {
  const struct event_describe_event *described = &event->as.describe_event;
  GPtrArray *kinds = event->process->log->kinds;
  if (described->kind <= EVENT_describe_field)
    return true;
  if (described->kind >= SCHEMA_MAX_KINDS)
    return refuse(event, described->kind, "is out of range", error);
  if (schema_find(kinds, described->kind))
    return refuse(event, described->kind, "is described twice", error);
  add_kind(kinds, (guint)described->kind, store_text(event->process->trace, described->name));
  return true;
}

static bool learn_field(const struct trace_event *event, GError **error) {
  const struct event_describe_field *field = &event->as.describe_field;
  if (field->kind <= EVENT_describe_field)
    return true;
  struct trace_kind *kind = schema_find(event->process->log->kinds, field->kind);
  if (!kind)
    return refuse(event, field->kind, "has a field but no name", error);
  if (kind->field_count == TRACE_MAX_FIELDS)
    return refuse(event, field->kind, "has too many fields", error);
  if (field->type >= FIELD_TYPE_COUNT) {
    g_set_error(error, TRACE_ERROR, TRACE_ERROR_TOO_NEW,
                "%s is too new: its %s events have a field of the unknown type %" PRIu64,
                event->process->log->log_path, kind->name, field->type);
    return false;
  }
  for (size_t i = 0; i < kind->field_count; i++)
    if (kind->fields[i].type == field->type && (field->type == FIELD_LIST || field->type == FIELD_EDGES))
      return refuse(event, field->kind, "has two lists of one type", error);
  add_field(kind, store_text(event->process->trace, field->name), (enum field_type)field->type);
  return true;
}

bool schema_learn(const struct trace_event *event, GError **error) {
  return event->kind == EVENT_describe_event ? learn_kind(event, error) : learn_field(event, error);
}

static bool is_native(const struct trace_kind *kind) {
  const struct event_description *known = kind ? event_describe(kind->known_as) : NULL;
  if (!known || known->field_count != kind->field_count)
    return false;
  for (size_t i = 0; i < kind->field_count; i++)
    if (kind->fields[i].offset != (int)known->fields[i].offset)
      return false;
  return true;
}

// Stored as a text, so that processes with one description share it, and it stays in the cache.
const uint8_t *schema_list_native(const struct trace_process *process) {
  _Static_assert(EVENT_KIND_COUNT < UINT8_MAX, "a kind fits in a byte");
  uint8_t list[NATIVE_KINDS];
  for (size_t i = 0; i < NATIVE_KINDS; i++) {
    const struct trace_kind *kind = schema_find(process->log->kinds, i);
    list[i] = (is_native(kind) ? kind->known_as : EVENT_KIND_COUNT) + 1;
  }
  return (const uint8_t *)store_text(process->trace, (struct bytes){(const char *)list, sizeof list});
}

void schema_add_names(const struct trace_process *process, GPtrArray *names) {
  for (guint i = 0; i < process->log->kinds->len; i++) {
    const struct trace_kind *kind = schema_find(process->log->kinds, i);
    if (kind)
      g_ptr_array_add(names, (gpointer)kind->name);
  }
}
