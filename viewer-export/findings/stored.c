#include "viewer-export/findings/stored.h"

#include "viewer-export/findings/json_tree.h"
#include "viewer-export/trace/outcome.h"

#include <sys/stat.h>

static void write_frame(json_object *object, const struct symbols_frame *frame) {
  json_set_text(object, "file", frame->file);
  json_set_number(object, "line", frame->line);
  json_set_number(object, "column", frame->column);
  json_set_text(object, "function", frame->function);
}

static void write_location(json_object *object, const struct finding_location *location) {
  const struct symbols_frame *source = finding_source(location);
  write_frame(object, source ? source : &(struct symbols_frame){.file = ""});
  g_autofree char *event = finding_event_name(location);
  json_set_text(object, "event", event);
  if (event) {
    json_set_number(object, "rank", location->event.thread->process->rank);
    json_set_number(object, "thread", location->event.thread->number);
    json_set_number(object, "index", location->event.index);
    json_set_number(object, "time", location->event.time);
  }
  json_set_text(object, "label", location->label);
  if (location->stop)
    json_set_text(object, "stop", location->stop);
  json_object_object_add(object, "context", json_object_new_boolean(location->is_context));
  json_object *stack = json_set_array(object, "stack");
  for (guint i = 0; i < location->frames->len; i++)
    write_frame(json_push_object(stack), &g_array_index(location->frames, struct symbols_frame, i));
}

static void write_finding(json_object *object, const struct finding *finding) {
  json_set_text(object, "kind", finding_descriptions[finding->kind].name);
  json_set_text(object, "severity", finding_severity_name(finding->severity));
  json_set_text(object, "message", finding->message);
  json_set_text(object, "subject", finding->subject);
  json_set_number(object, "count", finding->count);
  json_object *locations = json_set_array(object, "locations");
  for (guint i = 0; i < finding->locations->len; i++)
    write_location(json_push_object(locations), finding->locations->pdata[i]);
  json_object *notes = json_set_array(object, "notes");
  for (guint i = 0; i < finding->notes->len; i++)
    json_object_array_add(notes, json_text(finding->notes->pdata[i]));
}

json_object *findings_to_json(const struct findings *findings) {
  json_object *root = json_object_new_object();
  json_object *list = json_set_array(root, "findings");
  for (guint i = 0; i < findings->list->len; i++)
    write_finding(json_push_object(list), findings->list->pdata[i]);
  json_object *all_skipped = json_set_array(root, "skipped");
  uint32_t complete = findings->checked;
  for (guint i = 0; i < findings->skipped->len; i++) {
    const struct skipped_check *skipped = &g_array_index(findings->skipped, struct skipped_check, i);
    json_object *object = json_push_object(all_skipped);
    json_set_text(object, "check", finding_descriptions[skipped->kind].name);
    json_set_text(object, "reason", skipped->reason);
    complete &= ~(UINT32_C(1) << skipped->kind);
  }
  json_object *checked = json_set_array(root, "checked");
  for (enum finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++)
    if (complete >> kind & 1)
      json_object_array_add(checked, json_text(finding_descriptions[kind].name));
  json_set_number(root, "suppressed", findings->suppressed);
  return root;
}

bool findings_store(const struct findings *findings, const struct trace *trace, GError **error) {
  g_autofree char *path = g_build_filename(trace->folder, FINDINGS_FILE, NULL);
  json_object *root = findings_to_json(findings);
  if (outcome_is_running(trace))
    json_object_object_add(root, "running", json_object_new_boolean(true));
  bool is_stored =
      g_file_set_contents_full(path, json_object_to_json_string_ext(root, JSON_C_TO_STRING_PLAIN), -1,
                               G_FILE_SET_CONTENTS_CONSISTENT, S_IRUSR | S_IWUSR, error);
  json_object_put(root);
  return is_stored;
}

// A member that is missing, or of another type, reads as null or 0.
static json_object *get(const json_object *object, const char *key, json_type type) {
  json_object *value = NULL;
  return json_object_object_get_ex(object, key, &value) && json_object_is_type(value, type) ? value : NULL;
}

