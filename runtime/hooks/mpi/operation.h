// A send or a receive, from its posting to its completion. All point-to-point data goes through here.
// Nonblocking reductions and reads are operations too, so that their results are checked on completion.
#ifndef PARTRACE_HOOKS_MPI_OPERATION_H
#define PARTRACE_HOOKS_MPI_OPERATION_H

#include "runtime/hooks/mpi/communicator.h"
#include "runtime/hooks/mpi/payload.h"

#include <sys/queue.h>

enum operation_kind { OPERATION_SEND, OPERATION_RECEIVE, OPERATION_RESULT };

// PMPI_Isend and its kin.
typedef int send_function(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);

struct address {
  int peer;
  int tag;
  MPI_Comm comm;
};

struct operation {
  struct handle_entry entry; // under its request, or under the message that a matched probe gave
  enum operation_kind kind;
  struct payload payload;
  uint64_t signature;
  struct communicator *communicator;
  send_function *send;
  struct address given;  // by the program
  struct address posted; // to MPI; replay narrows a receive to what it matched
  uint64_t number;       // of its latest posting; 0 while it is inactive
  MPI_Request request;   // what was posted; in replay, it may stand in for a persistent request
  bool is_persistent;

  // See matching.h. Under library_lock.
  bool is_undecided;
  bool is_watched;           // the program cancelled or freed it, so it may never wait for it
  bool is_abandoned;         // the program freed it; the list of undecided receives owns it
  bool is_busy;              // a call that can free its request is under way
  struct delivery *delivery; // of an abandoned one, if its buffer is to be stored
  TAILQ_ENTRY(operation) undecided;
};

// These fill in an operation that lives wherever the caller likes, until operation_dispose.
void operation_init_send(struct operation *send, struct payload payload, struct address to,
                         send_function *how);
void operation_init_receive(struct operation *receive, struct payload payload, struct address from);
void operation_dispose(struct operation *operation);

// The same on the heap; operation_destroy disposes of it.
struct operation *operation_create(void);
void operation_destroy(struct operation *operation);

// False if MPI will reject it, as far as that can be told beforehand.
bool operation_is_valid(const struct operation *operation);

// Holding the turn: numbers it, logs it and sets `posted`. With MPI_PROC_NULL it stays inactive.
void operation_announce(struct hook *hook, struct operation *operation);
// Still holding the turn: posts it as a nonblocking call, which sets `request`.
int operation_post(struct operation *operation);
// Logs that an active one is complete, and makes it inactive.
void operation_complete(struct hook *hook, struct operation *operation, const MPI_Status *status);

// How much of its buffer a request has filled, before operation_complete. `operation` may be null.
uint64_t operation_delivered_bytes(const struct operation *operation, const MPI_Status *status);

// The table of operations by handle. Under library_lock.
struct operation *operation_find(const void *handle);
void operation_add(struct operation *operation, const void *handle);
void operation_remove(struct operation *operation);

// Adds it under `request`, which first becomes unique if it is not. Returns the handle for the program.
MPI_Request operation_track(struct operation *operation);
// Has the result checked when `request` completes.
void operation_track_result(const struct payload *result, MPI_Request *request);

uint64_t status_bytes(const MPI_Status *status);
// PEER_NONE if the receive was cancelled.
int status_source(const MPI_Status *status);

#endif
