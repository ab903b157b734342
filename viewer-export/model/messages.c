// Within a channel, the k-th send pairs with the k-th receive in order of posting. A receive joins its
// channel only when its source and tag are known, and may yet be cancelled, so a completed receive is held
// up while an earlier one that could have taken a message of its channel is pending.
#include "viewer-export/model/messages.h"

#include "viewer-export/model/channels.h"

enum { RECENT_REQUESTS = 32, MAX_LATENESS = 4 };

struct messages {
  struct emitter *emitter;
  struct channels channels; // without a table once too many waited
  // Pending receives by request: the latest with their low bits, and those that they displaced.
  struct half *pending[RECENT_REQUESTS];
  GHashTable *long_pending;
  GArray *unsettled; // of struct envelope: channels that may have new pairs
  size_t completed;  // receives in channels
  size_t wildcards;  // pending receives in channels with ANY
  size_t max_held_up;
  uint64_t read_until;
  bool has_ended;
  bool has_misjudged;
};

static bool is_wildcard(const struct envelope *envelope) {
  return envelope->source == ANY || envelope->tag == ANY;
}

static bool accepts(const struct envelope *pattern, const struct envelope *envelope) {
  return pattern->communicator == envelope->communicator &&
         (pattern->source == ANY || pattern->source == envelope->source) &&
         (pattern->tag == ANY || pattern->tag == envelope->tag);
}

static struct half *take_first(struct messages *messages, GQueue *queue) {
  return channels_dequeue(&messages->channels, queue, queue->head);
}

// Takes a pending receive out of its channel, which lets those behind it go on.
static void withdraw(struct messages *messages, struct half *receive) {
  struct channel *channel = g_steal_pointer(&receive->channel);
  channels_dequeue(&messages->channels, &channel->receives, &receive->in_channel);
  messages->wildcards -= is_wildcard(&channel->envelope);
  g_array_append_val(messages->unsettled, channel->envelope);
  if (receive->held_up)
    g_array_append_vals(messages->unsettled, receive->held_up->data, receive->held_up->len);
}

static void emit_message(const struct messages *messages, const struct envelope *envelope,
                         const struct half *send, const struct half *receive) {
  emit_link(messages->emitter,
            &(struct model_link){MODEL_MESSAGE, send->start, receive->end, envelope->communicator,
                                 envelope->tag, send->bytes, .posted_bytes = receive->bytes, send->request,
                                 receive->request, receive->start, send->end});
}

static void emit_unreceived(const struct messages *messages, const struct envelope *envelope,
                            const struct half *send) {
  const struct emitter *emitter = messages->emitter;
  const struct model_filter *filter = &emitter->model->filter;
  if (emitter->sink->unreceived && send->start.time >= filter->from && send->start.time <= filter->to)
    emitter->sink->unreceived(
        emitter->sink->context,
        &(struct model_link){MODEL_MESSAGE, send->start, .object = envelope->communicator, envelope->tag,
                             send->bytes, .send_request = send->request, .completed = send->end},
        emitter->process->rank);
}

// The earliest pending receive that may come before all of the channel's completed ones.
static struct half *find_obstacle(const struct messages *messages, const struct channel *channel) {
  struct half *earliest = channel->receives.head->data;
  const struct envelope *own = &channel->envelope;
  for (int pattern = 1; messages->wildcards && pattern <= 3; pattern++) {
    struct channel *wild = channels_find(
        &messages->channels,
        &(struct envelope){own->communicator, pattern & 1 ? ANY : own->source, pattern & 2 ? ANY : own->tag});
    struct half *first = wild ? g_queue_peek_head(&wild->receives) : NULL;
    if (first && first->request < earliest->request)
      earliest = first;
  }
  return earliest->end.thread ? NULL : earliest;
}

static bool has_spare_send(const struct channel *channel) {
  return channel->sends.length > channel->completed;
}

static uint64_t first_send_time(const struct channel *channel) {
  return ((const struct half *)channel->sends.head->data)->start.time;
}

// A later receive got a message that this one would have accepted, so this one has been matched or
// cancelled. It is given the oldest message that no completed receive accounts for.
static void infer_outcome(struct messages *messages, struct half *receive) {
  const struct envelope *pattern = &receive->channel->envelope;
  struct channel *chosen = has_spare_send(receive->channel) ? receive->channel : NULL;
  if (is_wildcard(pattern)) {
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, messages->channels.all);
    for (struct channel *channel; g_hash_table_iter_next(&iterator, (void **)&channel, NULL);)
      if (has_spare_send(channel) && accepts(pattern, &channel->envelope) &&
          (!chosen || first_send_time(channel) < first_send_time(chosen)))
        chosen = channel;
  }
  receive->inference = g_new(struct inference, 1);
  *receive->inference = (struct inference){.envelope = {pattern->communicator, ANY, ANY}};
  if (chosen) {
    *receive->inference = (struct inference){chosen->envelope, take_first(messages, &chosen->sends)};
    g_array_append_val(messages->unsettled, chosen->envelope);
  }
  withdraw(messages, receive);
}

