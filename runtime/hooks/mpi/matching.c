// The list of undecided receives: the watched ones first, then the others in the order of posting.
#include "runtime/hooks/mpi/matching.h"

#include "runtime/hooks/mpi/alone/capture.h"
#include "runtime/os/system.h"

static TAILQ_HEAD(, operation) undecided = TAILQ_HEAD_INITIALIZER(undecided);
// Replay only: freed receives whose match the recording saw, and then their data was there too.
static TAILQ_HEAD(, operation) awaited = TAILQ_HEAD_INITIALIZER(awaited);

void matching_posted(struct operation *receive) {
  // What chaos has narrowed, replay still has to learn from the log.
  struct address from = hook_replaying() ? receive->posted : receive->given;
  if (!receive->number || (from.peer != MPI_ANY_SOURCE && from.tag != MPI_ANY_TAG))
    return;
  library_lock();
  receive->is_undecided = true;
  TAILQ_INSERT_TAIL(&undecided, receive, undecided);
  library_unlock();
}

void matching_completed(struct operation *operation) {
  if (operation->is_undecided)
    TAILQ_REMOVE(&undecided, operation, undecided);
  operation->is_undecided = false;
  operation->is_watched = false;
}

void matching_watch(struct operation *receive) {
  matching_completed(receive);
  receive->is_undecided = true;
  receive->is_watched = true;
  TAILQ_INSERT_HEAD(&undecided, receive, undecided);
}

bool matching_adopt(struct operation *operation) {
  if (operation->kind != OPERATION_RECEIVE || !operation->number)
    return false;
  if (hook_replaying() && !operation->is_undecided)
    TAILQ_INSERT_TAIL(&awaited, operation, undecided);
  else
    matching_watch(operation);
  operation->is_abandoned = true;
  return true;
}

static bool could_take(const struct operation *receive, const struct communicator *communicator, int source,
                       int tag) {
  return receive->communicator == communicator &&
         (receive->given.peer == MPI_ANY_SOURCE || receive->given.peer == source) &&
         (receive->given.tag == MPI_ANY_TAG || receive->given.tag == tag);
}

static void decide(struct hook *hook, struct operation *receive, const MPI_Status *status) {
  struct event_mpi_match event = {
      .request = receive->number, .source = status_source(status), .tag = status->MPI_TAG};
  hook_detail(hook, EVENT_mpi_match, &event);
  matching_completed(receive);
}

static void discard(struct operation *receive, const MPI_Status *status) {
  capture_deliver(receive->delivery, operation_delivered_bytes(receive, status));
  PMPI_Request_free(&receive->request);
  operation_destroy(receive);
}

// MPI tells what a receive matched only once it is complete. Waiting for that could hang the program.
static void decide_if_complete(struct hook *hook, struct operation *receive) {
  int complete = false;
  MPI_Status status;
  if (!receive->is_busy)
    PMPI_Request_get_status(receive->request, &complete, &status);
  if (!complete)
    return;
  decide(hook, receive, &status);
  if (receive->is_abandoned)
    discard(receive, &status);
}

static void replay_match(struct hook *hook) {
  struct event_mpi_match event;
  hook_detail(hook, EVENT_mpi_match, &event);
  library_lock();
  struct operation *receive = TAILQ_FIRST(&awaited);
  while (receive && receive->number != event.request)
    receive = TAILQ_NEXT(receive, undecided);
  if (receive)
    TAILQ_REMOVE(&awaited, receive, undecided);
  library_unlock();
  if (!receive)
    return;
  MPI_Status status;
  library_await(receive->request, &status);
  discard(receive, &status);
}

void matching_settle(struct hook *hook, const struct match *match) {
  if (hook_replaying()) {
    while (library_peek(hook, EVENT_mpi_match))
      replay_match(hook);
    return;
  }
  library_lock();
  for (struct operation *receive = TAILQ_FIRST(&undecided), *next; receive; receive = next) {
    next = TAILQ_NEXT(receive, undecided);
    if (!receive->is_watched && (!match || receive->number > match->number))
      break;
    if (receive->is_watched ||
        could_take(receive, match->communicator, match->status->MPI_SOURCE, match->status->MPI_TAG))
      decide_if_complete(hook, receive);
  }
  library_unlock();
}

bool matching_await(struct hook *hook, struct operation *operation) {
  if (!library.multiple || hook_replaying())
    return false;
  library_lock();
  bool is_undecided = operation->is_undecided;
  operation->is_busy = !is_undecided;
  library_unlock();
  if (!is_undecided)
    return false;
  MPI_Status status;
  library_await(operation->request, &status);
  library_lock();
  if (operation->is_undecided)
    decide(hook, operation, &status);
  operation->is_busy = true;
  library_unlock();
  return true;
}

void matching_check(const struct communicator *communicator, struct address from) {
  bool is_contested = false;
  const struct operation *receive;
  library_lock();
  TAILQ_FOREACH(receive, &undecided, undecided) {
    is_contested = is_contested || could_take(receive, communicator, from.peer, from.tag);
  }
  library_unlock();
  static atomic_flag warned;
  if (is_contested && !atomic_flag_test_and_set(&warned))
    os_message(
        "warning: the recording ended before it saw what a wildcard receive had matched; from here on, "
        "this replay may differ");
}