static const char *get_text(const json_object *object, const char *key) {
  return json_object_get_string(get(object, key, json_type_string));
}

static const char *or_empty(const char *text) { return text ? text : ""; }

static uint64_t get_number(const json_object *object, const char *key) {
  return json_object_get_uint64(get(object, key, json_type_int));
}

// Null after the last, and at one that is null.
static json_object *get_item(const json_object *object, const char *key, size_t index) {
  const json_object *array = get(object, key, json_type_array);
  return array ? json_object_array_get_idx(array, index) : NULL;
}

static void read_location(struct finding *finding, const json_object *object, const struct trace *trace) {
  const struct trace_process *process =
      get_text(object, "event") ? trace_find_process(trace, (uint32_t)get_number(object, "rank")) : NULL;
  struct finding_event event = {process ? trace_find_thread(process, get_number(object, "thread")) : NULL,
                                get_number(object, "index"), get_number(object, "time")};
  struct finding_location *location =
      finding_add_location(finding, event, NULL, "%s", or_empty(get_text(object, "label")));
  location->stop = g_strdup(get_text(object, "stop"));
  location->is_context = json_object_get_boolean(get(object, "context", json_type_boolean));
  const json_object *item = NULL;
  for (size_t i = 0; (item = get_item(object, "stack", i)); i++) {
    struct symbols_frame frame = {.function = g_strdup(get_text(item, "function")),
                                  .file = g_strdup(get_text(item, "file")),
                                  .line = (uint32_t)get_number(item, "line"),
                                  .column = (uint32_t)get_number(item, "column")};
    g_array_append_val(location->frames, frame);
  }
}

static void read_finding(struct findings *findings, const json_object *object, const struct trace *trace) {
  enum finding_kind kind = finding_parse_kind(or_empty(get_text(object, "kind")));
  if (kind == FINDING_KIND_COUNT)
    return;
  struct finding *finding = finding_new(kind, "%s", or_empty(get_text(object, "message")));
  finding->severity = g_strcmp0(get_text(object, "severity"), "error") ? SEVERITY_WARNING : SEVERITY_ERROR;
  finding->subject = g_strdup(get_text(object, "subject"));
  finding->count = get_number(object, "count");
  json_object *item = NULL;
  for (size_t i = 0; (item = get_item(object, "locations", i)); i++)
    read_location(finding, item, trace);
  for (size_t i = 0; (item = get_item(object, "notes", i)); i++)
    finding_add_note(finding, "%s", json_object_get_string(item));
  g_ptr_array_add(findings->list, finding);
}

static uint32_t kinds_named(const char *name) {
  enum finding_kind kind = finding_parse_kind(or_empty(name));
  return kind == FINDING_KIND_COUNT ? 0 : UINT32_C(1) << kind;
}

struct findings *findings_load(const struct trace *trace) {
  g_autofree char *path = g_build_filename(trace->folder, FINDINGS_FILE, NULL);
  json_object *root = json_object_from_file(path);
  struct findings *findings = get(root, "findings", json_type_array) ? findings_new() : NULL;
  json_object *item = NULL;
  for (size_t i = 0; findings && (item = get_item(root, "findings", i)); i++)
    read_finding(findings, item, trace);
  for (size_t i = 0; findings && (item = get_item(root, "skipped", i)); i++) {
    findings->checked |= kinds_named(get_text(item, "check"));
    findings_skip(findings, kinds_named(get_text(item, "check")), "%s", or_empty(get_text(item, "reason")));
  }
  for (size_t i = 0; findings && (item = get_item(root, "checked", i)); i++)
    findings->checked |= kinds_named(json_object_get_string(item));
  if (findings) {
    findings->suppressed = get_number(root, "suppressed");
    findings->is_of_running_job = json_object_get_boolean(get(root, "running", json_type_boolean));
  }
  json_object_put(root);
  return findings;
}
