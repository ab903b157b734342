// The sends and receives that wait for their other half at one process, sorted by envelope.
#ifndef PARTRACE_MODEL_CHANNELS_H
#define PARTRACE_MODEL_CHANNELS_H

#include "viewer-export/model/mail.h"

enum { ANY = -1, CHANNELS_RECENT = 16 };

struct envelope {
  uint64_t communicator;
  int64_t source;
  int64_t tag;
};

// A send or a receive.
struct half {
  GList in_channel;
  uint64_t request;
  uint64_t bytes;
  struct model_point start; // where it was posted
  struct model_point end;   // where it completed; without a thread until then

  // Of a receive.
  struct channel *channel; // null once its outcome was inferred
  GArray *held_up;         // of struct envelope; may be null
  struct inference *inference;
};

// What a receive that stays pending is taken to have got.
struct inference {
  struct envelope envelope; // the source is ANY if it took no message
  struct half *send;
};

// One with ANY in its envelope has only pending receives.
struct channel {
  struct envelope envelope;
  GQueue sends;    // by request
  GQueue receives; // by request
  size_t completed;
  uint64_t held_up_by; // the request whose `held_up` lists this channel
};

// Most programs use a few channels over and over, so the recent ones are kept even while they are empty.
struct channels {
  GHashTable *all; // a set
  struct channel *recent[CHANNELS_RECENT];
  size_t waiting; // halves
};

static inline bool envelope_equals(const struct envelope *a, const struct envelope *b) {
  return a->communicator == b->communicator && a->source == b->source && a->tag == b->tag;
}

struct channels channels_start(void);
// Frees the sends and the completed receives too.
void channels_finish(struct channels *channels);

struct channel *channels_find(const struct channels *channels, const struct envelope *envelope);
// May free any other channel that is empty.
struct channel *channels_obtain(struct channels *channels, const struct envelope *envelope);
void channels_drop_if_idle(struct channels *channels, struct channel *channel);

void channels_enqueue(struct channels *channels, GQueue *queue, struct half *half);
struct half *channels_dequeue(struct channels *channels, GQueue *queue, GList *item);

// Receives wait a round for their sends, and so leave the cache. `item` may be null.
static inline void half_prefetch(const GList *item) {
  enum { LINE = 64 };
  if (!item || !item->next)
    return;
  for (size_t i = 0; i < sizeof(struct half) + LINE; i += LINE)
    __builtin_prefetch((const char *)item->next + i);
}

// Only the members of a receive are zeroed.
struct half *half_new(void);
void half_free(void *half);

#endif
