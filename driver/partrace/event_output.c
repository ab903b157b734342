#include "driver/partrace/event_output.h"

#include "driver/partrace/text.h"
#include "viewer-export/trace/hex.h"

#include <inttypes.h>

enum { SHOWN_BYTES = 16, NANOSECONDS_PER_SECOND = 1000000000 };

static char *event_name(const struct trace_event *event) {
  if (!event->thread)
    return g_strdup_printf("%u.process:%" PRIu64, event->process->rank, event->index);
  return g_strdup_printf("%u.%u:%" PRIu64, event->process->rank, event->thread->number, event->index);
}

static void append_bytes(GString *out, struct bytes bytes) {
  g_autofree char *start = hex_encode(bytes.data, MIN(bytes.size, SHOWN_BYTES));
  g_string_append(out, start);
  if (bytes.size > SHOWN_BYTES)
    g_string_append_printf(out, "...(%zu)", bytes.size);
}

static void append_edges(GString *out, const struct trace_process *process, struct edges edges) {
  for (size_t i = 0; i < edges.count; i++) {
    struct edge edge = edges.items[i];
    const struct trace_thread *thread = trace_find_edge_thread(process, edge);
    g_string_append_printf(out, "%s%s%u@%" PRIu64, i ? "," : "", thread ? "T" : "lane",
                           thread ? thread->number : edge.lane, edge.position);
  }
}

static void append_value(GString *out, const struct trace_process *process, enum field_type type,
                         const union trace_value *value) {
  switch (type) {
  case FIELD_INT:
    g_string_append_printf(out, "%" PRId64, value->integer);
    break;
  case FIELD_TEXT:
    g_string_append_c(out, '"');
    text_append(out, value->bytes.data, (gssize)value->bytes.size);
    g_string_append_c(out, '"');
    break;
  case FIELD_BYTES:
    append_bytes(out, value->bytes);
    break;
  case FIELD_LIST:
    for (size_t i = 0; i < value->list.count; i++)
      g_string_append_printf(out, "%s%" PRId64, i ? "," : "", value->list.items[i]);
    break;
  case FIELD_SITE:
    if (value->number) {
      g_string_append_c(out, '(');
      text_append_site(out, trace_find_site(process, value->number));
      g_string_append_c(out, ')');
    }
    break;
  case FIELD_CALL:
    text_append(out, trace_find_call(process, value->number)->name, -1);
    break;
  case FIELD_ADDRESS:
    if (value->number)
      g_string_append_printf(out, "0x%" PRIx64, value->number);
    break;
  case FIELD_EDGES:
    append_edges(out, process, value->edges);
    break;
  default:
    g_string_append_printf(out, "%" PRIu64, value->number);
  }
}

static void append_fields(GString *out, const struct trace_event *event, bool sites) {
  for (size_t i = 0; i < event->description->field_count; i++) {
    const struct trace_field *field = &event->description->fields[i];
    if ((field->type == FIELD_SITE) != sites)
      continue;
    gsize field_start = out->len;
    text_append(g_string_append_c(out, ' '), field->name, -1);
    gsize value_start = g_string_append_c(out, '=')->len;
    append_value(out, event->process, field->type, &event->values[i]);
    if (out->len == value_start)
      g_string_truncate(out, field_start);
  }
}

// Null unless the event refers to a label.
static const char *label_name(const struct trace_event *event) {
  for (size_t i = 0; event->kind != EVENT_label && i < event->description->field_count; i++) {
    const struct trace_field *field = &event->description->fields[i];
    if (field->type == FIELD_UINT && g_str_equal(field->name, "label"))
      return trace_find_label(event->process, event->values[i].number)->name;
  }
  return NULL;
}

void event_output_text(GString *out, const struct trace_event *event) {
  g_autofree char *name = event_name(event);
  g_string_append_printf(out, "%" PRIu64 ".%09" PRIu64 " %-10s ", event->time / NANOSECONDS_PER_SECOND,
                         event->time % NANOSECONDS_PER_SECOND, name);
  text_append(out, event->description->name, -1);
  const char *label = label_name(event);
  if (label) {
    text_append(g_string_append(out, " name=\""), label, -1);
    g_string_append_c(out, '"');
  }
  append_fields(out, event, false);
  append_fields(out, event, true);
}

static json_object *list_json(struct list list) {
  json_object *array = json_object_new_array();
  for (size_t i = 0; i < list.count; i++)
    json_object_array_add(array, json_object_new_int64(list.items[i]));
  return array;
}

static json_object *edges_json(const struct trace_process *process, struct edges edges) {
  json_object *array = json_object_new_array();
  for (size_t i = 0; i < edges.count; i++) {
    const struct trace_thread *thread = trace_find_edge_thread(process, edges.items[i]);
    json_object *edge = json_object_new_object();
    json_set(edge, "thread", thread ? json_object_new_uint64(thread->number) : NULL);
    json_set_number(edge, "lane", edges.items[i].lane);
    json_set_number(edge, "position", edges.items[i].position);
    json_object_array_add(array, edge);
  }
  return array;
}

static json_object *value_json(const struct trace_process *process, enum field_type type,
                               const union trace_value *value) {
  switch (type) {
  case FIELD_INT:
    return json_object_new_int64(value->integer);
  case FIELD_TEXT:
    return json_sized_text(value->bytes);
  case FIELD_BYTES: {
    g_autofree char *hex = hex_encode(value->bytes.data, value->bytes.size);
    return json_text(hex);
  }
  case FIELD_LIST:
    return list_json(value->list);
  case FIELD_SITE:
    return json_site(trace_find_site(process, value->number));
  case FIELD_CALL:
    return json_text(trace_find_call(process, value->number)->name);
  case FIELD_ADDRESS:
    return json_address(value->number);
  case FIELD_EDGES:
    return edges_json(process, value->edges);
  default:
    return json_object_new_uint64(value->number);
  }
}

json_object *event_output_json(const struct trace_event *event) {
  json_object *object = json_object_new_object();
  g_autofree char *name = event_name(event);
  json_set_text(object, "event", name);
  json_set_number(object, "rank", event->process->rank);
  json_set(object, "thread", event->thread ? json_object_new_uint64(event->thread->number) : NULL);
  json_set_number(object, "index", event->index);
  json_set_number(object, "time_ns", event->time);
  json_set_text(object, "kind", event->description->name);

  json_object *fields = json_object_new_object();
  const char *label = label_name(event);
  if (label)
    json_set_text(fields, "name", label);
  for (size_t i = 0; i < event->description->field_count; i++) {
    const struct trace_field *field = &event->description->fields[i];
    json_set(fields, field->name, value_json(event->process, field->type, &event->values[i]));
  }
  json_set(object, "fields", fields);
  return object;
}
