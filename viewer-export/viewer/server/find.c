// Searches that go over all lanes.
#include "viewer-export/model/model.h"
#include "viewer-export/viewer/server/items.h"
#include "viewer-export/viewer/server/match.h"

enum { FOUND_AT_ONCE = 50 };

struct found {
  struct record record;
  const struct lane *lane;
};

// Records are ordered by their begin, and then by their lane.
struct search {
  const struct match *match;
  bool is_backward;
  size_t wanted;
  uint64_t time; // what is found comes after this place
  uint64_t lane_id;
  const struct lane *lane;
  GArray *found; // of struct found, the nearest first
};

static bool precedes(const struct search *search, uint64_t time, uint64_t lane, uint64_t other_time,
                     uint64_t other_lane) {
  if (time != other_time)
    return (time < other_time) != search->is_backward;
  return lane != other_lane && (lane < other_lane) != search->is_backward;
}

static const struct found *found_at(const struct search *search, guint place) {
  return &g_array_index(search->found, struct found, place);
}

static enum series_verdict judge(void *context, const struct series_node *node) {
  const struct search *search = context;
  if (search->found->len == search->wanted) {
    uint64_t furthest = found_at(search, search->found->len - 1)->record.begin;
    if (search->is_backward ? node->end < furthest : node->begin > furthest)
      return SERIES_SKIP;
  }
  return node->labels & search->match->possible ? SERIES_TAKE : SERIES_SKIP;
}

static bool take(void *context, const struct record *records, size_t count) {
  struct search *search = context;
  for (size_t i = 0; i < count; i++) {
    struct found next = {records[search->is_backward ? count - 1 - i : i], search->lane};
    if (!match_has(search->match, &next.record) ||
        !precedes(search, search->time, search->lane_id, next.record.begin, next.lane->id + 1))
      continue;
    guint place = search->found->len;
    while (place &&
           precedes(search, next.record.begin, next.lane->id, found_at(search, place - 1)->record.begin,
                    found_at(search, place - 1)->lane->id))
      place--;
    if (place == search->wanted)
      return false;
    g_array_insert_val(search->found, place, next);
    g_array_set_size(search->found, MIN(search->found->len, search->wanted));
  }
  return true;
}

static void search_lanes(struct index *index, struct search *search, const GPtrArray *lanes) {
  struct series_walk walk = {search->is_backward ? 0 : search->time,
                             search->is_backward ? search->time : UINT64_MAX,
                             .is_backward = search->is_backward,
                             .context = search,
                             .judge = judge,
                             .take = take};
  for (guint i = 0; i < lanes->len; i++) {
    search->lane = lanes->pdata[i];
    if (search->lane->series.kind == SERIES_STATES)
      series_walk(&search->lane->series, &index->home, &walk);
  }
}

static struct match *require_match(struct request *request) {
  struct match *match = match_parse(request);
  if (!match)
    request_refuse(request, MHD_HTTP_BAD_REQUEST, "a search needs 'find', 'label', or 'file' and 'line'");
  return match;
}

// The parameter `lane` counts from 1, so that 0 comes before all.
void answer_find(struct request *request) {
  g_autofree struct match *match = require_match(request);
  g_autoptr(GArray) found = g_array_new(false, false, sizeof(struct found));
  struct search search = {match, request_is_backward(request), FOUND_AT_ONCE, .found = found};
  search.time = request_number(request, "time", 0, REQUEST_MAX_TIME);
  search.lane_id = request_number(request, "lane", 0, UINT32_MAX);
  if (!match || request->refusal)
    return;
  reply_open_array(request->reply, "labels");
  for (guint id = 0; id < match->label_count; id++)
    if (match->by_label[id])
      reply_number(request->reply, NULL, id);
  reply_close_array(request->reply);
  search_lanes(request->index, &search, request->index->lanes);
  reply_open_array(request->reply, "items");
  for (guint i = 0; i < found->len; i++)
    items_write(request, NULL, found_at(&search, i)->lane, &found_at(&search, i)->record);
  reply_close_array(request->reply);
}

void answer_matching_threads(struct request *request) {
  g_autofree struct match *match = require_match(request);
  if (!match || request->refusal)
    return;
  g_autoptr(GArray) found = g_array_new(false, false, sizeof(struct found));
  reply_open_array(request->reply, "threads");
  for (guint i = 0; i < request->index->threads->len; i++) {
    struct search search = {match, .wanted = 1, .found = g_array_set_size(found, 0)};
    search_lanes(request->index, &search, index_thread_at(request->index, i)->lanes);
    if (found->len)
      reply_number(request->reply, NULL, i);
  }
  reply_close_array(request->reply);
}
