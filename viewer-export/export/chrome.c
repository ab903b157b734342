// Chrome trace JSON, in the form that Perfetto reads without loss. docs/exporting.md lists the names and
// keys.
#include "viewer-export/export/export.h"
#include "viewer-export/export/json_text.h"

#include <inttypes.h>

enum {
  // Perfetto drops slices below 255 levels. The rest is kept for calls and the ends of arrows.
  MAX_FUNCTION_DEPTH = 248,
  BROWSER_LIMIT = 1 << 30,
  HOLD_ID_SHIFT = 32,
};

// JSON that is written often, and so is made once.
struct site_json {
  GString *name;
  GString *arguments; // opens "args"
};

struct chrome {
  const struct model *model;
  struct output *output;
  struct site_json *sites; // by id
  GString **threads;       // by index: ends an event, with its pid and tid
  GHashTable *call_names;  // GString by struct trace_call
  uint64_t arrows;
  uint64_t hidden_functions;
};

static const char *const link_names[][3] = {
    [MODEL_MESSAGE] = {"message", "message sent", "message received"},
    [MODEL_HAND_OVER] = {"hand-over", "released", "acquired"},
    [MODEL_CREATION] = {"creation", "thread created", "thread started"},
    [MODEL_JOIN] = {"join", "thread ended", "thread joined"},
    [MODEL_FORK] = {"fork", "region forked", "region entered"},
    [MODEL_TASK_START] = {"task", "task created", "task started"},
};

static const struct {
  const char *name;
  const char *number_key;
  const char *size_key;
} construct_json[] = {
    [MODEL_REGION] = {"\"parallel region\"", ",\"region\":", ",\"threads\":"},
    [MODEL_LOOP] = {"\"loop\"", NULL, ",\"iterations\":"},
    [MODEL_SECTIONS] = {"\"sections\"", NULL, ",\"sections\":"},
    [MODEL_SINGLE] = {"\"single\"", NULL, NULL},
    [MODEL_MASKED] = {"\"masked\"", NULL, NULL},
    [MODEL_TASK] = {"\"task\"", ",\"task\":", NULL},
};

static const char *const notice_categories[] = {
    [MODEL_UNTIMED] = "untimed",
    [MODEL_UNSUPPORTED] = "unsupported",
    [MODEL_INCOMPLETE] = "incomplete",
    [MODEL_ENDING] = "ending",
};

static void free_string(void *string) {
  if (string)
    g_string_free(string, true);
}

static const struct site_json *find_site(struct chrome *chrome, const struct trace_site *site) {
  struct site_json *json = &chrome->sites[site->id];
  if (json->name)
    return json;
  json->name = json_quote(site->id ? site->function : "unknown function");
  json->arguments = g_string_prepend(json_quote(site->file), ",\"args\":{\"file\":");
  g_string_append_printf(json->arguments, ",\"line\":%u", site->line);
  return json;
}

// Opens "args".
static void put_site(struct chrome *chrome, const struct trace_site *site) {
  json_verbatim(chrome->output, find_site(chrome, site)->arguments);
}

static void put_caller(struct chrome *chrome, const struct trace_site *site) {
  put_site(chrome, site);
  if (!site->id)
    return;
  output_text(chrome->output, ",\"function\":");
  json_verbatim(chrome->output, find_site(chrome, site)->name);
}

static void put_call_name(struct chrome *chrome, const struct trace_call *call) {
  GString *name = g_hash_table_lookup(chrome->call_names, call);
  if (!name) {
    name = json_quote(call->name);
    g_hash_table_insert(chrome->call_names, (void *)call, name);
  }
  json_verbatim(chrome->output, name);
}

// Perfetto reserves id 0, wants every tid unique, and takes the thread whose tid is its pid for the main one.
static uint64_t pid_of(uint32_t rank) { return (uint64_t)rank + 1; }

static uint64_t tid_of(const struct chrome *chrome, const struct model_thread *thread) {
  return thread->position ? pid_of(chrome->model->trace->rank_count) + thread->index : pid_of(thread->rank);
}

// Closes "args" and the event.
static void end_event(struct chrome *chrome, const struct model_thread *thread) {
  GString **json = &chrome->threads[thread->index];
  if (!*json) {
    *json = g_string_new(NULL);
    g_string_printf(*json, "},\"pid\":%" PRIu64 ",\"tid\":%" PRIu64 "}", pid_of(thread->rank),
                    tid_of(chrome, thread));
  }
  json_verbatim(chrome->output, *json);
}

