#include "viewer-export/checks/messages.h"

#include "viewer-export/checks/signatures.h"

#include <inttypes.h>

bool messages_is_real(const struct history *history, const struct request *transfer) {
  return !transfer->posted->is_wrong && history_find_scope(history, transfer->scope) &&
         transfer->peer >= (transfer->kind == REQUEST_SEND ? 0 : HISTORY_ANY) &&
         transfer->peer < (int64_t)history->trace->rank_count;
}

bool messages_fit(const struct request *send, const struct request *receive) {
  return send->scope == receive->scope && (uint32_t)send->peer == call_rank(receive->posted) &&
         (receive->peer == HISTORY_ANY || (uint32_t)receive->peer == call_rank(send->posted)) &&
         (receive->tag == HISTORY_ANY || receive->tag == send->tag);
}

static guint hash_channel(const void *untyped) {
  const struct channel *channel = untyped;
  return (guint)channel->scope + ((guint)channel->source * 0x9e3779b1U) + ((guint)channel->tag * 0x85ebca6bU);
}

static gboolean are_same_channel(const void *first, const void *second) {
  return memcmp(first, second, offsetof(struct channel, sends)) == 0;
}

static void free_channel(void *channel) {
  g_ptr_array_unref(((struct channel *)channel)->sends);
  g_free(channel);
}

static void add_send(GHashTable *channels, struct request *send, int32_t tag) {
  struct channel key = {send->scope, (int32_t)call_rank(send->posted), .tag = tag};
  struct channel *channel = g_hash_table_lookup(channels, &key);
  if (!channel) {
    key.sends = g_ptr_array_new();
    g_hash_table_add(channels, channel = g_memdup2(&key, sizeof key));
  }
  g_ptr_array_add(channel->sends, send);
}

GPtrArray *messages_list_channels(const struct history *history, bool with_any_tag) {
  GPtrArray *channels = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
  for (uint32_t rank = 0; rank < history->trace->rank_count; rank++)
    g_ptr_array_add(channels, g_hash_table_new_full(hash_channel, are_same_channel, free_channel, NULL));
  for (uint32_t rank = 0; rank < history->trace->rank_count; rank++) {
    const GPtrArray *transfers = history->ranks[rank].transfers;
    for (guint i = 0; i < transfers->len; i++) {
      struct request *send = transfers->pdata[i];
      if (send->kind != REQUEST_SEND || !messages_is_real(history, send))
        continue;
      add_send(channels->pdata[send->peer], send, send->tag);
      if (with_any_tag)
        add_send(channels->pdata[send->peer], send, HISTORY_ANY);
    }
  }
  return channels;
}

struct channel *messages_find_channel(const GPtrArray *channels, const struct request *receive,
                                      int32_t source, int32_t tag) {
  return g_hash_table_lookup(channels->pdata[call_rank(receive->posted)],
                             &(struct channel){receive->scope, source, .tag = tag});
}

static void add_side(struct finding *finding, const struct history *history, const struct request *side) {
  g_autofree char *data = signatures_describe(history->signatures, side->signature, side->bytes);
  g_autofree char *address = history_describe(history, side);
  place_add(finding, &side->posted->place, "%s %s %s, in %s",
            side->kind == REQUEST_SEND ? "sends" : "has room for", data, address, call_name(side->posted));
}

static void check_pair(const struct history *history, const struct request *send,
                       const struct request *receive) {
  const struct disagreement *types = signatures_compare(history->signatures, send->signature,
                                                        receive->signature, MIN(send->bytes, receive->bytes));
  struct finding *found[2] = {0};
  if (send->bytes > receive->bytes)
    found[0] = finding_new(FINDING_size_mismatch, "a message of %" PRIu64 " bytes meets a buffer of %" PRIu64,
                           send->bytes, receive->bytes);
  else if (send->bytes > receive->bytes - receive->missing)
    found[0] = finding_new(FINDING_size_mismatch,
                           "a message of %" PRIu64 " bytes overflows a variable or block of %" PRIu64,
                           send->bytes, receive->bytes - receive->missing);
  if (types) {
    found[1] = finding_new(FINDING_type_mismatch, "%s is received as %s", types->first, types->second);
    found[1]->severity = types->severity;
    if (types->offset)
      finding_add_note(found[1], "The signatures agree for the first %" PRIu64 " bytes.", types->offset);
  }
  for (size_t i = 0; i < G_N_ELEMENTS(found); i++) {
    if (!found[i])
      continue;
    add_side(found[i], history, receive);
    add_side(found[i], history, send);
    findings_add(history->findings, found[i]);
  }
}

static const struct request *next_spare(const struct channel *channel) {
  return channel && channel->taken + channel->claimed < channel->sends->len
             ? channel->sends->pdata[channel->taken]
             : NULL;
}

// The channel with the oldest spare message that fits.
static struct channel *guess_channel(const GPtrArray *channels, const struct request *receive) {
  if (receive->peer != HISTORY_ANY && receive->tag != HISTORY_ANY) {
    struct channel *only = messages_find_channel(channels, receive, receive->peer, receive->tag);
    return next_spare(only) ? only : NULL;
  }
  struct channel *best = NULL;
  GHashTableIter all;
  g_hash_table_iter_init(&all, channels->pdata[call_rank(receive->posted)]);
  for (void *channel; g_hash_table_iter_next(&all, &channel, NULL);) {
    const struct request *send = next_spare(channel);
    if (send && messages_fit(send, receive) &&
        (!best || send->posted->place.event.time < next_spare(best)->posted->place.event.time))
      best = channel;
  }
  return best;
}

static bool can_receive(const struct history *history, const struct request *transfer) {
  return transfer->kind != REQUEST_SEND && !transfer->is_cancelled && messages_is_real(history, transfer);
}

static void pair_rank(const struct history *history, const GPtrArray *channels, const GPtrArray *transfers) {
  for (guint i = 0; i < transfers->len; i++) {
    const struct request *receive = transfers->pdata[i];
    struct channel *channel =
        receive->kind == REQUEST_RECEIVE && receive->source != HISTORY_ANY
            ? messages_find_channel(channels, receive, receive->source, receive->matched_tag)
            : NULL;
    if (channel && can_receive(history, receive))
      channel->claimed++;
  }
  for (guint i = 0; i < transfers->len; i++) {
    struct request *receive = transfers->pdata[i];
    if (!can_receive(history, receive))
      continue;
    bool is_known = receive->source != HISTORY_ANY;
    struct channel *channel =
        is_known ? messages_find_channel(channels, receive, receive->source, receive->matched_tag)
                 : guess_channel(channels, receive);
    if (!channel || channel->taken == channel->sends->len)
      continue;
    receive->partner = channel->sends->pdata[channel->taken];
    if (receive->kind == REQUEST_PROBE)
      continue;
    receive->partner->partner = receive;
    channel->taken++;
    channel->claimed -= is_known;
    check_pair(history, receive->partner, receive);
  }
}

void messages_pair(struct history *history) {
  g_autoptr(GPtrArray) channels = messages_list_channels(history, false);
  for (uint32_t rank = 0; rank < history->trace->rank_count; rank++)
    pair_rank(history, channels, history->ranks[rank].transfers);
}
