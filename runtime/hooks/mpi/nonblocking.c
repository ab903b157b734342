// The calls that create, start, cancel and free the requests of sends and receives.
#include "runtime/hooks/mpi/alone/delivery.h"
#include "runtime/hooks/mpi/audit/audit.h"
#include "runtime/hooks/mpi/matching.h"

// Takes over the operation. `request` is not null.
static int post(struct hook *hook, struct operation *operation, MPI_Request *request) {
  library_take_turn(hook);
  operation_announce(hook, operation);
  int result = operation_post(operation);
  library_pass_turn(hook);
  if (result == MPI_SUCCESS && operation->number) {
    *request = operation_track(operation);
  } else {
    if (result == MPI_SUCCESS)
      *request = operation->request;
    operation_destroy(operation);
  }
  return library_end(hook, result);
}

// Takes over the operation, for which MPI has made a persistent request.
static int keep(struct hook *hook, struct operation *operation, const MPI_Request *request, int result) {
  if (result == MPI_SUCCESS && operation->given.peer != MPI_PROC_NULL) {
    operation->is_persistent = true;
    operation->request = *request;
    operation_track(operation);
  } else {
    operation_destroy(operation);
  }
  return library_end(hook, result);
}

#define PARAMETERS int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Request *request
#define ARGUMENTS buffer, count, type, peer, tag, comm, request
#define DESCRIPTION                                                                                          \
  operation, payload_of(buffer, count, type), (struct address) { peer, tag, comm }

#define CREATOR(name, buffer_type, init, finish)                                                             \
  int body_##name(buffer_type *buffer, PARAMETERS) {                                                         \
    struct hook hook;                                                                                        \
    if (!library_begin(&hook, CALL_##name, 0))                                                               \
      return P##name(ARGUMENTS);                                                                             \
    if (!request)                                                                                            \
      return library_end(&hook, P##name(ARGUMENTS));                                                         \
    struct operation *operation = operation_create();                                                        \
    init;                                                                                                    \
    return finish;                                                                                           \
  }

#define CREATORS(immediate, persistent, buffer_type, init)                                                   \
  CREATOR(immediate, buffer_type, init, post(&hook, operation, request))                                     \
  CREATOR(persistent, buffer_type, init, keep(&hook, operation, request, P##persistent(ARGUMENTS)))

CREATORS(MPI_Isend, MPI_Send_init, const void, operation_init_send(DESCRIPTION, PMPI_Isend))
CREATORS(MPI_Ibsend, MPI_Bsend_init, const void, operation_init_send(DESCRIPTION, PMPI_Ibsend))
CREATORS(MPI_Irsend, MPI_Rsend_init, const void, operation_init_send(DESCRIPTION, PMPI_Irsend))
CREATORS(MPI_Issend, MPI_Ssend_init, const void, operation_init_send(DESCRIPTION, PMPI_Issend))
CREATORS(MPI_Irecv, MPI_Recv_init, void, operation_init_receive(DESCRIPTION))

static struct operation *find(const MPI_Request *request) {
  library_lock();
  struct operation *operation = request ? operation_find(*request) : NULL;
  library_unlock();
  return operation;
}

// Holding the turn. A persistent request keeps its datatype and communicator alive.
static int start(struct hook *hook, MPI_Request *request) {
  struct operation *operation = find(request);
  if (!operation || !operation->is_persistent || operation->number)
    return PMPI_Start(request);
  operation_announce(hook, operation);
  struct address given = operation->given;
  struct address posted = operation->posted;
  // The program's request stays inactive, and an ordinary receive stands in for it.
  if (posted.peer != given.peer || posted.tag != given.tag || posted.comm != given.comm)
    return operation_post(operation);

  int result = PMPI_Start(request);
  operation->request = *request;
  // Open MPI replaces the request of a send whose last message is still under way.
  if (operation->entry.handle != *request) {
    audit_restart(operation->entry.handle, *request);
    library_lock();
    operation_remove(operation);
    operation_add(operation, *request);
    library_unlock();
  }
  if (result != MPI_SUCCESS)
    operation->number = 0;
  else if (operation->kind == OPERATION_RECEIVE)
    matching_posted(operation);
  return result;
}

static int start_all(struct hook *hook, int count, MPI_Request *requests) {
  int result = MPI_SUCCESS;
  library_take_turn(hook);
  for (int i = 0; i < count && result == MPI_SUCCESS; i++)
    result = start(hook, &requests[i]);
  library_pass_turn(hook);
  return result;
}

int body_MPI_Start(MPI_Request *request) {
  struct hook hook;
  if (!library_begin(&hook, CALL_MPI_Start, 0))
    return PMPI_Start(request);
  return library_end(&hook, start_all(&hook, 1, request));
}

int body_MPI_Startall(int count, MPI_Request requests[]) {
  struct hook hook;
  if (!library_begin(&hook, CALL_MPI_Startall, (unsigned)count))
    return PMPI_Startall(count, requests);
  bool is_valid = requests && count >= 0;
  for (int i = 0; is_valid && i < count; i++)
    is_valid = requests[i] && requests[i] != MPI_REQUEST_NULL;
  return library_end(&hook, is_valid ? start_all(&hook, count, requests) : PMPI_Startall(count, requests));
}

// Open MPI never cancels a send. Replay cancels just the receives that were cancelled in the recording.
int body_MPI_Cancel(MPI_Request *request) {
  struct hook hook;
  if (!library_begin(&hook, CALL_MPI_Cancel, 0))
    return PMPI_Cancel(request);
  // Another thread may be waiting for the receive, and destroys it once it gets this lock.
  library_lock();
  struct operation *receive = request ? operation_find(*request) : NULL;
  if (!receive || receive->kind != OPERATION_RECEIVE || !receive->number) {
    library_unlock();
    return library_end(&hook, PMPI_Cancel(request));
  }
  MPI_Request posted = receive->request;
  int result = MPI_SUCCESS;
  if (!hook_replaying() || receive->posted.comm == library.silent)
    result = PMPI_Cancel(&posted);
  if (!hook_replaying())
    matching_watch(receive);
  library_unlock();
  matching_settle(&hook, NULL);
  return library_end(&hook, result);
}

int body_MPI_Request_free(MPI_Request *request) {
  struct hook hook;
  if (!library_begin(&hook, CALL_MPI_Request_free, 0))
    return PMPI_Request_free(request);
  struct operation *operation = find(request);
  struct delivery *delivery = request ? delivery_find(*request) : NULL;
  delivery_detach(delivery);
  if (!operation) {
    delivery_destroy(delivery);
    return library_end(&hook, PMPI_Request_free(request));
  }
  operation->delivery = delivery;
  library_lock();
  operation_remove(operation);
  bool is_posted_itself = operation->request == *request;
  bool is_adopted = matching_adopt(operation);
  library_unlock();
  if (is_adopted && is_posted_itself) {
    *request = MPI_REQUEST_NULL;
    return library_end(&hook, MPI_SUCCESS);
  }
  int result = PMPI_Request_free(request);
  if (!is_adopted)
    operation_destroy(operation);
  return library_end(&hook, result);
}
