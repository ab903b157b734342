#include "viewer-export/trace/process.h"

#include "runtime/abi.h"
#include "runtime/log/format.h"
#include "viewer-export/trace/definitions.h"
#include "viewer-export/trace/hex.h"
#include "viewer-export/trace/labels.h"
#include "viewer-export/trace/log_index.h"
#include "viewer-export/trace/schema.h"
#include "viewer-export/trace/threads.h"

// What lasts only while the process stream is read.
struct loader {
  struct trace_process *process;
  GHashTable *pending_sites;
  GString *pieces;           // of an argument or variable that continues
  GArray *unsupported_sites; // recorded numbers, in step with `process->unsupported`
  GArray *untimed_sites;     // the same for `process->untimed`
};

static const char *keep_text(const struct trace *trace, char *text) {
  const char *kept = g_string_chunk_insert_const(trace->store->texts, text);
  g_free(text);
  return kept;
}

struct trace_process *process_new(const struct trace *trace, uint32_t rank) {
  static const struct trace_clock as_recorded = {.host = ""};
  struct process_log log = {
      .log_path = keep_text(trace, g_strdup_printf("%s/" TRACE_LOG_FILE, trace->folder, rank)),
      .live_path = keep_text(trace, g_strdup_printf("%s/" TRACE_LIVE_FILE, trace->folder, rank)),
      .tails = {{.path = keep_text(trace, g_strdup_printf("%s/" TRACE_OLDER_TAIL_FILE, trace->folder, rank))},
                {.path = keep_text(trace, g_strdup_printf("%s/" TRACE_TAIL_FILE, trace->folder, rank))}},
      .kinds = schema_new(),
      .sites = g_hash_table_new(NULL, NULL),
      .calls = g_hash_table_new_full(NULL, NULL, NULL, g_free),
      .labels = g_hash_table_new(NULL, NULL),
      .thread_names = g_hash_table_new(NULL, NULL),
      .by_lane = g_ptr_array_new(),
  };
  struct trace_process process = {
      .trace = trace,
      .rank = rank,
      .name = "",
      .order = rank,
      .stop_reason = "",
      .launcher = "",
      .host = "",
      .directory = "",
      .cpu_features = "",
      .clock = &as_recorded,
      .arguments = g_ptr_array_new(),
      .environment = g_ptr_array_new(),
      .modules = g_array_new(false, false, sizeof(struct trace_module)),
      .unsupported = g_array_new(false, false, sizeof(struct trace_unsupported)),
      .untimed = g_array_new(false, false, sizeof(struct trace_untimed)),
      .threads = g_ptr_array_new_with_free_func(g_free),
      .log = g_memdup2(&log, sizeof log),
  };
  return g_memdup2(&process, sizeof process);
}

void process_free(void *untyped) {
  struct trace_process *process = untyped;
  g_hash_table_unref(process->log->streams);
  g_ptr_array_unref(process->log->kinds);
  g_hash_table_unref(process->log->sites);
  g_hash_table_unref(process->log->calls);
  g_hash_table_unref(process->log->labels);
  g_hash_table_unref(process->log->thread_names);
  g_ptr_array_unref(process->log->by_lane);
  for (size_t i = 0; i < G_N_ELEMENTS(process->log->tails); i++)
    g_bytes_unref(process->log->tails[i].contents);
  g_free(process->log);
  g_ptr_array_unref(process->arguments);
  g_ptr_array_unref(process->environment);
  g_array_unref(process->modules);
  g_array_unref(process->unsupported);
  g_array_unref(process->untimed);
  g_ptr_array_unref(process->threads);
  if (process->ending)
    g_array_unref(process->ending->backtrace);
  g_free(process->ending);
  g_free(process);
}

static void note_start(struct trace_process *process, uint64_t time, const struct event_process *start) {
  process->has_started = true;
  process->launcher = store_text(process->trace, start->launcher);
  process->host = store_text(process->trace, start->host);
  process->directory = store_text(process->trace, start->directory);
  process->cpu_features = store_text(process->trace, start->cpu_features);
  process->pid = start->pid;
  process->stack_limit = start->stack_limit;
  process->fixed_addresses = start->fixed_addresses;
  process->first_time = time;
  process->log->start_time = time;
  process->log->start_wall_time = start->wall_time;
  process->log->rank_count = (uint32_t)start->ranks;
}

static void note_piece(struct loader *loader, GPtrArray *texts, struct bytes piece, bool continues) {
  GString *pieces = g_string_append_len(loader->pieces, piece.data, (gssize)piece.size);
  if (continues)
    return;
  g_ptr_array_add(texts,
                  (gpointer)store_text(loader->process->trace, (struct bytes){pieces->str, pieces->len}));
  g_string_truncate(pieces, 0);
}

