// The lives of requests, and the names by which remarks know them.
#include "runtime/hooks/mpi/audit/rules.h"
#include "runtime/hooks/mpi/operation.h"
#include "runtime/order/thread.h"

#include <stdlib.h>

// The names of the requests that the open call has completed, other than sends and receives.
static RUNTIME_TLS struct {
  int64_t *names;
  size_t count;
  size_t capacity;
} completed;

// An upper bound, since a request that is forgotten stays counted. Exact only while calls do not overlap.
static size_t active_count;

static void set_active(struct object *request, bool is_active) {
  if (!library.multiple)
    active_count += is_active - request->request.is_active;
  request->request.is_active = is_active;
}

static struct object *find(const void *handle) {
  struct object *object = registry_find(handle);
  return object && object->kind == OBJECT_REQUEST && object->references ? object : NULL;
}

void requests_name(struct audit *audit) {
  static _Atomic uint64_t last_number;
  audit->request_name = (2 * ++last_number) + 1;
}

// 0 for one that is inactive or unknown.
static uint64_t name_of(MPI_Request handle) {
  library_lock();
  const struct operation *operation = operation_find(handle);
  uint64_t number = operation && operation->kind != OPERATION_RESULT ? operation->number : 0;
  library_unlock();
  const struct object *request = number ? NULL : find(handle);
  return request ? request->request.name : 2 * number;
}

static bool is_persistent(enum call_id call) {
  return call == CALL_MPI_Send_init || call == CALL_MPI_Bsend_init || call == CALL_MPI_Rsend_init ||
         call == CALL_MPI_Ssend_init || call == CALL_MPI_Recv_init;
}

static void note_completed(uint64_t name) {
  if (completed.count == completed.capacity)
    completed.names = library_grow(completed.names, &completed.capacity, sizeof *completed.names);
  completed.names[completed.count++] = (int64_t)name;
}

static void add(struct audit *audit, MPI_Request handle) {
  // With several threads, the completion of the handle's last use may not have been noted yet.
  struct object *earlier = library.multiple ? find(handle) : NULL;
  unsigned late_count = earlier ? earlier->request.late_count + 1 : 0;
  if (earlier && earlier->loans)
    loans_end(earlier, true);
  struct object *request = audit->created = registry_add(handle, OBJECT_REQUEST, audit->origin);
  request->request.late_count = late_count;
  request->request.name = audit->request_name;
  request->request.is_collective = audit->meeting_scope;
  request->request.is_receive =
      audit->call->call == CALL_MPI_Irecv || audit->call->call == CALL_MPI_Recv_init;
  request->request.is_persistent = is_persistent(audit->call->call);
  set_active(request, !request->request.is_persistent);
}

static void complete(struct audit *audit, const void *handle, bool is_freed) {
  struct object *request = find(handle);
  if (!request)
    return;
  // A late completion cannot be told from that of the present use. Ending a loan early only hides a race.
  if (request->loans)
    loans_end(request, is_freed);
  if (is_freed && request->request.late_count) {
    request->request.late_count--;
    return;
  }
  if (request->request.name)
    note_completed(request->request.name);
  set_active(request, false);
  if (is_freed) {
    request->references = 0;
    request->origin = audit->origin;
  }
}

void requests_add(struct audit *audit, MPI_Request handle) {
  library_lock();
  if (handle != library.completed)
    add(audit, handle);
  library_unlock();
}

void requests_complete(struct audit *audit, const void *handle, bool is_freed) {
  library_lock();
  complete(audit, handle, is_freed);
  library_unlock();
}

static void log_names(struct audit *audit, enum event_kind kind, const int64_t *names, size_t count) {
  for (size_t done = 0; done < count; done += LOG_MAX_LIST) {
    struct list piece = {names + done, count - done < LOG_MAX_LIST ? count - done : LOG_MAX_LIST};
    struct event_mpi_await awaited = {.requests = piece};
    struct event_mpi_completed done_with = {.requests = piece};
    audit_remark(audit, kind, kind == EVENT_mpi_await ? (void *)&awaited : &done_with);
  }
}

void requests_log_completed(struct audit *audit) {
  log_names(audit, EVENT_mpi_completed, completed.names, completed.count);
  completed.count = 0;
}

struct request_array {
  MPI_Request *handles;
  int count;
};

// Empty if an argument is wrong.
static struct request_array array_of(const struct audit *audit) {
  bool is_single = audit->rule->arguments[0] == REQUEST;
  int count = is_single ? 1 : ARGUMENT(int, 0);
  return (struct request_array){ARGUMENT(MPI_Request *, !is_single), audit->has_error ? 0 : count};
}

static bool are_all_pending(struct request_array array) {
  size_t count = 0;
  for (int i = 0; i < array.count; i++) {
    const struct object *request = find(array.handles[i]);
    if (!request && array.handles[i] != MPI_REQUEST_NULL)
      return false;
    count += request && request->request.is_active;
  }
  return !library.multiple && count == active_count;
}

