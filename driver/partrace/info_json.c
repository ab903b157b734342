// `partrace info --json`. Its keys are listed in docs/commands.md and must stay compatible.
#include "driver/partrace/frame_output.h"
#include "driver/partrace/info.h"
#include "driver/partrace/json.h"
#include "viewer-export/model/clocks.h"
#include "viewer-export/trace/folder.h"
#include "viewer-export/trace/outcome.h"
#include "viewer-export/trace/symbols.h"

typedef void describe_item(json_object *object, const void *item);

static void append_item(json_object *array, describe_item *describe, const void *item) {
  json_object *value = json_object_new_object();
  describe(value, item);
  json_object_array_add(array, value);
}

static json_object *describe_structs(GArray *items, describe_item *describe) {
  json_object *array = json_object_new_array();
  for (size_t i = 0; i < items->len; i++)
    append_item(array, describe, items->data + i * g_array_get_element_size(items));
  return array;
}

static void describe_module(json_object *object, const void *item) {
  const struct trace_module *module = item;
  json_set_text(object, "path", module->path);
  json_set_text(object, "build_id", *module->build_id ? module->build_id : NULL);
  json_set(object, "instrumented", json_object_new_boolean(module->instrumented));
  json_set(object, "sync", json_object_new_boolean(module->is_sync));
  json_set(object, "ignorelist", json_object_new_boolean(module->has_ignored_code));
  json_set(object, "only_linked", json_object_new_boolean(module->is_only_linked));
  json_set_text(object, "copy", *module->copy ? module->copy : NULL);
}

static void describe_unsupported(json_object *object, const void *item) {
  const struct trace_unsupported *unsupported = item;
  json_set_text(object, "name", unsupported->name);
  json_set(object, "site", json_site(unsupported->site));
}

static void describe_untimed(json_object *object, const void *item) {
  const struct trace_untimed *untimed = item;
  json_set(object, "site", json_site(untimed->function));
  json_set_number(object, "time_ns", untimed->time);
  json_set_number(object, "calls", untimed->calls);
  json_set_number(object, "mean_ns", untimed->mean_time);
}

static void describe_cost(json_object *object, const void *item) {
  const struct line_cost *cost = item;
  json_set(object, "site", json_site(cost->site));
  json_set_number(object, "stalled_ns", cost->stall_time);
  json_set_number(object, "transfers", cost->transfers);
  json_set_number(object, "events", cost->events);
  json_set_number(object, "raw_bytes", cost->bytes);
  json_set(object, "suggests_false_sharing", json_object_new_boolean(costs_suggest_false_sharing(cost)));
}

static void describe_thread(json_object *object, const void *item) {
  const struct trace_thread *thread = item;
  json_set_number(object, "thread", thread->number);
  json_set(object, "creator", thread->creator < 0 ? NULL : json_object_new_int64(thread->creator));
  json_set_number(object, "tid", thread->tid);
  json_set_number(object, "start_ns", thread->first_time);
  json_set_number(object, "end_ns", thread->last_time);
  json_set_number(object, "events", thread->event_count);
}

static json_object *ending_json(const struct trace_process *process) {
  static const char *const ways[] = {[ENDING_EXIT] = "exit",
                                     [ENDING_FAULT] = "fault",
                                     [ENDING_SIGNAL] = "signal",
                                     [ENDING_MPI_ABORT] = "mpi_abort",
                                     [ENDING_EXEC] = "exec"};
  const struct trace_ending *ending = process->ending;
  if (!ending)
    return NULL;
  json_object *object = json_object_new_object();
  json_set_text(object, "how", ending->how < G_N_ELEMENTS(ways) ? ways[ending->how] : "unknown");
  json_set(object, "code", json_object_new_int64(ending->status));
  json_set(object, "thread", ending->thread < 0 ? NULL : json_object_new_int64(ending->thread));
  json_set_number(object, "time_ns", ending->time);
  json_set(object, "address", json_address(ending->address));
  g_autoptr(GArray) frames = symbols_resolve_backtrace(process);
  json_set(object, "backtrace", frame_output_json(frames));
  return object;
}

