// Within a channel, the k-th send pairs with the k-th receive in order of posting. A receive joins its
// channel only when its source and tag are known, and may yet be cancelled, so a completed receive is held
// up while an earlier one that could have taken a message of its channel is pending.
#include "viewer-export/model/messages.h"

enum { ANY = -1 };

struct envelope {
  uint64_t communicator;
  int64_t source;
  int64_t tag;
};

// One with ANY in its envelope has only pending receives.
struct channel {
  struct envelope envelope;
  GQueue sends;    // by request
  GQueue receives; // by request
  size_t completed;
  uint64_t held_up_by; // the request whose `held_up` lists this channel
};

// A send, or the start of a receive.
struct half {
  GList in_channel;
  uint64_t request;
  struct model_point point;
  uint64_t bytes;
};

struct receive {
  struct half half;
  bool is_complete;
  struct channel *channel; // null once its outcome was inferred
  GArray *held_up;         // of struct envelope; may be null
  struct half *inferred_send;
  struct envelope inferred; // the source is ANY if it took no message
};

struct inbox {
  const struct trace_process *process;
  GHashTable *channels; // a set; null once the inbox overflowed
  GHashTable *pending;  // receives by request
  size_t waiting;       // halves in channels
  size_t completed;     // receives in channels
  size_t wildcards;     // pending receives in channels with ANY
  bool has_ended;
  bool has_misjudged;
};

struct messages {
  struct emitter *emitter;
  GHashTable *inboxes; // by rank
  GArray *unsettled;   // of struct envelope: channels of the current inbox that may have new pairs
  size_t waiting;
  size_t max_held_up;
};

static guint hash_envelope(const void *key) {
  const struct envelope *envelope = key;
  uint64_t mixed = envelope->communicator + ((uint64_t)envelope->source << 32) + (uint64_t)envelope->tag;
  return (guint)((mixed * 0x9e3779b97f4a7c15U) >> 32);
}

static gboolean is_same_envelope(const void *first, const void *second) {
  return memcmp(first, second, sizeof(struct envelope)) == 0;
}

static bool is_wildcard(const struct envelope *envelope) {
  return envelope->source == ANY || envelope->tag == ANY;
}

static bool accepts(const struct envelope *pattern, const struct envelope *envelope) {
  return pattern->communicator == envelope->communicator &&
         (pattern->source == ANY || pattern->source == envelope->source) &&
         (pattern->tag == ANY || pattern->tag == envelope->tag);
}

static struct inbox *find_inbox(const struct messages *messages, int64_t rank) {
  return g_hash_table_lookup(messages->inboxes, GSIZE_TO_POINTER(rank));
}

static struct inbox *find_open_inbox(const struct messages *messages, int64_t rank) {
  struct inbox *inbox = find_inbox(messages, rank);
  return inbox && inbox->channels ? inbox : NULL;
}

static struct channel *obtain_channel(struct inbox *inbox, struct envelope envelope) {
  struct channel *channel = g_hash_table_lookup(inbox->channels, &envelope);
  if (!channel) {
    channel = g_new(struct channel, 1);
    *channel = (struct channel){.envelope = envelope};
    g_hash_table_add(inbox->channels, channel);
  }
  return channel;
}

static void enqueue(struct messages *messages, struct inbox *inbox, GQueue *queue, struct half *half) {
  const struct half *first = g_queue_peek_head(queue);
  GList *before = first && first->request < half->request ? queue->tail : NULL;
  while (before && ((struct half *)before->data)->request > half->request)
    before = before->prev;
  half->in_channel = (GList){.data = half};
  g_queue_insert_after_link(queue, before, &half->in_channel);
  inbox->waiting++;
  messages->waiting++;
}

static struct half *dequeue(struct messages *messages, struct inbox *inbox, GQueue *queue, GList *item) {
  g_queue_unlink(queue, item);
  inbox->waiting--;
  messages->waiting--;
  return item->data;
}

static void free_receive(void *data) {
  struct receive *receive = data;
  g_clear_pointer(&receive->held_up, g_array_unref);
  g_free(receive->inferred_send);
  g_free(receive);
}

