// One moment of the job, for the concurrency graph, and the moments next to it.
#include "viewer-export/viewer/server/items.h"

enum { MAX_LINKS_PER_THREAD = 8 };

struct link_search {
  const struct request *request;
  const struct lane *lane;
  uint64_t time;
  uint64_t call_end; // 0 outside calls
  unsigned count;
};

// Those that are under way, and those that the open call waits for.
static bool take_links(void *context, const struct record *records, size_t count) {
  struct link_search *search = context;
  for (const struct record *link = records; link != records + count; link++)
    if (link->end > search->time && (link->begin <= search->time || link->end <= search->call_end) &&
        search->count++ < MAX_LINKS_PER_THREAD)
      items_write(search->request, NULL, search->lane, link);
  return search->count < MAX_LINKS_PER_THREAD;
}

static void write_thread(const struct request *request, guint number, uint64_t time) {
  struct index *index = request->index;
  const struct index_thread *thread = index_thread_at(index, number);
  GString *reply = request->reply;
  reply_open_object(reply, NULL);
  reply_number(reply, "thread", number);
  const struct lane *lane = index_main_lane(index, thread);
  struct record call = {0};
  bool is_in_call = lane && series_find(&lane->series, &index->home, time, 0, &call);
  if (is_in_call)
    items_write(request, "call", lane, &call);
  reply_open_array(reply, "stack");
  if (!is_in_call)
    items_write_open(request, thread, LANE_nested, time);
  reply_close_array(reply);
  reply_open_array(reply, "holds");
  items_write_open(request, thread, LANE_hold, time);
  reply_close_array(reply);
  reply_open_array(reply, "links");
  struct link_search search = {request, thread->links, time, .call_end = is_in_call ? call.end : 0};
  if (search.lane)
    series_walk(
        &search.lane->series, &index->home,
        &(struct series_walk){time, MAX(time, search.call_end), .context = &search, .take = take_links});
  reply_close_array(reply);
  reply_close_object(reply);
}

void answer_moment(struct request *request) {
  uint64_t time = request_number(request, "time", 0, REQUEST_MAX_TIME);
  reply_open_array(request->reply, "threads");
  for (guint i = 0; i < request->index->threads->len && !request->refusal; i++) {
    const struct index_thread *thread = index_thread_at(request->index, i);
    if (thread->begin <= time && time < thread->end)
      write_thread(request, i, time);
  }
  reply_close_array(request->reply);
}

struct change {
  const struct catalog *catalog;
  uint64_t time;
  bool is_backward;
  bool is_found;
  uint64_t nearest;
  bool has_passed; // in the current lane
};

static void consider(struct change *change, uint64_t time) {
  if (change->is_backward ? time >= change->time : time <= change->time)
    return;
  change->has_passed = true;
  if (!change->is_found || (change->is_backward ? time > change->nearest : time < change->nearest))
    change->nearest = time;
  change->is_found = true;
}

// The recorder's stalls are no steps of the program.
static bool take_changes(void *context, const struct record *records, size_t count) {
  struct change *change = context;
  for (const struct record *record = records; record != records + count; record++) {
    if (catalog_label(change->catalog, record->label)->key.kind == LABEL_stall)
      continue;
    consider(change, record->begin);
    if (!record->is_unfinished)
      consider(change, record->end);
  }
  return !change->has_passed;
}

void answer_change(struct request *request) {
  struct index *index = request->index;
  struct change change = {index->catalog, .time = request_number(request, "time", 0, REQUEST_MAX_TIME)};
  change.is_backward = request_is_backward(request);
  struct series_walk walk = {change.is_backward ? 0 : change.time,
                             change.is_backward ? change.time : UINT64_MAX, .is_backward = change.is_backward,
                             .context = &change, .take = take_changes};
  for (guint i = 0; i < index->threads->len && !request->refusal; i++) {
    const struct index_thread *thread = index_thread_at(index, i);
    const struct lane *lane = index_main_lane(index, thread);
    consider(&change, thread->begin);
    if (thread->end < index->trace->duration && !thread->is_unfinished)
      consider(&change, thread->end);
    change.has_passed = false;
    if (lane)
      series_walk(&lane->series, &index->home, &walk);
  }
  if (change.is_found)
    reply_number(request->reply, "time", change.nearest);
}
