#include "viewer-export/findings/json_tree.h"

json_object *json_sized_text(struct bytes text) {
  g_autofree char *valid = g_utf8_make_valid(text.data, (gssize)text.size);
  return json_object_new_string(valid);
}

json_object *json_text(const char *text) {
  return text ? json_sized_text((struct bytes){text, strlen(text)}) : NULL;
}

void json_set(json_object *object, const char *key, json_object *value) {
  g_autofree char *valid_key = g_utf8_make_valid(key, -1);
  json_object_object_add(object, valid_key, value);
}

void json_set_text(json_object *object, const char *key, const char *text) {
  json_set(object, key, json_text(text));
}

void json_set_number(json_object *object, const char *key, uint64_t number) {
  json_set(object, key, json_object_new_uint64(number));
}

json_object *json_set_object(json_object *object, const char *key) {
  json_object *value = json_object_new_object();
  json_set(object, key, value);
  return value;
}

json_object *json_set_array(json_object *object, const char *key) {
  json_object *array = json_object_new_array();
  json_set(object, key, array);
  return array;
}

json_object *json_push_object(json_object *array) {
  json_object *value = json_object_new_object();
  json_object_array_add(array, value);
  return value;
}