static void wait_for(struct half *obstacle, struct channel *channel) {
  if (obstacle->channel == channel || channel->held_up_by == obstacle->request)
    return;
  channel->held_up_by = obstacle->request;
  if (!obstacle->held_up)
    obstacle->held_up = g_array_new(false, false, sizeof(struct envelope));
  g_array_append_val(obstacle->held_up, channel->envelope);
}

static bool may_still_send(const struct messages *messages, int64_t rank) {
  const struct model *model = messages->emitter->model;
  int64_t home = mail_find_home(model, rank);
  return home >= 0 &&
         messages->read_until <= ((const struct trace_process *)model->processes->pdata[home])->last_time;
}

// Sends arrive late, so one that is spare shows only once the channel's other receives have theirs.
static bool is_overdue(const struct messages *messages, const struct channel *channel) {
  return messages->completed > messages->max_held_up &&
         (has_spare_send(channel) || messages->completed > messages->max_held_up * MAX_LATENESS);
}

// Returns false if the channel's first receive must wait. It may have been read before its send.
static bool pair_first(struct messages *messages, struct channel *channel) {
  if (!channel->sends.length && may_still_send(messages, channel->envelope.source))
    return false;
  struct half *obstacle = find_obstacle(messages, channel);
  if (obstacle && is_overdue(messages, channel)) {
    infer_outcome(messages, obstacle);
    return true;
  }
  if (obstacle) {
    wait_for(obstacle, channel);
    return false;
  }
  struct half *receive = take_first(messages, &channel->receives);
  half_prefetch(channel->receives.head);
  if (channel->sends.length) {
    struct half *send = take_first(messages, &channel->sends);
    emit_message(messages, &channel->envelope, send, receive);
    half_free(send);
  }
  half_free(receive);
  channel->completed--;
  messages->completed--;
  return true;
}

static void settle_channel(struct messages *messages, struct channel *channel) {
  while (channel->completed && pair_first(messages, channel)) {
  }
  channels_drop_if_idle(&messages->channels, channel);
}

// `first` may be null.
static void settle(struct messages *messages, struct channel *first) {
  if (first)
    settle_channel(messages, first);
  GArray *unsettled = messages->unsettled;
  for (guint i = 0; i < unsettled->len; i++) {
    struct channel *channel =
        channels_find(&messages->channels, &g_array_index(unsettled, struct envelope, i));
    if (channel)
      settle_channel(messages, channel);
  }
  if (unsettled->len)
    g_array_set_size(unsettled, 0);
}

void messages_deliver(struct messages *messages, const struct mail *send) {
  if (!messages->channels.all)
    return;
  struct envelope envelope = {send->send.communicator, send->point.thread->rank, send->send.tag};
  struct channel *channel = channels_obtain(&messages->channels, &envelope);
  struct half *half = half_new();
  half->request = send->send.request;
  half->bytes = send->send.bytes;
  half->start = send->point;
  half->end = send->send.completed;
  if (messages->has_ended && channel->sends.length >= channel->receives.length + messages->wildcards) {
    emit_unreceived(messages, &envelope, half);
    half_free(half);
    return;
  }
  channels_enqueue(&messages->channels, &channel->sends, half);
  settle(messages, channel);
}

static struct half *take_pending(struct messages *messages, uint64_t request) {
  struct half **recent = &messages->pending[request % RECENT_REQUESTS];
  struct half *receive = NULL;
  if (*recent && (*recent)->request == request)
    return g_steal_pointer(recent);
  if (g_hash_table_size(messages->long_pending))
    g_hash_table_steal_extended(messages->long_pending, GSIZE_TO_POINTER(request), NULL, (void **)&receive);
  return receive;
}

