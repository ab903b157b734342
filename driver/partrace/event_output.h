// One event as text or JSON. Both follow the trace's own description, so unknown kinds and fields show too.
#ifndef PARTRACE_DRIVER_EVENT_OUTPUT_H
#define PARTRACE_DRIVER_EVENT_OUTPUT_H

#include "driver/partrace/json.h"
#include "viewer-export/trace/cursor.h"

// "TIME RANK.THREAD:INDEX KIND NAME=VALUE...", then its source locations. Empty fields are left out.
void event_output_text(GString *out, const struct trace_event *event);
json_object *event_output_json(const struct trace_event *event);

#endif
