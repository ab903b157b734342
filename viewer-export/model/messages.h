// Pairs one process's receives with the MPI sends that are addressed to it, and emits one link for each pair.
#ifndef PARTRACE_MODEL_MESSAGES_H
#define PARTRACE_MODEL_MESSAGES_H

#include "viewer-export/model/emit.h"
#include "viewer-export/model/mail.h"

enum {
  // With more sends and receives than this waiting for their other half, the fullest ranks get no more links.
  MESSAGES_MAX_WAITING = 1 << 21,
  // When this many of a rank's receives wait for the outcome of an earlier one, that outcome is inferred.
  MESSAGES_MAX_HELD_UP = 1 << 16,
};

struct messages;

struct messages *messages_new(struct emitter *emitter);
// Pairs what was held up by receives that never completed, and frees the rest.
void messages_finish(struct messages *messages);

void messages_deliver(struct messages *messages, const struct mail *send);
void messages_post(struct messages *messages, const struct event_mpi_post *post, struct model_point point);
void messages_receive(struct messages *messages, const struct event_mpi_receive *receive,
                      struct model_point point);

// A round starts. All processes have been read up to `time`, their mail is here, and `waiting` halves wait.
void messages_start_round(struct messages *messages, uint64_t time, uint64_t waiting);
// The process has no more events.
void messages_end(struct messages *messages);
size_t messages_count_waiting(const struct messages *messages);

#endif