static json_object *process_json(const struct trace_process *process, bool with_environment) {
  static const char *const states[] = {[TRACE_CLOSED] = "closed",
                                       [TRACE_RUNNING] = "running",
                                       [TRACE_KILLED] = "killed",
                                       [TRACE_STOPPED] = "stopped",
                                       [TRACE_CUT_OFF] = "cut_off"};
  json_object *object = json_object_new_object();
  json_set_number(object, "rank", process->rank);
  json_set_text(object, "host", process->host);
  json_set_number(object, "pid", process->pid);
  json_set_text(object, "launcher", *process->launcher ? process->launcher : NULL);
  json_set_text(object, "directory", process->directory);
  json_set(object, "command", json_texts(process->arguments));
  if (with_environment)
    json_set(object, "environment", json_texts(process->environment));
  json_set_text(object, "log", states[process->completeness]);
  json_set_text(object, "stop_reason", process->completeness == TRACE_STOPPED ? process->stop_reason : NULL);
  json_set(object, "status", json_status(outcome_process_status(process)));
  g_autofree char *outcome = outcome_describe(process);
  json_set_text(object, "outcome", outcome);
  json_set(object, "ending", ending_json(process));
  json_set_number(object, "events", process->event_count);

  json_object *threads = json_object_new_array();
  for (guint i = 0; i < process->threads->len; i++)
    append_item(threads, describe_thread, g_ptr_array_index(process->threads, i));
  json_set(object, "threads", threads);
  json_set(object, "unsupported", describe_structs(process->unsupported, describe_unsupported));
  json_set(object, "untimed", describe_structs(process->untimed, describe_untimed));
  json_set(object, "modules", describe_structs(process->modules, describe_module));
  return object;
}

static json_object *bound_json(uint64_t bound) {
  return bound == TRACE_UNBOUNDED ? NULL : json_object_new_uint64(bound);
}

static json_object *clocks_json(const struct trace *trace) {
  json_object *array = json_object_new_array();
  for (guint i = 0; i < trace->clocks->len; i++) {
    const struct trace_clock *clock = trace->clocks->pdata[i];
    json_object *entry = json_object_new_object();
    json_set_text(entry, "host", clock->host);
    json_set(entry, "offset_ns", json_object_new_int64(clocks_offset(trace, clock)));
    json_set(entry, "drift_ppm", json_object_new_double(clocks_drift(trace, clock) * 1e6));
    json_set(entry, "bound_ns", bound_json(clock->bound));
    json_object_array_add(array, entry);
  }
  return array;
}

void info_print_json(const struct info *info) {
  const struct trace *trace = info->trace;
  json_object *job = json_job(trace);
  if (trace->imported) {
    json_object *origin = json_object_new_object();
    json_set_text(origin, "format", trace->imported->format);
    json_set_text(origin, "source", trace->imported->source);
    json_set_text(origin, "creator", trace->imported->creator);
    json_set(job, "imported", origin);
  }

  struct selection *missing = outcome_missing_ranks(trace);
  g_autofree char *missing_ranks = missing ? selection_format(missing) : NULL;
  selection_free(missing);
  json_set_text(job, "missing_ranks", missing_ranks);
  json_set(job, "clock_bound_ns", bound_json(clocks_bound(trace)));
  json_set(job, "clocks", clocks_json(trace));

  json_object *warnings = json_object_new_array();
  g_auto(GStrv) sentences = outcome_warnings(trace);
  for (char **sentence = sentences; *sentence; sentence++)
    json_object_array_add(warnings, json_text(*sentence));
  json_set(job, "warnings", warnings);

  g_autoptr(GPtrArray) nested = folder_list_nested(trace->folder);
  json_set(job, "nested_traces", json_texts(nested));

  json_object *counts = json_object_new_object();
  for (guint i = 0; i < info->counts->len; i++) {
    const struct info_count *count = g_ptr_array_index(info->counts, i);
    json_set_number(counts, count->kind, count->events);
  }
  json_set(job, "event_counts", counts);
  json_set(job, "costs", describe_structs(info->costs, describe_cost));

  json_object *processes = json_object_new_array();
  for (guint i = 0; i < trace->processes->len; i++)
    json_object_array_add(processes,
                          process_json(g_ptr_array_index(trace->processes, i), info->with_environment));
  json_set(job, "processes", processes);
  json_print(job);
}