void requests_check_wait(struct audit *audit) {
  struct request_array array = array_of(audit);
  if (audit->rule->arguments[0] == REQUEST) {
    audit->hook->object = array.count ? (void *)name_of(*array.handles) : NULL;
  } else if (array.count > 0 && !are_all_pending(array)) {
    int64_t *names = library_allocate(array.count * sizeof *names);
    for (int i = 0; i < array.count; i++)
      names[i] = (int64_t)name_of(array.handles[i]);
    log_names(audit, EVENT_mpi_await, names, array.count);
    free(names);
  }
}

void requests_check_start(struct audit *audit) {
  struct request_array array = array_of(audit);
  for (int i = 0; i < array.count; i++) {
    struct object *request = find(array.handles[i]);
    if (array.handles[i] == MPI_REQUEST_NULL)
      INVALID("the request is MPI_REQUEST_NULL");
    else if (request && (!request->request.is_persistent || request->request.is_active))
      audit_report(audit, (struct misuse){"invalid-argument", true, "it starts", .origin = request->origin},
                   "the request is %s", request->request.is_persistent ? "already active" : "not persistent");
    else if (request)
      buffers_check_attached(audit, request->request.buffered_bytes);
  }
}

void audit_restart(const void *request, const void *successor) {
  struct object *old = find(request);
  if (!old)
    return;
  struct object copy = *old;
  old->kind = OBJECT_UNKNOWN;
  struct object *new = registry_add(successor, OBJECT_REQUEST, copy.origin);
  new->request = copy.request;
  new->loans = copy.loans;
}

void requests_start(struct audit *audit) {
  struct request_array array = array_of(audit);
  for (int i = 0; i < array.count; i++) {
    struct object *request = find(array.handles[i]);
    if (!request)
      continue;
    request->origin = audit->origin;
    set_active(request, true);
    if (request->loans)
      loans_renew(request);
  }
}

void requests_check_release(struct audit *audit) {
  if (audit->has_error)
    return;
  MPI_Request handle = *ARGUMENT(MPI_Request *, 0);
  struct object *request = find(handle);
  audit->hook->object = (void *)name_of(handle);
  if (handle == MPI_REQUEST_NULL)
    INVALID("the request is MPI_REQUEST_NULL");
  else if (request && request->request.is_collective)
    audit_report(audit, (struct misuse){"invalid-argument", true, "it starts", .origin = request->origin},
                 "the request of a collective call can only be completed");
  else if (request && audit->call->call == CALL_MPI_Cancel)
    request->request.is_receive = false;
  else if (request && request->request.is_receive && request->request.is_active)
    audit_report(
        audit, (struct misuse){"leak", false, "it starts", .origin = request->origin},
        "the request of a receive is freed while it is active, so nothing tells when its data has come");
  if (request && audit->call->call == CALL_MPI_Request_free) {
    request->request.name = 0;
    audit->origin = audit_here(audit);
    requests_complete(audit, handle, true);
  }
}

void requests_see(struct audit *audit) {
  struct object *request = find(ARGUMENT(MPI_Request, 0));
  if (!request || !*ARGUMENT(int *, 1))
    return;
  request->request.is_receive = false;
  if (request->loans)
    loans_end(request, false);
  uint64_t name = name_of(ARGUMENT(MPI_Request, 0));
  if (name)
    note_completed(name);
}

void requests_check_message(struct audit *audit) {
  MPI_Message message = audit->has_error ? MPI_MESSAGE_NO_PROC : *ARGUMENT(MPI_Message *, 3);
  const struct object *type = types_find(ARGUMENT(MPI_Datatype, 2));
  if (!message || message == MPI_MESSAGE_NULL)
    INVALID("argument 4, the message, is MPI_MESSAGE_NULL");
  else if (message != MPI_MESSAGE_NO_PROC && type)
    audit_remark(audit, EVENT_mpi_buffer,
                 &(struct event_mpi_buffer){.request = name_of((MPI_Request)message),
                                            .bytes = ARGUMENT(int, 1) * type->type.size,
                                            .signature = type->type.signature});
}

void requests_log_probe(struct audit *audit) {
  int source = ARGUMENT(int, 0);
  int tag = ARGUMENT(int, 1);
  if (audit->has_error || source == MPI_PROC_NULL)
    return;
  const struct communicator *communicator = audit->communicator;
  audit_remark(audit, EVENT_mpi_seek,
               &(struct event_mpi_seek){.communicator = communicator->id,
                                        .peer = source == MPI_ANY_SOURCE
                                                    ? PEER_NONE
                                                    : communicator_world_rank(communicator, source),
                                        .tag = tag == MPI_ANY_TAG ? TAG_ANY : tag});
}