static void end_state(struct chrome *chrome, const struct model_state *state) {
  if (state->is_unfinished)
    output_text(chrome->output, ",\"unfinished\":true");
  end_event(chrome, state->thread);
}

// Perfetto truncates a duration through a double; the fourth decimal keeps the last nanosecond.
static void begin_slice(struct output *output, const struct model_state *state) {
  json_microseconds(output, ",\n{\"ph\":\"X\",\"ts\":", state->begin);
  json_microseconds(output, ",\"dur\":", state->end - state->begin);
  output_text(output, "1,\"name\":");
}

static bool hides(struct chrome *chrome, const struct model_state *state) {
  chrome->hidden_functions += state->depth > MAX_FUNCTION_DEPTH;
  return state->depth > MAX_FUNCTION_DEPTH;
}

static void write_construct(struct chrome *chrome, const struct model_state *state) {
  const struct model_construct *construct = &state->construct;
  if (hides(chrome, state))
    return;
  begin_slice(chrome->output, state);
  output_text(chrome->output, construct_json[construct->kind].name);
  output_text(chrome->output, ",\"cat\":\"openmp\"");
  put_caller(chrome, state->site);
  if (construct_json[construct->kind].number_key)
    json_unsigned(chrome->output, construct_json[construct->kind].number_key, construct->number);
  if (construct_json[construct->kind].size_key)
    json_unsigned(chrome->output, construct_json[construct->kind].size_key, construct->size);
  if (construct->kind == MODEL_REGION)
    json_unsigned(chrome->output, ",\"thread_num\":", construct->thread_number);
  end_state(chrome, state);
}

static void write_function(struct chrome *chrome, const struct model_state *state) {
  if (hides(chrome, state))
    return;
  begin_slice(chrome->output, state);
  json_verbatim(chrome->output, find_site(chrome, state->site)->name);
  output_text(chrome->output, ",\"cat\":\"function\"");
  put_site(chrome, state->site);
  end_state(chrome, state);
}

static void put_mpi_details(struct output *output, const struct model_call *call) {
  if (call->sent.messages == 1) {
    json_signed(output, ",\"destination\":", call->sent.peer);
    json_signed(output, ",\"sent_tag\":", call->sent.tag);
  }
  if (call->received.messages == 1) {
    json_signed(output, ",\"source\":", call->received.peer);
    json_signed(output, ",\"received_tag\":", call->received.tag);
  }
  if (call->is_collective) {
    json_hexadecimal(output, ",\"communicator\":", call->collective.communicator);
    if (call->collective.root >= 0)
      json_signed(output, ",\"root\":", call->collective.root);
  }
  if (call->is_collective || call->sent.messages)
    json_unsigned(output, ",\"sent_bytes\":", call->sent.bytes + call->collective.sent_bytes);
  if (call->is_collective || call->received.messages)
    json_unsigned(output, ",\"received_bytes\":", call->received.bytes + call->collective.received_bytes);
}

static void write_call(struct chrome *chrome, const struct model_state *state) {
  struct output *output = chrome->output;
  const struct model_call *call = &state->call;
  enum call_role role = call->function->role;
  begin_slice(output, state);
  put_call_name(chrome, call->function);
  output_text(output, ",\"cat\":\"");
  output_text(output, role_names[role]);
  output_text(output, "\"");
  put_caller(chrome, state->site);
  if (call->object)
    json_hexadecimal(output, ",\"object\":", call->object);
  if (call->condition)
    json_hexadecimal(output, ",\"condition\":", call->condition);
  if (role == ROLE_thread_join || role == ROLE_thread_detach)
    json_signed(output, ",\"thread\":", (int64_t)call->argument);
  if (role == ROLE_omp_task_create)
    json_unsigned(output, ",\"task\":", call->argument);
  // An input's result is the program's data, which an export does not pass on.
  if (call->result && role != ROLE_input)
    json_signed(output, ",\"result\":", call->result);
  put_mpi_details(output, call);
  end_state(chrome, state);
}

