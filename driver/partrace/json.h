// Recorded values as json-c objects. Bytes that are not UTF-8 become U+FFFD.
#ifndef PARTRACE_DRIVER_JSON_H
#define PARTRACE_DRIVER_JSON_H

#include "viewer-export/trace/trace.h"

#include <json-c/json.h>

// A null text gives JSON's null.
json_object *json_text(const char *text);
json_object *json_sized_text(struct bytes text);
json_object *json_texts(const GPtrArray *texts);
// A string like "0x7f00", because many readers round large numbers.
json_object *json_address(uint64_t address);
// The unknown site gives null.
json_object *json_site(const struct trace_site *site);
// OUTCOME_UNKNOWN gives null.
json_object *json_status(int status);
// What `ls` and `info` both say about a job.
json_object *json_job(const struct trace *trace);

// The object takes the value over.
void json_set(json_object *object, const char *key, json_object *value);
void json_set_text(json_object *object, const char *key, const char *text);
void json_set_number(json_object *object, const char *key, uint64_t number);

// These print the value on stdout and free it: indented with a newline, or on one line without.
void json_print(json_object *value);
void json_print_compact(json_object *value);

#endif
