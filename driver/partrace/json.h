// Recorded values as json-c objects.
#ifndef PARTRACE_DRIVER_JSON_H
#define PARTRACE_DRIVER_JSON_H

#include "viewer-export/findings/json_tree.h"

json_object *json_texts(const GPtrArray *texts);
// A string like "0x7f00", because many readers round large numbers.
json_object *json_address(uint64_t address);
// The unknown site gives null.
json_object *json_site(const struct trace_site *site);
// OUTCOME_UNKNOWN gives null.
json_object *json_status(int status);
// What `ls` and `info` both say about a job.
json_object *json_job(const struct trace *trace);

// These print the value on stdout and free it: indented with a newline, or on one line without.
void json_print(json_object *value);
void json_print_compact(json_object *value);

#endif
