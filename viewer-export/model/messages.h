// Pairs MPI sends with their receives, and emits one link for each pair.
#ifndef PARTRACE_MODEL_MESSAGES_H
#define PARTRACE_MODEL_MESSAGES_H

#include "viewer-export/model/emit.h"

enum {
  // With more sends and receives than this waiting for their other half, the fullest rank gets no more links.
  MESSAGES_MAX_WAITING = 1 << 21,
  // When this many of a rank's receives wait for the outcome of an earlier one, that outcome is inferred.
  MESSAGES_MAX_HELD_UP = 1 << 16,
};

struct messages;

struct messages *messages_new(struct emitter *emitter);
// Pairs what was held up by receives that never completed, and frees the rest.
void messages_finish(struct messages *messages);

void messages_send(struct messages *messages, const struct event_mpi_send *send, struct model_point point);
void messages_post(struct messages *messages, const struct event_mpi_post *post, struct model_point point);
void messages_receive(struct messages *messages, const struct event_mpi_receive *receive,
                      struct model_point point);
// Events are missing from here on, so no further message can be paired.
void messages_stop(struct messages *messages);
// The rank has no more events.
void messages_end_rank(struct messages *messages, uint32_t rank);

#endif
