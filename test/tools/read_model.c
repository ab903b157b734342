// Usage: read-model list|count TRACE [FROM]
//
// `list` prints every item of the model from the time FROM on, through the workers that PARTRACE_JOBS asks
// for. `count` only counts them, to time the reading.
#include "viewer-export/model/model.h"

#include <inttypes.h>
#include <stdio.h>

#define U64 "%" PRIu64

struct listing {
  GString *text;
  uint64_t items;
};

static void add_point(GString *text, const char *role, const struct model_point *point) {
  if (point->thread)
    g_string_append_printf(text, " %s %u.%u:" U64 " %s " U64 "-" U64, role, point->thread->rank,
                           point->thread->recorded->number, point->event,
                           point->call ? point->call->name : "-", point->entered, point->time);
}

static void list_state(void *context, const struct model_state *state) {
  static const char *const kinds[] = {"life", "function",  "call",   "transfer",
                                      "hold", "construct", "region", "aside"};
  bool is_named = state->kind == MODEL_NAMED || state->kind == MODEL_ASIDE;
  const char *name = state->kind == MODEL_CALL ? state->call.function->name : state->site->function;
  g_string_append_printf(((struct listing *)context)->text,
                         "%s %u.%u:" U64 " %s " U64 "-" U64 " depth %u%s%s%s\n", kinds[state->kind],
                         state->thread->rank, state->thread->recorded->number, state->event,
                         is_named ? state->named.label->name : name, state->begin, state->end, state->depth,
                         state->is_unfinished ? " unfinished" : "", state->is_estimate ? " estimate" : "",
                         is_named && state->named.is_continued ? " continued" : "");
}

static void list_link(void *context, const struct model_link *link) {
  GString *text = ((struct listing *)context)->text;
  g_string_append_printf(text, "%s id " U64, link->kind == MODEL_MESSAGE ? "message" : "link", link->id);
  add_point(text, "from", &link->from);
  add_point(text, "to", &link->to);
  add_point(text, "posted", &link->posted);
  add_point(text, "completed", &link->completed);
  g_string_append_printf(text, " bytes " U64 "/" U64 " %s\n", link->bytes, link->posted_bytes,
                         link->label ? link->label->name : "-");
}

static void list_instant(void *context, const struct model_instant *instant) {
  if (instant->kind == MODEL_MARK)
    g_string_append_printf(((struct listing *)context)->text, "mark %s " U64 " %" PRId64 " %s\n",
                           instant->label->name, instant->time, (int64_t)instant->value, instant->text);
}

static void list_counter(void *context, const struct model_counter *counter) {
  g_string_append_printf(((struct listing *)context)->text, "counter %s of %s " U64 " %.17g\n", counter->name,
                         counter->thread ? "thread" : "process", counter->time, counter->value);
}

static void list_collective(void *context, const struct model_collective *collective) {
  GString *text = ((struct listing *)context)->text;
  g_string_append_printf(text, "collective " U64 " of %zu", collective->instance, collective->count);
  for (size_t i = 0; i < collective->count; i++)
    add_point(text, "member", &collective->members[i].point);
  g_string_append_c(text, '\n');
}

#define COUNT(kind)                                                                                          \
  static void count_##kind(void *context, const struct model_##kind *item G_GNUC_UNUSED) {                   \
    ((struct listing *)context)->items++;                                                                    \
  }
COUNT(state)
COUNT(link)
COUNT(collective)

static void pack(void *context, GByteArray *out, bool is_last G_GNUC_UNUSED) {
  struct listing *listing = context;
  g_byte_array_append(out, (const uint8_t *)&listing->items, sizeof listing->items);
  g_byte_array_append(out, (const uint8_t *)listing->text->str, (guint)listing->text->len);
  *listing = (struct listing){.text = g_string_truncate(listing->text, 0)};
}

static void unpack(void *context, const uint8_t *data, size_t size, bool is_last G_GNUC_UNUSED) {
  struct listing *listing = context;
  uint64_t items;
  memcpy(&items, data, sizeof items);
  listing->items += items;
  g_string_append_len(listing->text, (const char *)data + sizeof items, (gssize)(size - sizeof items));
}

int main(int argc, char **argv) {
  GError *error = NULL;
  struct trace *trace = argc >= 3 ? trace_open(argv[2], &error) : NULL;
  if (!trace) {
    fprintf(stderr, "%s\n", error ? error->message : "usage: read-model list|count TRACE [FROM]");
    return 1;
  }
  struct listing listing = {.text = g_string_new(NULL)};
  struct model_sink sink = {&listing, count_state, count_link, .collective = count_collective};
  if (g_str_equal(argv[1], "list"))
    sink = (struct model_sink){&listing,
                               list_state,
                               list_link,
                               list_instant,
                               .counter = list_counter,
                               .collective = list_collective};
  sink.pack = pack;
  sink.unpack = unpack;
  struct model *model = model_open(
      trace, &(struct model_filter){argc > 3 ? g_ascii_strtoull(argv[3], NULL, 10) : 0, .to = UINT64_MAX});
  if (!model_read(model, &sink, &error))
    fprintf(stderr, "%s\n", error->message);
  fputs(listing.text->str, stdout);
  if (listing.items)
    printf(U64 " items\n", listing.items);
  for (guint i = 0; i < model->warnings->len; i++)
    printf("warning: %s\n", (const char *)model->warnings->pdata[i]);
  g_string_free(listing.text, true);
  model_close(model);
  trace_close(trace);
  return error != NULL;
}
