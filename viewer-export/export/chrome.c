// Chrome trace JSON, in the form that Perfetto reads without loss.
#include "viewer-export/export/caption.h"
#include "viewer-export/export/json_text.h"
#include "viewer-export/export/perfetto_rules.h"

enum { THREAD_SHIFT = 32, BAND_SHIFT = 31 };

// JSON that is written often, and so is made once.
struct site_json {
  GString *function;
  GString *arguments; // opens "args"
};

struct chrome {
  struct part *part;
  struct output *output;
  struct site_json *sites; // by id
  GHashTable *asides;      // the tids that have a name
};

static const struct site_json *find_site(struct chrome *chrome, const struct trace_site *site) {
  struct site_json *json = &chrome->sites[site->id];
  if (json->function)
    return json;
  json->function = json_quote(site->function);
  json->arguments = g_string_prepend(json_quote(site->file), ",\"args\":{\"file\":");
  g_string_append_printf(json->arguments, ",\"line\":%u", site->line);
  return json;
}

static void put_text(struct chrome *chrome, const char *text, const struct trace_site *site) {
  if (text == site->function)
    json_verbatim(chrome->output, find_site(chrome, site)->function);
  else
    json_quoted(chrome->output, text);
}

static void put_detail(struct chrome *chrome, const struct detail *detail, const struct trace_site *site) {
  static const char *const keys[] = {
#define DETAIL(key, type, description) ",\"" #key "\":",
#include "viewer-export/export/details.def"
#undef DETAIL
  };
  const char *key = keys[detail->key];
  switch (detail_descriptions[detail->key].type) {
  case VALUE_SIGNED:
    json_signed(chrome->output, key, (int64_t)detail->number);
    break;
  case VALUE_UNSIGNED:
    json_unsigned(chrome->output, key, detail->number);
    break;
  case VALUE_ADDRESS:
    json_hexadecimal(chrome->output, key, detail->number);
    break;
  case VALUE_FLAG:
    output_text(chrome->output, key);
    output_text(chrome->output, "true");
    break;
  case VALUE_TEXT:
    output_text(chrome->output, key);
    put_text(chrome, detail->text, site);
    break;
  }
}

// Leaves "args" open.
static void put_caption(struct chrome *chrome, const struct caption *caption) {
  output_text(chrome->output, ",\"name\":");
  put_text(chrome, caption->name, caption->site);
  output_text(chrome->output, ",\"cat\":");
  json_quoted(chrome->output, caption->category);
  json_verbatim(chrome->output, find_site(chrome, caption->site)->arguments);
  for (size_t i = 0; i < caption->detail_count; i++)
    put_detail(chrome, &caption->details[i], caption->site);
}

// Closes "args" and the event.
static void end_event(struct output *output, uint32_t rank, uint64_t tid) {
  json_unsigned(output, "},\"pid\":", perfetto_pid(rank));
  json_unsigned(output, ",\"tid\":", tid);
  output_text(output, "}");
}

static void end_thread_event(struct chrome *chrome, const struct model_thread *thread) {
  end_event(chrome->output, thread->rank, perfetto_tid(chrome->part->model, thread));
}

static void end_process_event(struct output *output, const struct trace_process *process) {
  end_event(output, process->rank, perfetto_pid(process->rank));
}

static void write_thread_name(struct output *output, uint32_t rank, uint64_t tid, char *name) {
  output_text(output, ",\n{\"ph\":\"M\",\"name\":\"thread_name\",\"args\":{\"name\":");
  json_quoted(output, name);
  end_event(output, rank, tid);
  g_free(name);
}

// A track with several names is a thread of its own, since other tracks take the name of their first slice.
static uint64_t find_aside_tid(struct chrome *chrome, const struct model_state *state) {
  const struct model *model = chrome->part->model;
  uint64_t tid = perfetto_pid(model->trace->rank_count) + state->thread->index +
                 model->thread_count * ((uint64_t)state->named.track->id + 1);
  if (g_hash_table_add(chrome->asides, GSIZE_TO_POINTER(tid)))
    write_thread_name(chrome->output, state->thread->rank, tid, caption_track(state));
  return tid;
}

// Perfetto makes a track for each id, and draws those with one name together.
static void begin_async_event(struct output *output, const struct model_state *state, const char *start,
                              uint64_t time) {
  uint64_t number = state->kind == MODEL_HOLD ? state->hold.slot : 1U << BAND_SHIFT | state->named.track->id;
  json_microseconds(output, start, time);
  json_hexadecimal(
      output, ",\"id2\":{\"local\":", (uint64_t)state->thread->recorded->number << THREAD_SHIFT | number);
  output_text(output, "}");
}

static void write_async(struct chrome *chrome, const struct model_state *state,
                        const struct caption *caption) {
  begin_async_event(chrome->output, state, ",\n{\"ph\":\"b\",\"ts\":", state->begin);
  put_caption(chrome, caption);
  end_thread_event(chrome, state->thread);
  begin_async_event(chrome->output, state, ",\n{\"ph\":\"e\",\"ts\":", state->end);
  output_text(chrome->output, ",\"cat\":");
  json_quoted(chrome->output, caption->category);
  output_text(chrome->output, ",\"name\":");
  json_quoted(chrome->output, caption->name);
  output_text(chrome->output, ",\"args\":{");
  end_thread_event(chrome, state->thread);
}

