// Our logs pair messages as MPI does: in order, within a communicator, source, destination and tag. A message
// that would overtake another there gets a communicator of its own, a lane, and so keeps its partner.
#include "viewer-export/import/relations.h"

#include <string.h>

enum { MAX_LANES = 16, LANE_SHIFT = 32 };

struct channel {
  const struct import_process *sender;
  const struct import_process *receiver;
  uint64_t communicator;
  int64_t tag;
  uint64_t lane;
  // Of its last message.
  struct import_point sent;
  struct import_point posted;
};

static guint hash_channel(const void *key) {
  const struct channel *channel = key;
  uint64_t mixed = ((uintptr_t)channel->sender * 8191 + (uintptr_t)channel->receiver) * 8191 +
                   (uint64_t)channel->tag * MAX_LANES + channel->lane;
  return (guint)(((mixed ^ channel->communicator) * 0x9e3779b97f4a7c15U) >> 32);
}

static gboolean is_same_channel(const void *first, const void *second) {
  return memcmp(first, second, offsetof(struct channel, sent)) == 0;
}

static bool follows(struct import_point point, struct import_point last) {
  return point.time > last.time ||
         (point.time == last.time && point.thread == last.thread && point.order > last.order);
}

static uint64_t choose_lane(struct staging *staging, struct channel wanted) {
  if (!staging->channels)
    staging->channels = g_hash_table_new_full(hash_channel, is_same_channel, g_free, NULL);
  for (; wanted.lane < MAX_LANES; wanted.lane++) {
    struct channel *channel = g_hash_table_lookup(staging->channels, &wanted);
    if (!channel)
      g_hash_table_add(staging->channels, g_memdup2(&wanted, sizeof wanted));
    else if (follows(wanted.sent, channel->sent) && follows(wanted.posted, channel->posted))
      *channel = wanted;
    else
      continue;
    return wanted.lane;
  }
  return MAX_LANES + ++staging->last_key;
}

void relations_add_message(struct staging *staging, struct import_arrow arrow) {
  struct import_process *sender = arrow.from.thread->process;
  struct import_process *receiver = arrow.to.thread->process;
  struct import_point posted = {arrow.to.thread, MIN(arrow.posted, arrow.to.time), arrow.to.order};
  // A negative tag would be a wildcard.
  int64_t tag = arrow.tag < 0 ? (uint32_t)arrow.tag : arrow.tag;
  uint64_t lane = choose_lane(staging, (struct channel){sender, receiver, arrow.communicator, tag,
                                                        .sent = arrow.from, .posted = posted});
  struct import_item item = {
      ITEM_SEND, .is_floating = true,
      .message = {receiver, arrow.communicator ^ lane << LANE_SHIFT, tag, arrow.bytes, ++sender->requests}};
  staging_add(staging, arrow.from, item);
  item.message.peer = sender;
  item.message.request = ++receiver->requests;
  item.kind = ITEM_POST;
  if (posted.time < arrow.to.time)
    staging_add(staging, posted, item);
  item.kind = posted.time < arrow.to.time ? ITEM_RECEIVE : ITEM_POST_AND_RECEIVE;
  staging_add(staging, arrow.to, item);
  staging->messages++;
}

static void add_thread_item(struct staging *staging, enum import_item_kind kind, struct import_point point,
                            struct import_point other) {
  struct import_thread **slot = staging_allocate(staging, sizeof(struct import_thread *));
  *slot = other.thread;
  staging_add(staging, point, (struct import_item){kind, .is_floating = true, .other = slot});
}

void relations_add_link(struct staging *staging, struct import_arrow arrow, const char *name,
                        const char *category) {
  const char *own = staging->is_ours ? category : "";
  if (g_str_equal(own, "creation")) {
    add_thread_item(staging, ITEM_SPAWN, arrow.from, arrow.to);
  } else if (g_str_equal(own, "join")) {
    add_thread_item(staging, ITEM_JOIN,
                    (struct import_point){arrow.to.thread, MIN(arrow.posted, arrow.to.time),
                                          arrow.posted < arrow.to.time ? UINT32_MAX : arrow.to.order},
                    arrow.from);
  } else if (!g_str_equal(own, "hand-over")) { // the calls give these again
    struct import_item item = {ITEM_LINK_START, .name = staging_label(staging, name, category),
                               .message = {.tag = arrow.tag, arrow.bytes, ++staging->last_key}};
    staging_add(staging, arrow.from, item);
    item.kind = ITEM_LINK_END;
    staging_add(staging, arrow.to, item);
  }
}

void relations_add_collective(struct staging *staging, struct import_point point, uint64_t id,
                              const struct import_process *root, uint64_t sent_bytes,
                              uint64_t received_bytes) {
  struct import_communicator *communicator = staging_communicator(staging, id);
  struct import_process *process = point.thread->process;
  guint instance = GPOINTER_TO_UINT(g_hash_table_lookup(communicator->instances, process));
  g_hash_table_insert(communicator->instances, process, GUINT_TO_POINTER(instance + 1));
  if (!instance && !communicator->is_defined)
    g_ptr_array_add(communicator->members, process);
  if (root) {
    g_ptr_array_set_size(communicator->roots, (gint)MAX(communicator->roots->len, instance + 1));
    communicator->roots->pdata[instance] = (void *)root;
  }
  staging_add(
      staging, point,
      (struct import_item){ITEM_COLLECTIVE, .collective = {communicator, root, sent_bytes, received_bytes,
                                                           root ? 0 : (uint64_t)instance + 1}});
}
