#include "viewer-export/findings/finding.h"

#include "runtime/system_headers.h"

#include <inttypes.h>

const struct finding_description finding_descriptions[FINDING_KIND_COUNT] = {
#define FINDING_KIND(identifier, name, severity, description) {name, SEVERITY_##severity, description},
#include "viewer-export/findings/kinds.def"
#undef FINDING_KIND
};

enum finding_kind finding_parse_kind(const char *name) {
  enum finding_kind kind = 0;
  while (kind < FINDING_KIND_COUNT && !g_str_equal(name, finding_descriptions[kind].name))
    kind++;
  return kind;
}

const char *finding_severity_name(enum severity severity) {
  return severity == SEVERITY_ERROR ? "error" : "warning";
}

static void free_location(void *untyped) {
  struct finding_location *location = untyped;
  g_free(location->label);
  g_array_unref(location->frames);
  g_free(location->stop);
  g_free(location);
}

struct finding *finding_new(enum finding_kind kind, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  struct finding finding = {kind,
                            finding_descriptions[kind].severity,
                            g_strdup_vprintf(format, arguments),
                            g_ptr_array_new_with_free_func(free_location),
                            g_ptr_array_new_with_free_func(g_free),
                            .count = 1};
  va_end(arguments);
  return g_memdup2(&finding, sizeof finding);
}

void finding_free(struct finding *finding) {
  g_free(finding->message);
  g_ptr_array_unref(finding->locations);
  g_ptr_array_unref(finding->notes);
  g_free(finding->subject);
  g_free(finding);
}

struct finding_location *finding_add_location(struct finding *finding, struct finding_event event,
                                              const struct trace_site *site, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  struct finding_location *location = g_new(struct finding_location, 1);
  *location =
      (struct finding_location){g_strdup_vprintf(format, arguments), event, .frames = symbols_new_frames()};
  va_end(arguments);
  finding_add_site(location, site);
  g_ptr_array_add(finding->locations, location);
  return location;
}

void finding_add_site(struct finding_location *location, const struct trace_site *site) {
  for (; site && site->id; site = site->inlined_at) {
    struct symbols_frame frame = {.function = g_strdup(site->function),
                                  .file = g_strdup(site->file),
                                  .line = site->line,
                                  .column = site->column,
                                  .is_inlined = site->inlined_at};
    g_array_append_val(location->frames, frame);
  }
}

void finding_add_frames(struct finding_location *location, const GArray *frames) {
  for (guint i = 0; i < frames->len; i++) {
    struct symbols_frame frame = g_array_index(frames, struct symbols_frame, i);
    frame.function = g_strdup(frame.function);
    frame.file = g_strdup(frame.file);
    g_array_append_val(location->frames, frame);
  }
}

void finding_add_note(struct finding *finding, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_ptr_array_add(finding->notes, g_strdup_vprintf(format, arguments));
  va_end(arguments);
}

const struct symbols_frame *finding_source(const struct finding_location *location) {
  const struct symbols_frame *any = NULL;
  for (guint i = 0; i < location->frames->len; i++) {
    const struct symbols_frame *frame = &g_array_index(location->frames, struct symbols_frame, i);
    if (!frame->file || !frame->line)
      continue;
    if (!system_header_name(frame->file))
      return frame;
    any = any ? any : frame;
  }
  return any;
}

char *finding_event_name(const struct finding_location *location) {
  const struct trace_thread *thread = location->event.thread;
  return thread
             ? g_strdup_printf("%u.%u:%" PRIu64, thread->process->rank, thread->number, location->event.index)
             : NULL;
}