static void write_state(void *context, const struct model_state *state) {
  struct chrome *chrome = context;
  struct output *output = chrome->output;
  const struct model_thread *thread = state->thread;
  if (perfetto_hides(chrome->part, state))
    return;
  uint64_t tid = state->kind == MODEL_ASIDE && !caption_is_band(state)
                     ? find_aside_tid(chrome, state)
                     : perfetto_tid(chrome->part->model, thread);
  struct caption caption;
  caption_state(&caption, state);
  if (state->kind == MODEL_LIFE) {
    write_thread_name(output, thread->rank, tid, model_thread_name(thread->recorded));
  } else if (state->kind == MODEL_HOLD || caption_is_band(state)) {
    write_async(chrome, state, &caption);
  } else {
    // Perfetto truncates a duration through a double; the fourth decimal keeps the last nanosecond.
    json_microseconds(output, ",\n{\"ph\":\"X\",\"ts\":", state->begin);
    json_microseconds(output, ",\"dur\":", state->end - state->begin);
    output_text(output, "1");
    put_caption(chrome, &caption);
    end_event(output, thread->rank, tid);
  }
}

// An arrow joins the starts of two slices, so each end gets an empty slice of its own.
static void write_link_end(struct chrome *chrome, const struct model_link *link, bool is_arrival) {
  const struct model_point *point = is_arrival ? &link->to : &link->from;
  struct caption caption;
  caption_link_end(&caption, link, is_arrival);
  json_microseconds(chrome->output, ",\n{\"ph\":\"X\",\"dur\":0,\"ts\":", point->time);
  json_hexadecimal(chrome->output, ",\"bind_id\":", caption_link_id(link));
  output_text(chrome->output, is_arrival ? ",\"flow_in\":true" : ",\"flow_out\":true");
  put_caption(chrome, &caption);
  end_thread_event(chrome, point->thread);
}

static void write_link(void *context, const struct model_link *link) {
  write_link_end(context, link, false);
  write_link_end(context, link, true);
}

static void write_instant(void *context, const struct model_instant *instant) {
  struct chrome *chrome = context;
  struct caption caption;
  caption_instant(&caption, instant);
  json_microseconds(chrome->output, ",\n{\"ph\":\"i\",\"s\":\"t\",\"ts\":", instant->time);
  put_caption(chrome, &caption);
  end_thread_event(chrome, instant->thread);
}

static void write_notice(void *context, const struct model_notice *notice) {
  struct chrome *chrome = context;
  struct caption caption;
  caption_notice(&caption, notice);
  json_microseconds(chrome->output, ",\n{\"ph\":\"i\",\"s\":\"p\",\"ts\":", notice->time);
  put_caption(chrome, &caption);
  end_process_event(chrome->output, notice->process);
}

// The format has counters only for processes. Perfetto names one by its name and its key.
static void write_counter(void *context, const struct model_counter *counter) {
  struct output *output = ((struct chrome *)context)->output;
  g_autofree char *own =
      counter->thread ? g_strdup_printf("%s of thread %u", counter->name, counter->thread->recorded->number)
                      : NULL;
  const char *plain_key = g_str_equal(counter->name, "threads") ? "count" : "value";
  json_microseconds(output, ",\n{\"ph\":\"C\",\"ts\":", counter->time);
  output_text(output, ",\"name\":");
  json_quoted(output, own ? own : counter->name);
  output_text(output, ",\"args\":{");
  json_quoted(output, *counter->label->unit ? counter->label->unit : plain_key);
  output_text(output, ":");
  output->cursor = digits_real(output_reserve(output, DIGITS_MAX_REAL), counter->value);
  end_process_event(output, counter->process);
}

static void encode_chrome(struct part *part) {
  guint site_count = part->model->trace->sites->len;
  struct chrome chrome = {part, part->stream, g_new0(struct site_json, site_count),
                          g_hash_table_new(NULL, NULL)};
  part_read(part, &(struct model_sink){&chrome, write_state, write_link, write_instant, write_notice,
                                       write_counter, .takes_any_order = true});
  for (guint i = 0; i < site_count; i++)
    if (chrome.sites[i].function) {
      g_string_free(chrome.sites[i].function, true);
      g_string_free(chrome.sites[i].arguments, true);
    }
  g_free(chrome.sites);
  g_hash_table_unref(chrome.asides);
}

static void write_process_names(const struct model *model, struct output *output) {
  for (guint i = 0; i < model->processes->len; i++) {
    const struct trace_process *process = model->processes->pdata[i];
    g_autofree char *name = model_process_name(process);
    output_text(output, i ? ",\n" : "\n");
    output_text(output, "{\"ph\":\"M\",\"name\":\"process_name\",\"args\":{\"name\":");
    json_quoted(output, name);
    end_process_event(output, process);
    json_unsigned(
        output, ",\n{\"ph\":\"M\",\"name\":\"process_sort_index\",\"args\":{\"sort_index\":", process->order);
    end_process_event(output, process);
  }
}

static bool write_chrome(struct model *model, const char *path, GError **error) {
  struct output *output = output_open(path, error);
  output_text(output, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
  write_process_names(model, output);
  struct part_totals totals = parts_append(model, &chrome_format, output);
  output_text(output, "\n]}\n");
  perfetto_warn(model, totals, output->flushed, "--format perfetto takes about a third of that; or ");
  return output_commit(&output, 1);
}

const struct export_format chrome_format = {"chrome", "", write_chrome, .encode = encode_chrome};