static void write_transfer(struct chrome *chrome, const struct model_state *state) {
  struct output *output = chrome->output;
  const struct model_transfer *transfer = &state->transfer;
  begin_slice(output, state);
  output_text(output, transfer->is_write ? "\"transfer to write\"" : "\"transfer to read\"");
  output_text(output, ",\"cat\":\"transfer\"");
  put_caller(chrome, state->site);
  json_hexadecimal(output, ",\"address\":", transfer->address);
  json_unsigned(output, ",\"cache_lines\":", transfer->lines);
  output_text(output, ",\"from_threads\":\"");
  for (size_t i = 0; i < transfer->source_count; i++)
    json_unsigned(output, i ? "," : "", transfer->sources[i]);
  output_text(output, "\"");
  end_state(chrome, state);
}

// Perfetto makes a track for each id, and draws those with one name together.
static void begin_hold_event(struct chrome *chrome, const struct model_state *state, const char *start,
                             uint64_t time) {
  struct output *output = chrome->output;
  uint64_t number = state->thread->recorded->number;
  json_microseconds(output, start, time);
  json_unsigned(output, ",\"name\":\"lock held by thread ", number);
  json_hexadecimal(output,
                   "\",\"cat\":\"hold\",\"id2\":{\"local\":", number << HOLD_ID_SHIFT | state->hold.slot);
  output_text(output, "}");
}

static void write_hold(struct chrome *chrome, const struct model_state *state) {
  begin_hold_event(chrome, state, ",\n{\"ph\":\"b\",\"ts\":", state->begin);
  put_caller(chrome, state->site);
  json_hexadecimal(chrome->output, ",\"object\":", state->hold.object);
  if (state->hold.is_shared)
    output_text(chrome->output, ",\"shared\":true");
  end_state(chrome, state);
  begin_hold_event(chrome, state, ",\n{\"ph\":\"e\",\"ts\":", state->end);
  output_text(chrome->output, ",\"args\":{");
  end_event(chrome, state->thread);
}

static void write_thread_name(struct chrome *chrome, const struct model_thread *thread) {
  json_unsigned(chrome->output, ",\n{\"ph\":\"M\",\"name\":\"thread_name\",\"args\":{\"name\":\"thread ",
                thread->recorded->number);
  output_text(chrome->output, "\"");
  end_event(chrome, thread);
}

static void write_state(void *context, const struct model_state *state) {
  switch (state->kind) {
  case MODEL_LIFE:
    write_thread_name(context, state->thread);
    break;
  case MODEL_FUNCTION:
    write_function(context, state);
    break;
  case MODEL_CALL:
    write_call(context, state);
    break;
  case MODEL_TRANSFER:
    write_transfer(context, state);
    break;
  case MODEL_HOLD:
    write_hold(context, state);
    break;
  case MODEL_CONSTRUCT:
    write_construct(context, state);
    break;
  }
}

// An arrow joins the starts of two slices, so each end gets an empty slice of its own.
static void write_link_end(struct chrome *chrome, const struct model_link *link, bool is_arrival) {
  struct output *output = chrome->output;
  const struct model_point *point = is_arrival ? &link->to : &link->from;
  json_microseconds(output, ",\n{\"ph\":\"X\",\"dur\":0,\"ts\":", point->time);
  output_text(output, ",\"name\":\"");
  output_text(output, link_names[link->kind][1 + is_arrival]);
  output_text(output, "\",\"cat\":\"");
  output_text(output, link_names[link->kind][0]);
  json_hexadecimal(output, "\",\"bind_id\":", chrome->arrows);
  output_text(output, is_arrival ? ",\"flow_in\":true" : ",\"flow_out\":true");
  put_site(chrome, point->site);
  if (link->kind == MODEL_MESSAGE) {
    json_hexadecimal(output, ",\"communicator\":", link->object);
    json_signed(output, ",\"tag\":", link->tag);
    json_unsigned(output, ",\"bytes\":", link->bytes);
  } else if (link->kind == MODEL_HAND_OVER) {
    json_hexadecimal(output, ",\"object\":", link->object);
  }
  end_event(chrome, point->thread);
}

static void write_link(void *context, const struct model_link *link) {
  struct chrome *chrome = context;
  chrome->arrows++;
  write_link_end(chrome, link, false);
  write_link_end(chrome, link, true);
}

