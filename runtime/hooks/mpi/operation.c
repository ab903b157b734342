// Logs the posting and completion of sends and receives, and checks them in replay.
#include "runtime/hooks/mpi/operation.h"

#include "runtime/hooks/mpi/alone/delivery.h"
#include "runtime/hooks/mpi/audit/audit.h"
#include "runtime/hooks/mpi/matching.h"
#include "runtime/hooks/mpi/outcomes.h"
#include "runtime/hooks/mpi/rivals.h"
#include "runtime/log/mpi_values.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

// What replay compares of a message.
struct message {
  uint64_t request;
  uint64_t communicator;
  int64_t peer;
  int64_t tag;
  uint64_t bytes;
};

static struct handles operations;
static uint64_t last_number; // under the turn

static void init(struct operation *operation, enum operation_kind kind, struct payload payload,
                 struct address address) {
  *operation = (struct operation){.kind = kind,
                                  .payload = payload,
                                  .signature = payload.count > 0 ? audit_signature(payload.type) : 0,
                                  .communicator = communicator_acquire(address.comm),
                                  .given = address,
                                  .posted = address};
}

void operation_init_send(struct operation *send, struct payload payload, struct address to,
                         send_function *how) {
  init(send, OPERATION_SEND, payload, to);
  send->send = how;
}

void operation_init_receive(struct operation *receive, struct payload payload, struct address from) {
  init(receive, OPERATION_RECEIVE, payload, from);
}

void operation_dispose(struct operation *operation) { communicator_release(operation->communicator); }

struct operation *operation_create(void) { return library_allocate(sizeof(struct operation)); }

void operation_destroy(struct operation *operation) {
  operation_dispose(operation);
  delivery_destroy(operation->delivery);
  free(operation);
}

static bool is_committed(const struct payload *data) {
  return data->is_predefined || PMPI_Send(data->buffer, (int)data->count, data->type, MPI_PROC_NULL, 0,
                                          library.silent) == MPI_SUCCESS;
}

bool operation_is_valid(const struct operation *operation) {
  struct address given = operation->given;
  bool receives = operation->kind == OPERATION_RECEIVE;
  bool is_member =
      given.peer >= 0 && (given.peer < operation->communicator->peer_count || !operation->communicator->id);
  return operation->payload.is_valid && is_committed(&operation->payload) && given.comm &&
         given.comm != MPI_COMM_NULL &&
         (is_member || given.peer == MPI_PROC_NULL || (receives && given.peer == MPI_ANY_SOURCE)) &&
         (given.tag >= 0 || (receives && given.tag == MPI_ANY_TAG));
}

static void describe(char *text, size_t size, const char *what, const struct message *message) {
  char peer[32] = "any rank";
  char tag[32] = "any tag";
  if (message->peer != PEER_NONE)
    snprintf(peer, sizeof peer, "rank %" PRId64, message->peer);
  if (message->tag != TAG_ANY)
    snprintf(tag, sizeof tag, "tag %" PRId64, message->tag);
  snprintf(text, size, "%s %s, %" PRIu64 " bytes with %s on communicator %" PRIu64 " (request %" PRIu64 ")",
           what, peer, message->bytes, tag, message->communicator, message->request);
}

static void compare(struct hook *hook, const char *what, struct message recorded, struct message actual) {
  if (recorded.request == actual.request && recorded.communicator == actual.communicator &&
      recorded.peer == actual.peer && recorded.tag == actual.tag && recorded.bytes == actual.bytes)
    return;
  char expected[192];
  char found[192];
  describe(expected, sizeof expected, what, &recorded);
  describe(found, sizeof found, what, &actual);
  hook_diverge(hook, expected, found, UNRECORDED_ARGUMENTS);
}

#define MESSAGE_OF(event)                                                                                    \
  ((struct message){(event).request, (event).communicator, (event).peer, (event).tag, (event).bytes})

static uint64_t mode_of(const struct operation *send) {
  if (send->send == PMPI_Ibsend)
    return SEND_BUFFERED;
  if (send->send == PMPI_Irsend)
    return SEND_READY;
  return send->send == PMPI_Issend ? SEND_SYNCHRONOUS : SEND_STANDARD;
}

static void announce_send(struct hook *hook, const struct operation *send) {
  uint32_t digest = operation_is_valid(send) ? payload_digest(&send->payload) : 0;
  struct event_mpi_send event = {.communicator = send->communicator->id,
                                 .peer = communicator_world_rank(send->communicator, send->given.peer),
                                 .tag = send->given.tag,
                                 .bytes = send->payload.bytes,
                                 .request = send->number,
                                 .digest = digest,
                                 .signature = send->signature,
                                 .mode = mode_of(send)};
  struct message actual = MESSAGE_OF(event);
  hook_detail(hook, EVENT_mpi_send, &event);
  compare(hook, "a send to", MESSAGE_OF(event), actual);
  payload_compare(hook, &send->payload, digest, event.digest);
}

static void announce_receive(struct hook *hook, const struct operation *receive) {
  struct address from = receive->given;
  struct event_mpi_post event = {.communicator = receive->communicator->id,
                                 .peer = from.peer == MPI_ANY_SOURCE
                                             ? PEER_NONE
                                             : communicator_world_rank(receive->communicator, from.peer),
                                 .tag = from.tag == MPI_ANY_TAG ? TAG_ANY : from.tag,
                                 .bytes = receive->payload.bytes,
                                 .request = receive->number,
                                 .signature = receive->signature};
  struct message actual = MESSAGE_OF(event);
  hook_detail(hook, EVENT_mpi_post, &event);
  compare(hook, "a receive from", MESSAGE_OF(event), actual);
}

