#include "viewer-export/viewer/server/items.h"

#include "viewer-export/model/model.h"
#include "viewer-export/viewer/server/events.h"

#include <inttypes.h>

enum { MAX_LINKS = 32 };

// The model spreads events of one time by a few nanoseconds each.
enum { EVENT_SPREAD = 1000 };

static void write_object(GString *reply, uint64_t object) {
  if (object)
    reply_take_text(reply, "object", g_strdup_printf("0x%" PRIx64, object));
}

static void write_details(const struct request *request, const struct label *label,
                          const struct record *record) {
  GString *reply = request->reply;
  bool is_call = label->key.kind == LABEL_call;
  if (label->key.kind == LABEL_mark || label->key.kind == LABEL_region) {
    reply_text(reply, "text", index_text_of(request->index, record->object));
    if (index_has_value(record->object))
      reply_integer(reply, "value", (int64_t)record->bytes);
    return;
  }
  if (is_call && label->category == CATEGORY_message) {
    reply_integer(reply, "peer", index_peer_of(record->object));
    reply_integer(reply, "tag", index_tag_of(record->object));
  } else if (is_call && label->variant == ROLE_thread_join) {
    reply_number(reply, "joined", record->object);
  } else if (label->key.kind == LABEL_link && label->variant != MODEL_HAND_OVER) {
    reply_integer(reply, "tag", (int64_t)record->object);
  } else {
    write_object(reply, record->object);
  }
  reply_number(reply, "bytes", record->bytes);
}

void items_write(const struct request *request, const char *key, const struct lane *lane,
                 const struct record *record) {
  GString *reply = request->reply;
  const struct label *label = catalog_label(request->index->catalog, record->label);
  bool is_link = lane->key.kind == LANE_links;
  reply_open_object(reply, key);
  reply_number(reply, "lane", lane->id);
  reply_integer(reply, "thread", lane->key.thread);
  reply_number(reply, "label", label->id);
  reply_number(reply, "begin", record->begin);
  reply_number(reply, "end", record->end);
  reply_number(reply, is_link ? "source" : "event",
               is_link ? MIN(record->source, request->index->threads->len - 1) : record->event);
  reply_boolean(reply, "isUnfinished", record->is_unfinished);
  write_details(request, label, record);
  reply_close_object(reply);
}

static int compare_depths(const void *left, const void *right) {
  return (int)(*(const struct lane *const *)left)->key.depth -
         (int)(*(const struct lane *const *)right)->key.depth;
}

void items_write_open(const struct request *request, const struct index_thread *thread, enum lane_kind kind,
                      uint64_t time) {
  g_autoptr(GPtrArray) lanes = g_ptr_array_copy(thread->lanes, NULL, NULL);
  g_ptr_array_sort(lanes, compare_depths);
  for (guint i = 0; i < lanes->len; i++) {
    const struct lane *lane = lanes->pdata[i];
    struct record record;
    if (lane->key.kind == kind && series_find(&lane->series, &request->index->home, time, 0, &record))
      items_write(request, NULL, lane, &record);
  }
}

struct link_search {
  const struct request *request;
  const struct lane *lane;
  int32_t thread;
  const struct record *state;
  unsigned count;
};

static bool take_touching_links(void *context, const struct record *records, size_t count) {
  struct link_search *search = context;
  const struct record *state = search->state;
  for (const struct record *link = records; link != records + count && search->count < MAX_LINKS; link++) {
    bool arrives = search->lane->key.thread == search->thread && link->end <= state->end;
    bool leaves = link->source == (uint64_t)search->thread && link->begin >= state->begin;
    if (arrives || leaves) {
      items_write(search->request, NULL, search->lane, link);
      search->count++;
    }
  }
  return search->count < MAX_LINKS;
}

static void write_surroundings(const struct request *request, const struct lane *lane,
                               const struct record *record) {
  struct index *index = request->index;
  const struct index_thread *thread = index_thread_at(index, (size_t)lane->key.thread);
  items_write(request, "item", lane, record);
  reply_open_array(request->reply, "stack");
  items_write_open(request, thread, LANE_aside, record->begin);
  items_write_open(request, thread, LANE_nested, record->begin);
  reply_close_array(request->reply);
  reply_open_array(request->reply, "links");
  struct link_search search = {request, .thread = lane->key.thread, .state = record};
  for (guint i = 0; lane->key.kind == LANE_activity && i < index->threads->len; i++)
    if ((search.lane = index_thread_at(index, i)->links) && search.count < MAX_LINKS)
      series_walk(
          &search.lane->series, &index->home,
          &(struct series_walk){record->begin, record->end, .context = &search, .take = take_touching_links});
  reply_close_array(request->reply);
}

void answer_item(struct request *request) {
  struct index *index = request->index;
  size_t id = request_item(request, "lane", index->lanes->len);
  uint64_t time = request_number(request, "time", 0, REQUEST_MAX_TIME);
  uint64_t reach = request_number(request, "reach", 0, REQUEST_MAX_TIME);
  if (request->refusal)
    return;
  const struct lane *lane = index->lanes->pdata[id];
  struct record record;
  if (lane->series.kind != SERIES_STATES || lane->key.thread == INDEX_NO_THREAD)
    request_refuse(request, MHD_HTTP_BAD_REQUEST, "lane %zu holds no states", id);
  else if (series_find(&lane->series, &index->home, time, reach, &record))
    write_surroundings(request, lane, &record);
}

struct event_search {
  uint64_t event;
  const struct lane *lane;
  const struct lane *best_lane;
  struct record best;
};

static bool take_latest_begun(void *context, const struct record *records, size_t count) {
  struct event_search *search = context;
  for (const struct record *record = records; record != records + count; record++)
    if (record->event <= search->event && (!search->best_lane || record->event > search->best.event)) {
      search->best = *record;
      search->best_lane = search->lane;
    }
  return true;
}

void answer_event(struct request *request) {
  struct index *index = request->index;
  struct named_event event = events_parse(request);
  if (request->refusal)
    return;
  const struct index_thread *thread = index_thread_at(index, event.thread);
  struct event_clock clock = {0};
  uint64_t time = events_find_time(&clock, thread->recorded, event.index);
  events_clear_clock(&clock);
  reply_number(request->reply, "thread", event.thread);
  reply_number(request->reply, "time", time);
  struct event_search search = {.event = event.index};
  for (guint i = 0; i < thread->lanes->len; i++) {
    search.lane = thread->lanes->pdata[i];
    if (search.lane->key.kind == LANE_activity || search.lane->key.kind == LANE_nested)
      series_walk(
          &search.lane->series, &index->home,
          &(struct series_walk){time, time + EVENT_SPREAD, .context = &search, .take = take_latest_begun});
  }
  if (search.best_lane)
    write_surroundings(request, search.best_lane, &search.best);
}
