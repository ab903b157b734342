// Findings as the JSON that `partrace check --json` prints. A trace keeps the last check's in that form.
#ifndef PARTRACE_FINDINGS_STORED_H
#define PARTRACE_FINDINGS_STORED_H

#include "viewer-export/findings/findings.h"

#include <json-c/json.h>

#define FINDINGS_FILE "findings.json"

// Bytes that are not UTF-8 become U+FFFD. The caller frees the object.
json_object *findings_to_json(const struct findings *findings);

bool findings_store(const struct findings *findings, const struct trace *trace, GError **error);
// Null if the trace was never checked, or its file cannot be understood. An event that the trace lacks, as
// after packing some of its ranks, has a null thread.
struct findings *findings_load(const struct trace *trace);

#endif