// The k-th receive that names a source and a tag gets the k-th such message, so this fixes the match.
// A receive that was cancelled waits for its cancellation where nothing can match it.
static void narrow(struct hook *hook, struct operation *receive) {
  // A blocking receive's outcome is usually the next event, which saves reading the log twice more.
  // Peeking may run a signal handler, which must not hold up other threads' turns.
  const struct event_mpi_receive *next = library.multiple ? NULL : library_peek(hook, EVENT_mpi_receive);
  const struct outcome *outcome = next && next->request == receive->number
                                      ? &(struct outcome){next->request, (int)next->source, (int)next->tag}
                                      : outcomes_find(receive->number);
  receive->posted = receive->given;
  if (outcome && outcome->source < 0) {
    receive->posted = (struct address){.comm = library.silent};
  } else if (outcome) {
    receive->posted = (struct address){outcome->source, outcome->tag, receive->given.comm};
    matching_check(receive->communicator, receive->posted);
  }
}

void operation_announce(struct hook *hook, struct operation *operation) {
  if (operation->given.peer == MPI_PROC_NULL)
    return;
  operation->number = ++last_number;
  if (operation->kind == OPERATION_SEND) {
    announce_send(hook, operation);
    return;
  }
  announce_receive(hook, operation);
  if (hook_replaying())
    narrow(hook, operation);
  else if (chaos_is_on)
    operation->posted = rivals_narrow(operation->communicator, operation->given);
}

int operation_post(struct operation *operation) {
  const struct payload *data = &operation->payload;
  struct address at = operation->posted;
  if (operation->kind == OPERATION_SEND)
    return operation->send(data->buffer, (int)data->count, data->type, at.peer, at.tag, at.comm,
                           &operation->request);
  int result =
      PMPI_Irecv(data->buffer, (int)data->count, data->type, at.peer, at.tag, at.comm, &operation->request);
  if (result == MPI_SUCCESS)
    matching_posted(operation);
  return result;
}

uint64_t status_bytes(const MPI_Status *status) {
  MPI_Count bytes;
  PMPI_Get_elements_x(status, MPI_BYTE, &bytes);
  return bytes;
}

int status_source(const MPI_Status *status) {
  int cancelled;
  PMPI_Test_cancelled(status, &cancelled);
  return cancelled ? PEER_NONE : status->MPI_SOURCE;
}

uint64_t operation_delivered_bytes(const struct operation *operation, const MPI_Status *status) {
  if (!operation || operation->kind != OPERATION_RECEIVE)
    return DELIVERY_ALL;
  return operation->number && status_source(status) != PEER_NONE ? status_bytes(status) : 0;
}

static void complete_receive(struct hook *hook, const struct operation *receive, const MPI_Status *status) {
  int source = status_source(status);
  struct event_mpi_receive event = {.request = receive->number, .peer = PEER_NONE, .source = source};
  if (source != PEER_NONE) {
    event.peer = communicator_world_rank(receive->communicator, source);
    event.tag = status->MPI_TAG;
    event.bytes = status_bytes(status);
  }
  matching_settle(
      hook, source == PEER_NONE ? NULL : &(struct match){receive->communicator, receive->number, status});
  uint64_t id = receive->communicator->id;
  struct message actual = {event.request, id, event.peer, event.tag, event.bytes};
  hook_detail(hook, EVENT_mpi_receive, &event);
  compare(hook, "a message from", (struct message){event.request, id, event.peer, event.tag, event.bytes},
          actual);
}

void operation_complete(struct hook *hook, struct operation *operation, const MPI_Status *status) {
  if (!operation->number)
    return;
  if (operation->kind == OPERATION_RECEIVE)
    complete_receive(hook, operation, status);
  else if (operation->kind == OPERATION_SEND)
    hook_detail(hook, EVENT_mpi_sent, &(struct event_mpi_sent){.request = operation->number});
  else
    payload_log_result(hook, &operation->payload);
  operation->number = 0;
}

struct operation *operation_find(const void *handle) { return handles_find(&operations, handle); }

void operation_add(struct operation *operation, const void *handle) {
  handles_add(&operations, &operation->entry, handle);
}

void operation_remove(struct operation *operation) { handles_remove(&operations, &operation->entry); }

// Gives a send the status that it has when it does not complete at once, since timing decides that.
static int query_completed(void *state, MPI_Status *status) {
  const struct operation *operation = state;
  bool sends = operation->kind == OPERATION_SEND;
  *status = (MPI_Status){.MPI_SOURCE = sends ? operation->communicator->rank : MPI_PROC_NULL,
                         .MPI_TAG = sends ? operation->given.tag : MPI_ANY_TAG};
  return PMPI_Status_set_elements_x(status, MPI_BYTE, sends ? (MPI_Count)operation->payload.bytes : 0);
}

static int free_completed(void *state) {
  (void)state;
  return MPI_SUCCESS;
}

static int cancel_completed(void *state, int is_complete) {
  (void)is_complete;
  return free_completed(state);
}

MPI_Request operation_track(struct operation *operation) {
  if (operation->request == library.completed) {
    PMPI_Grequest_start(query_completed, free_completed, cancel_completed, operation, &operation->request);
    PMPI_Grequest_complete(operation->request);
  }
  library_lock();
  operation_add(operation, operation->request);
  library_unlock();
  return operation->request;
}

// The program may free a derived type before the request completes.
void operation_track_result(const struct payload *result, MPI_Request *request) {
  if (!result->is_predefined)
    return;
  struct operation *operation = operation_create();
  init(operation, OPERATION_RESULT, *result, (struct address){.comm = MPI_COMM_WORLD});
  operation->number = UINT64_MAX;
  operation->request = *request;
  *request = operation_track(operation);
}
