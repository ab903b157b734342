#include "driver/partrace/check_output.h"
#include "driver/partrace/json.h"

// In a message, square brackets would make a link.
static void set_message(json_object *parent, const char *key, const char *text) {
  g_autoptr(GString) escaped = g_string_new(text);
  g_string_replace(escaped, "[", "\\[", 0);
  g_string_replace(escaped, "]", "\\]", 0);
  json_set_text(json_set_object(parent, key), "text", escaped->str);
}

static char *address_of(const char *file) {
  g_autofree char *here = g_get_current_dir();
  g_autofree char *prefix = g_strconcat(here, "/", NULL);
  const char *path = file + (g_str_has_prefix(file, prefix) ? strlen(prefix) : 0);
  g_autofree char *escaped = g_uri_escape_string(path, "/", false);
  return g_strconcat(*path == '/' ? "file://" : "", escaped, NULL);
}

static void write_frame(json_object *location, const struct symbols_frame *frame) {
  if (frame->file && frame->line) {
    json_object *physical = json_set_object(location, "physicalLocation");
    g_autofree char *address = address_of(frame->file);
    json_set_text(json_set_object(physical, "artifactLocation"), "uri", address);
    json_object *region = json_set_object(physical, "region");
    json_set_number(region, "startLine", frame->line);
    if (frame->column)
      json_set_number(region, "startColumn", frame->column);
  }
  if (frame->function)
    json_set_text(json_push_object(json_set_array(location, "logicalLocations")), "name", frame->function);
}

static void write_locations(json_object *result, const struct finding *finding) {
  json_object *first = json_set_array(result, "locations");
  json_object *related = json_set_array(result, "relatedLocations");
  json_object *stacks = json_set_array(result, "stacks");
  for (guint i = 0; i < finding->locations->len; i++) {
    const struct finding_location *location = finding->locations->pdata[i];
    const struct symbols_frame *source = finding_source(location);
    if (!source)
      continue;
    json_object *object = json_push_object(json_object_array_length(first) ? related : first);
    json_set_number(object, "id", i);
    set_message(object, "message", location->label);
    write_frame(object, source);
    json_object *stack = json_push_object(stacks);
    set_message(stack, "message", location->label);
    json_set_number(json_set_object(stack, "properties"), "location", i);
    json_object *frames = json_set_array(stack, "frames");
    for (guint j = 0; j < location->frames->len; j++)
      write_frame(json_set_object(json_push_object(frames), "location"),
                  &g_array_index(location->frames, struct symbols_frame, j));
  }
}

static void write_result(json_object *result, const struct trace *trace, const struct finding *finding) {
  json_set_text(result, "ruleId", finding_descriptions[finding->kind].name);
  json_set_number(result, "ruleIndex", finding->kind);
  json_set_text(result, "level", finding_severity_name(finding->severity));
  g_autoptr(GString) message = g_string_new(finding->message);
  for (guint i = 0; i < finding->notes->len; i++)
    g_string_append_printf(message, "\n%s", (const char *)finding->notes->pdata[i]);
  set_message(result, "message", message->str);
  json_set_number(result, "occurrenceCount", finding->count);
  write_locations(result, finding);
  g_autofree char *command = check_replay_command(trace, finding);
  if (command)
    json_set_text(json_set_object(result, "properties"), "replay", command);
}

static void write_tool(json_object *driver) {
  json_set_text(driver, "name", "partrace");
  json_set_text(driver, "version", PCLANG_VERSION);
  json_object *rules = json_set_array(driver, "rules");
  for (enum finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++) {
    const struct finding_description *description = &finding_descriptions[kind];
    json_object *rule = json_push_object(rules);
    json_set_text(rule, "id", description->name);
    set_message(rule, "shortDescription", description->description);
    json_set_text(json_set_object(rule, "defaultConfiguration"), "level",
                  finding_severity_name(description->severity));
  }
}

static void write_invocation(json_object *invocation, const GArray *all_skipped) {
  json_set(invocation, "executionSuccessful", json_object_new_boolean(true));
  json_object *notifications = json_set_array(invocation, "toolExecutionNotifications");
  for (guint i = 0; i < all_skipped->len; i++) {
    const struct skipped_check *skipped = &g_array_index(all_skipped, struct skipped_check, i);
    const char *name = finding_descriptions[skipped->kind].name;
    json_object *notification = json_push_object(notifications);
    g_autofree char *text = g_strdup_printf("%s was skipped: %s", name, skipped->reason);
    json_set_text(notification, "level", "warning");
    set_message(notification, "message", text);
    json_set_text(json_set_object(notification, "associatedRule"), "id", name);
  }
}

json_object *check_to_sarif(const struct trace *trace, const struct findings *findings) {
  json_object *root = json_object_new_object();
  json_set_text(root, "$schema", "https://json.schemastore.org/sarif-2.1.0.json");
  json_set_text(root, "version", "2.1.0");
  json_object *run = json_push_object(json_set_array(root, "runs"));
  write_tool(json_set_object(json_set_object(run, "tool"), "driver"));
  write_invocation(json_push_object(json_set_array(run, "invocations")), findings->skipped);
  json_object *results = json_set_array(run, "results");
  for (guint i = 0; i < findings->list->len; i++)
    write_result(json_push_object(results), trace, findings->list->pdata[i]);
  return root;
}
