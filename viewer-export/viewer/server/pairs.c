// What passes between two ranks or two threads, for the matrix.
#include "viewer-export/model/model.h"
#include "viewer-export/viewer/server/items.h"

enum { MAX_THREADS_IN_MATRIX = 256 };

static bool is_hand_over(const struct index *index, const struct record *link) {
  return catalog_label(index->catalog, link->label)->variant == MODEL_HAND_OVER &&
         link->source < index->threads->len;
}

static uint64_t rank_of(const struct index *index, size_t thread) {
  return index_thread_at(index, thread)->recorded->process->rank;
}

static bool is_message_from(const struct index *index, const struct record *link, uint64_t rank) {
  uint32_t kind = catalog_label(index->catalog, link->label)->variant;
  return (kind == MODEL_MESSAGE || kind == MODEL_NAMED_LINK) && link->source < index->threads->len &&
         rank_of(index, link->source) == rank;
}

static bool is_hand_over_from(const struct index *index, const struct record *link, uint64_t thread) {
  return is_hand_over(index, link) && link->source == thread;
}

struct link_search {
  struct index *index;
  bool (*matches)(const struct index *index, const struct record *link, uint64_t sender);
  uint64_t sender;
  uint64_t time;
  const struct lane *lane;
  const struct lane *first_lane; // null until one is found
  struct record first;
};

static bool take_first(void *context, const struct record *records, size_t count) {
  struct link_search *search = context;
  for (const struct record *link = records; link != records + count; link++) {
    if (link->begin >= search->time && (!search->first_lane || link->begin < search->first.begin) &&
        search->matches(search->index, link, search->sender)) {
      search->first = *link;
      search->first_lane = search->lane;
    }
  }
  return search->first_lane != search->lane;
}

static void search_receiver(struct link_search *search, size_t thread) {
  search->lane = index_thread_at(search->index, thread)->links;
  if (search->lane)
    series_walk(&search->lane->series, &search->index->home,
                &(struct series_walk){search->time, UINT64_MAX, .context = search, .take = take_first});
}

void answer_message(struct request *request) {
  struct index *index = request->index;
  struct link_search search = {index, is_message_from,
                               .sender = request_item(request, "from", index->trace->rank_count)};
  uint64_t receiver = request_item(request, "to", index->trace->rank_count);
  search.time = request_number(request, "time", 0, REQUEST_MAX_TIME);
  for (guint i = 0; i < index->threads->len && !request->refusal; i++)
    if (rank_of(index, i) == receiver)
      search_receiver(&search, i);
  if (search.first_lane)
    items_write(request, "link", search.first_lane, &search.first);
}

void answer_hand_over(struct request *request) {
  struct index *index = request->index;
  struct link_search search = {index, is_hand_over_from,
                               .sender = request_item(request, "from", index->threads->len)};
  size_t receiver = request_item(request, "to", index->threads->len);
  search.time = request_number(request, "time", 0, REQUEST_MAX_TIME);
  if (!request->refusal)
    search_receiver(&search, receiver);
  if (search.first_lane)
    items_write(request, "link", search.first_lane, &search.first);
}

struct tally {
  const struct index *index;
  uint64_t counts[MAX_THREADS_IN_MATRIX]; // by sender
};

static bool count_hand_overs(void *context, const struct record *records, size_t count) {
  struct tally *tally = context;
  for (const struct record *link = records; link != records + count; link++)
    if (is_hand_over(tally->index, link))
      tally->counts[link->source]++;
  return true;
}

static void write_hand_overs_to(const struct request *request, guint receiver) {
  struct index *index = request->index;
  const struct lane *links = index_thread_at(index, receiver)->links;
  struct tally tally = {.index = index};
  if (links)
    series_walk(&links->series, &index->home,
                &(struct series_walk){0, UINT64_MAX, .context = &tally, .take = count_hand_overs});
  for (guint sender = 0; sender < index->threads->len; sender++) {
    if (!tally.counts[sender])
      continue;
    reply_open_object(request->reply, NULL);
    reply_number(request->reply, "sender", sender);
    reply_number(request->reply, "receiver", receiver);
    reply_number(request->reply, "count", tally.counts[sender]);
    reply_close_object(request->reply);
  }
}

void answer_hand_overs(struct request *request) {
  guint threads = request->index->threads->len;
  if (threads > MAX_THREADS_IN_MATRIX) {
    request_refuse(request, MHD_HTTP_CONFLICT,
                   "hand-overs are counted for up to %d threads, and this run has %u", MAX_THREADS_IN_MATRIX,
                   threads);
    return;
  }
  reply_open_array(request->reply, "pairs");
  for (guint receiver = 0; receiver < threads; receiver++)
    write_hand_overs_to(request, receiver);
  reply_close_array(request->reply);
}
