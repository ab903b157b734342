// Building json-c objects. Bytes that are not UTF-8 become U+FFFD.
#ifndef PARTRACE_FINDINGS_JSON_TREE_H
#define PARTRACE_FINDINGS_JSON_TREE_H

#include "viewer-export/trace/trace.h"

#include <json-c/json.h>

// A null text gives JSON's null.
json_object *json_text(const char *text);
json_object *json_sized_text(struct bytes text);

// The object takes the value over.
void json_set(json_object *object, const char *key, json_object *value);
void json_set_text(json_object *object, const char *key, const char *text);
void json_set_number(json_object *object, const char *key, uint64_t number);

// These add an empty container, and return it.
json_object *json_set_object(json_object *object, const char *key);
json_object *json_set_array(json_object *object, const char *key);
json_object *json_push_object(json_object *array);

#endif