static void write_instant(void *context, const struct model_instant *instant) {
  struct chrome *chrome = context;
  bool is_signal = instant->kind == MODEL_SIGNAL;
  json_microseconds(chrome->output, ",\n{\"ph\":\"i\",\"s\":\"t\",\"ts\":", instant->time);
  output_text(chrome->output, is_signal ? ",\"name\":\"signal\",\"cat\":\"signal\""
                                        : ",\"name\":\"failed polls\",\"cat\":\"polls\"");
  put_site(chrome, instant->site);
  json_unsigned(chrome->output, is_signal ? ",\"signal\":" : ",\"count\":", instant->value);
  end_event(chrome, instant->thread);
}

static void end_process_event(struct output *output, const struct trace_process *process) {
  json_unsigned(output, "},\"pid\":", pid_of(process->rank));
  json_unsigned(output, ",\"tid\":", pid_of(process->rank));
  output_text(output, "}");
}

static void write_notice(void *context, const struct model_notice *notice) {
  struct chrome *chrome = context;
  json_microseconds(chrome->output, ",\n{\"ph\":\"i\",\"s\":\"p\",\"ts\":", notice->time);
  output_format(chrome->output, ",\"cat\":\"%s\",\"name\":", notice_categories[notice->kind]);
  json_quoted(chrome->output, notice->text);
  put_site(chrome, notice->site);
  end_process_event(chrome->output, notice->process);
}

static void write_counter(void *context, const struct model_counter *counter) {
  struct output *output = ((struct chrome *)context)->output;
  json_microseconds(output, ",\n{\"ph\":\"C\",\"ts\":", counter->time);
  output_text(output, ",\"name\":");
  json_quoted(output, counter->name);
  json_signed(output, ",\"args\":{\"count\":", counter->value);
  end_process_event(output, counter->process);
}

static void write_process_names(const struct chrome *chrome) {
  struct output *output = chrome->output;
  const GPtrArray *processes = chrome->model->processes;
  for (guint i = 0; i < processes->len; i++) {
    const struct trace_process *process = processes->pdata[i];
    g_autofree char *name = model_process_name(process);
    output_text(output, i ? ",\n" : "\n");
    output_text(output, "{\"ph\":\"M\",\"name\":\"process_name\",\"args\":{\"name\":");
    json_quoted(output, name);
    end_process_event(output, process);
    json_unsigned(
        output, ",\n{\"ph\":\"M\",\"name\":\"process_sort_index\",\"args\":{\"sort_index\":", process->rank);
    end_process_event(output, process);
  }
}

static void add_warnings(const struct chrome *chrome, GPtrArray *warnings) {
  if (chrome->hidden_functions)
    g_ptr_array_add(warnings,
                    g_strdup_printf("%" PRIu64 " function calls are nested more than %d deep, which "
                                    "Perfetto cannot show, and are left out",
                                    chrome->hidden_functions, MAX_FUNCTION_DEPTH));
  if (chrome->output->flushed > BROWSER_LIMIT)
    g_ptr_array_add(warnings, g_strdup("a browser may fail to load more than 1 GiB; cut the export down with "
                                       "--from, --to, --ranks or --min-duration"));
}

static bool write_chrome(struct model *model, const char *path, GError **error) {
  struct chrome chrome = {
      .model = model,
      .output = output_open(path, error),
      .sites = g_new0(struct site_json, model->trace->sites->len),
      .threads = g_new0(GString *, model->thread_count),
      .call_names = g_hash_table_new_full(NULL, NULL, NULL, free_string),
  };
  output_text(chrome.output, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
  write_process_names(&chrome);
  model_read(model,
             &(struct model_sink){&chrome, write_state, write_link, write_instant, write_notice,
                                  .counter = write_counter},
             error);
  output_text(chrome.output, "\n]}\n");
  add_warnings(&chrome, model->warnings);

  for (guint i = 0; i < model->trace->sites->len; i++) {
    free_string(chrome.sites[i].name);
    free_string(chrome.sites[i].arguments);
  }
  for (size_t i = 0; i < model->thread_count; i++)
    free_string(chrome.threads[i]);
  g_free(chrome.sites);
  g_free(chrome.threads);
  g_hash_table_unref(chrome.call_names);
  return output_commit(&chrome.output, 1);
}

const struct export_format chrome_format = {"chrome", "", .write = write_chrome};