// Takes a pending receive out of its channel, which lets those behind it go on.
static void withdraw(struct messages *messages, struct inbox *inbox, struct receive *receive) {
  struct channel *channel = g_steal_pointer(&receive->channel);
  dequeue(messages, inbox, &channel->receives, &receive->half.in_channel);
  inbox->wildcards -= is_wildcard(&channel->envelope);
  g_array_append_val(messages->unsettled, channel->envelope);
  if (receive->held_up)
    g_array_append_vals(messages->unsettled, receive->held_up->data, receive->held_up->len);
}

static void emit_message(const struct messages *messages, const struct envelope *envelope,
                         const struct half *send, const struct receive *receive) {
  emit_link(messages->emitter,
            (struct model_link){MODEL_MESSAGE, send->point, receive->half.point, envelope->communicator,
                                envelope->tag, .bytes = send->bytes, .posted_bytes = receive->half.bytes});
}

// The earliest pending receive that may come before all of the channel's completed ones.
static struct receive *find_obstacle(const struct inbox *inbox, const struct channel *channel) {
  struct receive *earliest = channel->receives.head->data;
  const struct envelope *own = &channel->envelope;
  const struct envelope patterns[] = {{own->communicator, ANY, own->tag},
                                      {own->communicator, own->source, ANY},
                                      {own->communicator, ANY, ANY}};
  for (size_t i = 0; inbox->wildcards && i < G_N_ELEMENTS(patterns); i++) {
    struct channel *wild = g_hash_table_lookup(inbox->channels, &patterns[i]);
    struct receive *first = wild ? g_queue_peek_head(&wild->receives) : NULL;
    if (first && first->half.request < earliest->half.request)
      earliest = first;
  }
  return earliest->is_complete ? NULL : earliest;
}

static bool has_spare_send(const struct channel *channel) {
  return channel->sends.length > channel->completed;
}

static uint64_t first_send_time(const struct channel *channel) {
  return ((const struct half *)channel->sends.head->data)->point.time;
}

// A later receive got a message that this one would have accepted, so this one has been matched or
// cancelled. It is given the oldest message that no completed receive accounts for.
static void infer_outcome(struct messages *messages, struct inbox *inbox, struct receive *receive) {
  const struct envelope *pattern = &receive->channel->envelope;
  struct channel *chosen = has_spare_send(receive->channel) ? receive->channel : NULL;
  if (is_wildcard(pattern)) {
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, inbox->channels);
    for (struct channel *channel; g_hash_table_iter_next(&iterator, (void **)&channel, NULL);)
      if (has_spare_send(channel) && accepts(pattern, &channel->envelope) &&
          (!chosen || first_send_time(channel) < first_send_time(chosen)))
        chosen = channel;
  }
  receive->inferred = chosen ? chosen->envelope : (struct envelope){pattern->communicator, ANY, ANY};
  if (chosen) {
    receive->inferred_send = dequeue(messages, inbox, &chosen->sends, chosen->sends.head);
    g_array_append_val(messages->unsettled, chosen->envelope);
  }
  withdraw(messages, inbox, receive);
}

static void wait_for(struct receive *obstacle, struct channel *channel) {
  if (obstacle->channel == channel || channel->held_up_by == obstacle->half.request)
    return;
  channel->held_up_by = obstacle->half.request;
  if (!obstacle->held_up)
    obstacle->held_up = g_array_new(false, false, sizeof(struct envelope));
  g_array_append_val(obstacle->held_up, channel->envelope);
}

// Returns false if the channel's first receive must wait.
static bool pair_first(struct messages *messages, struct inbox *inbox, struct channel *channel) {
  struct receive *obstacle = find_obstacle(inbox, channel);
  if (obstacle && inbox->completed > messages->max_held_up) {
    infer_outcome(messages, inbox, obstacle);
    return true;
  }
  if (obstacle) {
    wait_for(obstacle, channel);
    return false;
  }
  if (channel->sends.length) {
    g_autofree struct half *send = dequeue(messages, inbox, &channel->sends, channel->sends.head);
    emit_message(messages, &channel->envelope, send, channel->receives.head->data);
  } else {
    // The sender's clock may be ahead, so the send can still come, as long as the sender has events.
    const struct inbox *sender = find_inbox(messages, channel->envelope.source);
    if (sender && !sender->has_ended)
      return false;
  }
  free_receive(dequeue(messages, inbox, &channel->receives, channel->receives.head));
  channel->completed--;
  inbox->completed--;
  return true;
}

