// The state of MPI in this process, and what all wrappers share.
//
// Replay makes every real call again, with the recorded outcome in place of each choice that MPI has. Where
// the log has no outcome, because it ends inside the call, the call is made as the program wrote it.
//
// The program holds MPI's own handles; tables on the side add to them. So any call can pass straight through
// at any time, as it does once recording has stopped.
#ifndef PARTRACE_HOOKS_MPI_LIBRARY_H
#define PARTRACE_HOOKS_MPI_LIBRARY_H

#include "runtime/hooks/mpi/call.h"
#include "runtime/log/format.h"

#include <mpi.h>

enum {
  LIBRARY_LOWEST_ADDRESS = 4096, // below it lie null and special values such as MPI_IN_PLACE
  LIBRARY_STAGE_SIZE = 256,      // of the largest message that goes through a private buffer
};

// The bodies that gate.c calls have MPI's own prototypes.
#define CALL(name, support, role)
#define WRAPPED(name, support, role, signature) __typeof__(name) body_##name;
#define FORWARDED(name, support, role, signature)
#define SHIELDED(name, signature)
#include "runtime/log/calls/mpi.def"
#undef CALL

// Written only by MPI_Init and MPI_Finalize.
struct library {
  bool active;           // between the two, if MPI_Init was hooked
  bool multiple;         // the thread level is MPI_THREAD_MULTIPLE
  MPI_Group world;       // the group of MPI_COMM_WORLD
  MPI_Comm silent;       // a private duplicate of MPI_COMM_SELF: it carries no message and returns its errors
  MPI_Request completed; // the one request that Open MPI returns for everything that completes at once
};
extern struct library library;

void library_open(void);
void library_close(void);

// The MPI call that this thread is in, if any. A wrapper that finds one was called from a callback.
struct hook *library_open_call(void);

// The thread's latest call that logged its result.
enum call_id library_last_call(void);

// Guards the tables, under MPI_THREAD_MULTIPLE. Replay must not read the log while it holds this lock.
void library_lock(void);
void library_unlock(void);

// Brackets the posting of sends and receives, and successful probes. Under MPI_THREAD_MULTIPLE they replay
// in their recorded order. The recording must not wait for a peer in between.
void library_take_turn(struct hook *hook);
void library_pass_turn(struct hook *hook);
// For a poll, which logs nothing until it succeeds: the recording polls between these two. On success it
// calls library_keep_turn in place of the second, which leaves it as after library_take_turn.
void library_try_turn(void);
void library_drop_turn(void);
void library_keep_turn(struct hook *hook);

// One round of a busy wait: lets MPI and other threads go on.
void library_pause(void);
// Waits until the request is complete, and leaves it as it is.
void library_await(MPI_Request request, MPI_Status *status);
// If the recorded poll found nothing, accounts for it. False in a recording.
bool library_replay_miss(struct hook *hook);
// Replay only: the fields of the next event if it has this kind, else null.
const void *library_peek(struct hook *hook, enum event_kind kind);

// Zeroed memory. Like MPI itself, the wrappers cannot go on without it.
void *library_allocate(size_t size);
// Replaces a full array by one with more room.
void *library_grow(void *items, size_t *capacity, size_t item_size);

#define UNRECORDED_ARGUMENTS "the arguments depend on an input or a race that is not recorded"

// For tables of wrappers, whose parameters and arguments stand in parentheses.
#define UNWRAP(...) __VA_ARGS__

#endif
