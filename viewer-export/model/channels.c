#include "viewer-export/model/channels.h"

// Halves come and go by the thousand in each round, more than malloc keeps at hand.
enum { MAX_SPARE_HALVES = 1 << 16 };
static _Thread_local GList *spare_halves;
static _Thread_local size_t spare_count;

struct half *half_new(void) {
  struct half *half = spare_halves ? (struct half *)spare_halves : g_new(struct half, 1);
  if (spare_halves) {
    spare_halves = spare_halves->next;
    spare_count--;
  }
  half->channel = NULL;
  half->held_up = NULL;
  half->inference = NULL;
  return half;
}

void half_free(void *untyped) {
  struct half *half = untyped;
  g_clear_pointer(&half->held_up, g_array_unref);
  if (half->inference) {
    g_free(half->inference->send);
    g_free(half->inference);
  }
  if (spare_count == MAX_SPARE_HALVES) {
    g_free(half);
    return;
  }
  half->in_channel.next = spare_halves;
  spare_halves = &half->in_channel;
  spare_count++;
}

static guint hash_envelope(const void *key) {
  const struct envelope *envelope = key;
  uint64_t mixed = envelope->communicator + ((uint64_t)envelope->source << 32) + (uint64_t)envelope->tag;
  return (guint)((mixed * 0x9e3779b97f4a7c15U) >> 32);
}

static size_t recent_place(const struct envelope *envelope) {
  return hash_envelope(envelope) / (UINT32_MAX / CHANNELS_RECENT + 1);
}

static gboolean is_same_envelope(const void *first, const void *second) {
  return envelope_equals(first, second);
}

static void free_channel(void *data) {
  struct channel *channel = data;
  for (GList *item; (item = g_queue_pop_head_link(&channel->sends));)
    half_free(item->data);
  for (GList *item; (item = g_queue_pop_head_link(&channel->receives));)
    if (((struct half *)item->data)->end.thread)
      half_free(item->data);
  g_free(channel);
}

struct channels channels_start(void) {
  return (struct channels){.all = g_hash_table_new_full(hash_envelope, is_same_envelope, free_channel, NULL)};
}

void channels_finish(struct channels *channels) {
  g_clear_pointer(&channels->all, g_hash_table_unref);
  channels->waiting = 0;
  while (spare_halves)
    g_free(half_new());
}

struct channel *channels_find(const struct channels *channels, const struct envelope *envelope) {
  struct channel *recent = channels->recent[recent_place(envelope)];
  return recent && envelope_equals(&recent->envelope, envelope)
             ? recent
             : g_hash_table_lookup(channels->all, envelope);
}

void channels_drop_if_idle(struct channels *channels, struct channel *channel) {
  if (!channel->sends.length && !channel->receives.length &&
      channels->recent[recent_place(&channel->envelope)] != channel)
    g_hash_table_remove(channels->all, channel);
}

struct channel *channels_obtain(struct channels *channels, const struct envelope *envelope) {
  struct channel *channel = channels_find(channels, envelope);
  if (!channel) {
    channel = g_new(struct channel, 1);
    *channel = (struct channel){.envelope = *envelope};
    g_hash_table_add(channels->all, channel);
  }
  struct channel **place = &channels->recent[recent_place(envelope)];
  struct channel *displaced = *place;
  *place = channel;
  if (displaced && displaced != channel)
    channels_drop_if_idle(channels, displaced);
  return channel;
}

void channels_enqueue(struct channels *channels, GQueue *queue, struct half *half) {
  GList *before = queue->head && ((struct half *)queue->head)->request <= half->request ? queue->tail : NULL;
  while (before && ((struct half *)before)->request > half->request)
    before = before->prev;
  half->in_channel = (GList){.data = half};
  if (before == queue->tail)
    g_queue_push_tail_link(queue, &half->in_channel);
  else
    g_queue_insert_after_link(queue, before, &half->in_channel);
  channels->waiting++;
}

struct half *channels_dequeue(struct channels *channels, GQueue *queue, GList *item) {
  if (item == queue->head)
    g_queue_pop_head_link(queue);
  else
    g_queue_unlink(queue, item);
  channels->waiting--;
  return item->data;
}