static void note_module(struct trace_process *process, const struct event_module *recorded) {
  const struct trace *trace = process->trace;
  const char *copy = store_text(trace, recorded->copy);
  bool has_copy = *copy && !strchr(copy, '/');
  struct trace_module module = {
      .path = store_text(trace, recorded->path),
      .build_id = keep_text(trace, hex_encode(recorded->build_id.data, recorded->build_id.size)),
      .copy =
          has_copy ? keep_text(trace, g_build_filename(trace->folder, TRACE_MODULE_FOLDER, copy, NULL)) : "",
      .bias = recorded->bias,
      .start = recorded->start,
      .end = recorded->end,
      .instrumented = recorded->instrumented,
      .is_sync = recorded->instrumented & PARTRACE_NOTE_SYNC,
      .has_ignored_code = recorded->instrumented & PARTRACE_NOTE_IGNORED,
      .is_only_linked = recorded->instrumented & PARTRACE_NOTE_ONLY_LINKED,
  };
  g_array_append_val(process->modules, module);
}

static void note_ending(struct trace_process *process, uint64_t time, const struct event_process_end *end) {
  if (process->ending)
    return;
  struct trace_ending ending = {
      .how = (enum process_ending)end->how,
      .status = end->status,
      .thread = end->thread,
      .time = time,
      .address = end->address,
      .backtrace = g_array_new(false, false, sizeof(uint64_t)),
  };
  g_array_append_vals(ending.backtrace, end->backtrace.items, (guint)end->backtrace.count);
  process->ending = g_memdup2(&ending, sizeof ending);
}

static bool note_event(struct loader *loader, const struct trace_event *event, GError **error) {
  struct trace_process *process = loader->process;
  const union event_fields *as = &event->as;
  process->last_time = event->time;
  switch (event->kind) {
  case EVENT_describe_event:
  case EVENT_describe_field:
    return schema_learn(event, error);
  case EVENT_describe_call:
    definitions_add_call(event);
    break;
  case EVENT_site:
    definitions_add_site(loader->pending_sites, event);
    break;
  case EVENT_process:
    note_start(process, event->time, &as->process);
    break;
  case EVENT_argument:
    note_piece(loader, process->arguments, as->argument.text, as->argument.continues);
    break;
  case EVENT_variable:
    note_piece(loader, process->environment, as->variable.text, as->variable.continues);
    break;
  case EVENT_module:
    note_module(process, &as->module);
    break;
  case EVENT_untimed:
    g_array_append_vals(process->untimed,
                        &(struct trace_untimed){NULL, event->time, as->untimed.calls, as->untimed.mean_time},
                        1);
    g_array_append_vals(loader->untimed_sites, &as->untimed.function, 1);
    break;
  case EVENT_unsupported:
    g_array_append_vals(process->unsupported,
                        &(struct trace_unsupported){store_text(process->trace, as->unsupported.name), NULL},
                        1);
    g_array_append_vals(loader->unsupported_sites, &as->unsupported.site, 1);
    break;
  case EVENT_recording_stopped:
    process->completeness = TRACE_STOPPED;
    process->stop_reason = store_text(process->trace, as->recording_stopped.reason);
    break;
  case EVENT_size_limit:
    process->has_tail = true;
    process->tail_time = event->time;
    break;
  case EVENT_process_end:
    note_ending(process, event->time, &as->process_end);
    break;
  default:
    labels_note_event(process, event);
  }
  return true;
}

static bool read_events(struct loader *loader, GError **error) {
  GError *failure = NULL;
  struct trace_cursor *cursor = trace_cursor_open(loader->process, NULL);
  const struct trace_event *event;
  do
    event = trace_cursor_next(cursor, &failure);
  while (event && note_event(loader, event, &failure));
  trace_cursor_close(cursor);
  if (failure)
    g_propagate_error(error, failure);
  return !failure;
}

static bool read_process_stream(struct trace_process *process, GError **error) {
  g_autoptr(GHashTable) pending_sites = definitions_new_pending_sites();
  g_autoptr(GString) pieces = g_string_new(NULL);
  g_autoptr(GArray) unsupported_sites = g_array_new(false, false, sizeof(uint64_t));
  g_autoptr(GArray) untimed_sites = g_array_new(false, false, sizeof(uint64_t));
  struct loader loader = {process, pending_sites, pieces, unsupported_sites, untimed_sites};
  if (!read_events(&loader, error) || !definitions_link_sites(process, pending_sites, error))
    return false;

  for (guint i = 0; i < unsupported_sites->len; i++)
    g_array_index(process->unsupported, struct trace_unsupported, i).site =
        trace_find_site(process, g_array_index(unsupported_sites, uint64_t, i));
  for (guint i = 0; i < untimed_sites->len; i++)
    g_array_index(process->untimed, struct trace_untimed, i).function =
        trace_find_site(process, g_array_index(untimed_sites, uint64_t, i));
  return true;
}

bool process_load(struct trace_process *process, GError **error) {
  if (!log_index_build(process, error) || !read_process_stream(process, error))
    return false;
  process->log->native_kinds = schema_list_native(process);
  // The `process` event follows the description, without which no thread can be decoded.
  return !process->has_started || threads_load(process, error);
}