// A request that is posted again while it is pending, as after a gap, stays as it was.
void messages_post(struct messages *messages, const struct event_mpi_post *post, struct model_point point) {
  if (!messages->channels.all)
    return;
  struct half *receive = take_pending(messages, post->request);
  if (!receive) {
    receive = half_new();
    receive->request = post->request;
    receive->bytes = post->bytes;
    receive->start = point;
    receive->end.thread = NULL;
    receive->channel =
        channels_obtain(&messages->channels, &(struct envelope){post->communicator, post->peer, post->tag});
    channels_enqueue(&messages->channels, &receive->channel->receives, receive);
    messages->wildcards += is_wildcard(&receive->channel->envelope);
  }
  struct half **recent = &messages->pending[post->request % RECENT_REQUESTS];
  if (*recent)
    g_hash_table_insert(messages->long_pending, GSIZE_TO_POINTER((*recent)->request), *recent);
  *recent = receive;
}

static void check_inference(struct messages *messages, const struct half *receive,
                            const struct event_mpi_receive *outcome) {
  const struct envelope *inferred = &receive->inference->envelope;
  if (inferred->source == outcome->peer && (outcome->peer == ANY || inferred->tag == outcome->tag)) {
    if (receive->inference->send)
      emit_message(messages, inferred, receive->inference->send, receive);
  } else if (!messages->has_misjudged) {
    messages->has_misjudged = true;
    emit_shortfall(messages->emitter, receive->end.since,
                   "a receive stayed pending behind more than %d later ones, whose arrows may start at the "
                   "wrong send",
                   MESSAGES_MAX_HELD_UP);
  }
}

void messages_receive(struct messages *messages, const struct event_mpi_receive *outcome,
                      struct model_point point) {
  struct half *receive = messages->channels.all ? take_pending(messages, outcome->request) : NULL;
  if (!receive)
    return;
  point.since = MIN(receive->start.since, point.since);
  receive->end = point;
  if (!receive->channel) {
    check_inference(messages, receive, outcome);
    half_free(receive);
    return;
  }

  struct envelope envelope = {receive->channel->envelope.communicator, outcome->peer, outcome->tag};
  if (is_wildcard(&envelope)) {
    withdraw(messages, receive);
    half_free(receive);
    settle(messages, NULL);
    return;
  }
  if (!envelope_equals(&envelope, &receive->channel->envelope)) {
    withdraw(messages, receive);
    receive->channel = channels_obtain(&messages->channels, &envelope);
    channels_enqueue(&messages->channels, &receive->channel->receives, receive);
  }
  receive->channel->completed++;
  messages->completed++;
  settle(messages, receive->channel);
}

struct messages *messages_new(struct emitter *emitter) {
  struct messages *messages = g_new(struct messages, 1);
  *messages = (struct messages){
      emitter, channels_start(), .long_pending = g_hash_table_new_full(NULL, NULL, NULL, half_free),
      .unsettled = g_array_new(false, false, sizeof(struct envelope)), .max_held_up = MESSAGES_MAX_HELD_UP};
  return messages;
}

static void give_up(struct messages *messages) {
  channels_finish(&messages->channels);
  g_hash_table_remove_all(messages->long_pending);
  for (size_t i = 0; i < RECENT_REQUESTS; i++)
    g_clear_pointer(&messages->pending[i], half_free);
}

void messages_start_round(struct messages *messages, uint64_t time, uint64_t waiting) {
  messages->read_until = time;
  if (waiting <= MESSAGES_MAX_WAITING ||
      messages->channels.waiting < waiting / messages->emitter->model->processes->len / 2)
    return;
  emit_shortfall(messages->emitter, time,
                 "more than %d messages were under way at once, so later ones to this rank have no arrow",
                 MESSAGES_MAX_WAITING);
  give_up(messages);
}

void messages_end(struct messages *messages) { messages->has_ended = true; }

size_t messages_count_waiting(const struct messages *messages) { return messages->channels.waiting; }

void messages_finish(struct messages *messages) {
  messages->max_held_up = 0;
  messages->read_until = UINT64_MAX;
  if (messages->channels.all) {
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, messages->channels.all);
    for (struct channel *channel; g_hash_table_iter_next(&iterator, (void **)&channel, NULL);)
      if (channel->completed)
        g_array_append_val(messages->unsettled, channel->envelope);
    settle(messages, NULL);
    g_hash_table_iter_init(&iterator, messages->channels.all);
    for (struct channel *channel; g_hash_table_iter_next(&iterator, (void **)&channel, NULL);)
      for (const GList *send = channel->sends.head; send; send = send->next)
        emit_unreceived(messages, &channel->envelope, send->data);
  }
  give_up(messages);
  channels_finish(&messages->channels);
  g_hash_table_unref(messages->long_pending);
  g_array_unref(messages->unsettled);
  g_free(messages);
}