static void settle(struct messages *messages, struct inbox *inbox) {
  for (guint i = 0; i < messages->unsettled->len; i++) {
    struct channel *channel =
        g_hash_table_lookup(inbox->channels, &g_array_index(messages->unsettled, struct envelope, i));
    if (!channel)
      continue;
    while (channel->completed && pair_first(messages, inbox, channel)) {
    }
    if (!channel->sends.length && !channel->receives.length)
      g_hash_table_remove(inbox->channels, channel);
  }
  g_array_set_size(messages->unsettled, 0);
}

// Pending receives belong to the inbox's table.
static void free_channel(void *data) {
  struct channel *channel = data;
  for (GList *item; (item = g_queue_pop_head_link(&channel->sends));)
    g_free(item->data);
  for (GList *item; (item = g_queue_pop_head_link(&channel->receives));)
    if (((struct receive *)item->data)->is_complete)
      free_receive(item->data);
  g_free(channel);
}

static void close_inbox(struct messages *messages, struct inbox *inbox) {
  g_clear_pointer(&inbox->channels, g_hash_table_unref);
  g_clear_pointer(&inbox->pending, g_hash_table_unref);
  messages->waiting -= inbox->waiting;
  inbox->waiting = 0;
}

static void limit_waiting(struct messages *messages, struct inbox *fullest, uint64_t time) {
  if (messages->waiting <= MESSAGES_MAX_WAITING)
    return;
  GHashTableIter iterator;
  g_hash_table_iter_init(&iterator, messages->inboxes);
  for (struct inbox *inbox; g_hash_table_iter_next(&iterator, NULL, (void **)&inbox);)
    if (inbox->waiting > fullest->waiting)
      fullest = inbox;
  emit_shortfall(messages->emitter, fullest->process, time,
                 "more than %d messages were under way at once, so later ones to this rank have no arrow",
                 MESSAGES_MAX_WAITING);
  close_inbox(messages, fullest);
}

void messages_send(struct messages *messages, const struct event_mpi_send *send, struct model_point point) {
  struct inbox *inbox = find_open_inbox(messages, send->peer);
  if (!inbox)
    return;
  struct envelope envelope = {send->communicator, point.thread->rank, send->tag};
  if (inbox->has_ended) {
    const struct channel *known = g_hash_table_lookup(inbox->channels, &envelope);
    if (!known || known->sends.length >= known->receives.length + inbox->wildcards)
      return;
  }
  struct half *half = g_new(struct half, 1);
  *half = (struct half){.request = send->request, .point = point, .bytes = send->bytes};
  struct channel *channel = obtain_channel(inbox, envelope);
  enqueue(messages, inbox, &channel->sends, half);
  if (channel->completed) {
    g_array_append_val(messages->unsettled, envelope);
    settle(messages, inbox);
  }
  limit_waiting(messages, inbox, point.time);
}

void messages_post(struct messages *messages, const struct event_mpi_post *post, struct model_point point) {
  struct inbox *inbox = find_open_inbox(messages, point.thread->rank);
  if (!inbox || g_hash_table_contains(inbox->pending, GSIZE_TO_POINTER(post->request)))
    return;
  struct channel *channel =
      obtain_channel(inbox, (struct envelope){post->communicator, post->peer, post->tag});
  struct receive *receive = g_new(struct receive, 1);
  *receive =
      (struct receive){{.request = post->request, .point = point, .bytes = post->bytes}, .channel = channel};
  enqueue(messages, inbox, &channel->receives, &receive->half);
  inbox->wildcards += is_wildcard(&channel->envelope);
  g_hash_table_insert(inbox->pending, GSIZE_TO_POINTER(post->request), receive);
  limit_waiting(messages, inbox, point.time);
}

