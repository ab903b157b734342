#include "driver/partrace/json.h"

#include "viewer-export/trace/folder.h"
#include "viewer-export/trace/outcome.h"

#include <inttypes.h>
#include <stdio.h>

json_object *json_texts(const GPtrArray *texts) {
  json_object *array = json_object_new_array();
  for (guint i = 0; i < texts->len; i++)
    json_object_array_add(array, json_text(g_ptr_array_index(texts, i)));
  return array;
}

json_object *json_address(uint64_t address) {
  g_autofree char *text = g_strdup_printf("0x%" PRIx64, address);
  return json_object_new_string(text);
}

json_object *json_site(const struct trace_site *site) {
  json_object *innermost = NULL;
  for (json_object *inner = NULL; site && site->id; site = site->inlined_at) {
    json_object *outer = json_object_new_object();
    json_set_text(outer, "function", site->function);
    json_set_text(outer, "file", site->file);
    json_set_number(outer, "line", site->line);
    json_set_number(outer, "column", site->column);
    if (inner)
      json_set(inner, "inlined_at", outer);
    else
      innermost = outer;
    inner = outer;
  }
  return innermost;
}

json_object *json_status(int status) {
  return status == OUTCOME_UNKNOWN ? NULL : json_object_new_int(status);
}

json_object *json_job(const struct trace *trace) {
  json_object *job = json_object_new_object();
  json_set_text(job, "path", trace->path);
  json_set(job, "command", json_texts(outcome_first_process(trace)->arguments));
  g_autoptr(GDateTime) start = g_date_time_new_from_unix_utc((gint64)(trace->wall_time / 1000000000));
  g_autofree char *started = trace->wall_time ? g_date_time_format_iso8601(start) : NULL;
  json_set_text(job, "started", started);
  json_set_number(job, "duration_ns", trace->duration);
  json_set_number(job, "size_bytes", folder_size(trace->folder));
  json_set_number(job, "ranks", trace->rank_count);
  json_set(job, "status", json_status(outcome_job_status(trace)));
  json_set(job, "running", json_object_new_boolean(outcome_is_running(trace)));
  return job;
}

static void print_and_free(json_object *value, int style) {
  fputs(json_object_to_json_string_ext(value, style | JSON_C_TO_STRING_NOSLASHESCAPE), stdout);
  json_object_put(value);
}

void json_print(json_object *value) {
  print_and_free(value, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED);
  putchar('\n');
}

void json_print_compact(json_object *value) { print_and_free(value, JSON_C_TO_STRING_PLAIN); }
