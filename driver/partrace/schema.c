// partrace schema: prints the description of events that a trace carries.
#include "driver/partrace/command.h"
#include "driver/partrace/json.h"
#include "driver/partrace/text.h"
#include "viewer-export/trace/cursor.h"
#include "viewer-export/trace/outcome.h"

#include <stdio.h>

static gboolean as_json;

static const GOptionEntry options[] = {
    {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print a JSON array", NULL},
    G_OPTION_ENTRY_NULL,
};

static json_object *describe(struct bytes name, struct bytes description) {
  json_object *object = json_object_new_object();
  json_set(object, "name", json_sized_text(name));
  json_set(object, "description", json_sized_text(description));
  return object;
}

// Opening the trace has checked the description.
static json_object *read_kinds(const struct trace_process *process) {
  json_object *kinds = json_object_new_array();
  g_autoptr(GHashTable) fields_by_kind = g_hash_table_new(NULL, NULL);
  struct trace_cursor *cursor = trace_cursor_open(process, NULL);
  GError *error = NULL;
  for (const struct trace_event *event; (event = trace_cursor_next(cursor, &error));) {
    if (event->kind == EVENT_describe_event) {
      json_object *kind = describe(event->as.describe_event.name, event->as.describe_event.description);
      json_object *fields = json_object_new_array();
      json_set(kind, "fields", fields);
      json_object_array_add(kinds, kind);
      g_hash_table_insert(fields_by_kind, GSIZE_TO_POINTER(event->as.describe_event.kind), fields);
    }
    const struct event_describe_field *field = &event->as.describe_field;
    json_object *fields = event->kind == EVENT_describe_field && field->type < FIELD_TYPE_COUNT
                              ? g_hash_table_lookup(fields_by_kind, GSIZE_TO_POINTER(field->kind))
                              : NULL;
    if (fields) {
      json_object *entry = describe(field->name, field->description);
      json_set_text(entry, "type", field_type_name((enum field_type)field->type));
      json_object_array_add(fields, entry);
    }
  }
  command_check(error);
  trace_cursor_close(cursor);
  return kinds;
}

static char *printable(json_object *object, const char *key) {
  g_autoptr(GString) text = g_string_new(NULL);
  text_append_message(text, json_object_get_string(json_object_object_get(object, key)));
  return g_strdelimit(g_strdup(text->str), "\n", ' ');
}

static void print_kind(json_object *kind) {
  g_autofree char *name = printable(kind, "name");
  g_autofree char *description = printable(kind, "description");
  printf("%s: %s\n", name, description);
  json_object *fields = json_object_object_get(kind, "fields");
  for (size_t i = 0; i < json_object_array_length(fields); i++) {
    json_object *field = json_object_array_get_idx(fields, i);
    g_autofree char *field_name = printable(field, "name");
    g_autofree char *type = printable(field, "type");
    g_autofree char *meaning = printable(field, "description");
    printf("  %-16s %-8s %s\n", field_name, type, meaning);
  }
}

static int run(char **operands) {
  struct trace *trace = command_open_trace(operands[0]);
  json_object *kinds = read_kinds(outcome_first_process(trace));
  for (size_t i = 0; !as_json && i < json_object_array_length(kinds); i++)
    print_kind(json_object_array_get_idx(kinds, i));
  if (as_json)
    json_print(kinds);
  else
    json_object_put(kinds);
  trace_close(trace);
  return 0;
}

const struct command schema_command = {
    .name = "schema",
    .operands = "[TRACE]",
    .summary = "Print the description of events that a trace carries",
    .details = "It comes from the trace alone, so it also covers kinds that this release does not know.",
    .options = options,
    .max_operands = 1,
    .run = run,
};