static void check_inference(const struct messages *messages, struct inbox *inbox,
                            const struct receive *receive, const struct event_mpi_receive *outcome) {
  const struct envelope *inferred = &receive->inferred;
  if (inferred->source == outcome->peer && (outcome->peer == ANY || inferred->tag == outcome->tag)) {
    if (receive->inferred_send)
      emit_message(messages, inferred, receive->inferred_send, receive);
  } else if (!inbox->has_misjudged) {
    inbox->has_misjudged = true;
    emit_shortfall(messages->emitter, inbox->process, receive->half.point.since,
                   "a receive stayed pending behind more than %d later ones, whose arrows may start at the "
                   "wrong send",
                   MESSAGES_MAX_HELD_UP);
  }
}

void messages_receive(struct messages *messages, const struct event_mpi_receive *outcome,
                      struct model_point point) {
  struct inbox *inbox = find_open_inbox(messages, point.thread->rank);
  struct receive *receive = NULL;
  if (!inbox || !g_hash_table_steal_extended(inbox->pending, GSIZE_TO_POINTER(outcome->request), NULL,
                                             (void **)&receive))
    return;
  point.since = MIN(receive->half.point.since, point.since);
  receive->half.point = point;
  if (!receive->channel) {
    check_inference(messages, inbox, receive, outcome);
    free_receive(receive);
    return;
  }

  struct envelope envelope = {receive->channel->envelope.communicator, outcome->peer, outcome->tag};
  if (is_wildcard(&envelope)) {
    withdraw(messages, inbox, receive);
    free_receive(receive);
  } else {
    if (!is_same_envelope(&envelope, &receive->channel->envelope)) {
      withdraw(messages, inbox, receive);
      receive->channel = obtain_channel(inbox, envelope);
      enqueue(messages, inbox, &receive->channel->receives, &receive->half);
    }
    receive->is_complete = true;
    receive->channel->completed++;
    inbox->completed++;
    g_array_append_val(messages->unsettled, envelope);
  }
  settle(messages, inbox);
}

void messages_end_rank(struct messages *messages, uint32_t rank) {
  find_inbox(messages, rank)->has_ended = true;
}

struct messages *messages_new(struct emitter *emitter) {
  struct messages *messages = g_new(struct messages, 1);
  *messages = (struct messages){emitter, g_hash_table_new_full(NULL, NULL, NULL, g_free),
                                g_array_new(false, false, sizeof(struct envelope)),
                                .max_held_up = MESSAGES_MAX_HELD_UP};
  const GPtrArray *processes = emitter->model->processes;
  for (guint i = 0; i < processes->len; i++) {
    struct inbox *inbox = g_new0(struct inbox, 1);
    inbox->process = processes->pdata[i];
    inbox->channels = g_hash_table_new_full(hash_envelope, is_same_envelope, free_channel, NULL);
    inbox->pending = g_hash_table_new_full(NULL, NULL, NULL, free_receive);
    g_hash_table_insert(messages->inboxes, GSIZE_TO_POINTER(inbox->process->rank), inbox);
  }
  return messages;
}

void messages_stop(struct messages *messages) {
  messages->max_held_up = 0;
  const GPtrArray *processes = messages->emitter->model->processes;
  for (guint i = 0; i < processes->len; i++) {
    struct inbox *inbox = find_open_inbox(messages, ((struct trace_process *)processes->pdata[i])->rank);
    if (!inbox)
      continue;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, inbox->channels);
    for (struct channel *channel; g_hash_table_iter_next(&iterator, (void **)&channel, NULL);)
      if (channel->completed)
        g_array_append_val(messages->unsettled, channel->envelope);
    settle(messages, inbox);
    close_inbox(messages, inbox);
  }
}

void messages_finish(struct messages *messages) {
  messages_stop(messages);
  g_hash_table_unref(messages->inboxes);
  g_array_unref(messages->unsettled);
  g_free(messages);
}
