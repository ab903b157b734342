// Probes, and the receives that follow matched probes. A matched probe takes its message, so it is logged
// as the posting of the receive.
#include "runtime/hooks/mpi/alone/capture.h"
#include "runtime/hooks/mpi/matching.h"
#include "runtime/hooks/mpi/rivals.h"

struct probe {
  enum call_id call;
  struct address from;
  bool polls;
  int *flag;
  bool takes;
  MPI_Message *message;
  MPI_Status *status;
};

static int call_real(const struct probe *probe, bool polls, struct address from, int *flag,
                     MPI_Status *status) {
  if (probe->takes)
    return polls ? PMPI_Improbe(from.peer, from.tag, from.comm, flag, probe->message, status)
                 : PMPI_Mprobe(from.peer, from.tag, from.comm, probe->message, status);
  return polls ? PMPI_Iprobe(from.peer, from.tag, from.comm, flag, status)
               : PMPI_Probe(from.peer, from.tag, from.comm, status);
}

static int call_unchanged(const struct probe *probe) {
  return call_real(probe, probe->polls, probe->from, probe->flag, probe->status);
}

// Holds the turn if it finds a message. Looking without the turn first keeps it free for other threads.
static int record(struct hook *hook, const struct probe *probe, const struct communicator *communicator,
                  int *found, MPI_Status *status) {
  struct address from = chaos_is_on ? rivals_narrow(communicator, probe->from) : probe->from;
  int result;
  do {
    *found = true;
    result = call_real(library.multiple ? &(struct probe){0} : probe, probe->polls, from, found, status);
    if (library.multiple && result == MPI_SUCCESS && *found) {
      library_try_turn();
      result = call_real(probe, true, from, found, status);
      if (result != MPI_SUCCESS || !*found)
        library_drop_turn();
    }
  } while (!probe->polls && result == MPI_SUCCESS && !*found);

  if (probe->polls && (result != MPI_SUCCESS || *found))
    hook_begin(hook, NULL);
  if (result == MPI_SUCCESS && *found)
    library_keep_turn(hook);
  return result;
}

static void log_message(struct hook *hook, struct communicator *communicator, struct address from,
                        const MPI_Status *status) {
  struct event_mpi_probe event = {.communicator = communicator->id,
                                  .peer = communicator_world_rank(communicator, status->MPI_SOURCE),
                                  .tag = status->MPI_TAG,
                                  .bytes = status_bytes(status),
                                  .source = status->MPI_SOURCE,
                                  .any_source = from.peer == MPI_ANY_SOURCE,
                                  .any_tag = from.tag == MPI_ANY_TAG};
  hook_detail(hook, EVENT_mpi_probe, &event);
  if (event.communicator != communicator->id || event.source != status->MPI_SOURCE ||
      event.tag != status->MPI_TAG || event.bytes != status_bytes(status))
    hook_diverge(hook, "the recorded message", "another message", UNRECORDED_ARGUMENTS);
  matching_settle(hook, &(struct match){communicator, UINT64_MAX, status});
}

// Holds the turn if it succeeds. The message had arrived before any later turn, so waiting for it is safe.
static int replay(struct hook *hook, const struct probe *probe, struct communicator *communicator,
                  MPI_Status *status) {
  if (probe->polls)
    hook_begin(hook, NULL);
  int found = true;
  if (library_peek(hook, EVENT_end))
    return call_real(probe, probe->polls, probe->from, &found, status);
  library_take_turn(hook);
  struct address from = probe->from;
  const struct event_mpi_probe *recorded = library_peek(hook, EVENT_mpi_probe);
  if (recorded) {
    from.peer = from.peer == MPI_ANY_SOURCE ? (int)recorded->source : from.peer;
    from.tag = from.tag == MPI_ANY_TAG ? (int)recorded->tag : from.tag;
    matching_check(communicator, from);
  }
  return call_real(probe, false, from, &found, status);
}

static void take_message(struct hook *hook, const struct probe *probe, const MPI_Status *status) {
  struct operation *receive = operation_create();
  operation_init_receive(receive, (struct payload){.bytes = status_bytes(status)},
                         (struct address){status->MPI_SOURCE, status->MPI_TAG, probe->from.comm});
  operation_announce(hook, receive);
  library_lock();
  operation_add(receive, *probe->message);
  library_unlock();
}

static void report_miss(const struct probe *probe) {
  *probe->flag = false;
  if (probe->takes)
    *probe->message = MPI_MESSAGE_NULL;
}

static int search(struct hook *hook, const struct probe *probe, struct communicator *communicator) {
  if (probe->polls && library_replay_miss(hook)) {
    report_miss(probe);
    return MPI_SUCCESS;
  }
  if (!probe->polls)
    hook_begin(hook, NULL);
  // A miss leaves the program's status alone.
  MPI_Status status = probe->status == MPI_STATUS_IGNORE ? (MPI_Status){0} : *probe->status;
  int found = true;
  int result = hook_replaying() ? replay(hook, probe, communicator, &status)
                                : record(hook, probe, communicator, &found, &status);
  if (result != MPI_SUCCESS)
    return library_log_end(hook, result);
  if (probe->polls && !found) {
    hook_poll_missed(hook);
    report_miss(probe);
    return result;
  }
  log_message(hook, communicator, probe->from, &status);
  if (probe->takes)
    take_message(hook, probe, &status);
  library_pass_turn(hook);
  if (probe->polls)
    *probe->flag = true;
  if (probe->status != MPI_STATUS_IGNORE)
    *probe->status = status;
  return library_log_end(hook, result);
}

static int run_probe(struct probe probe) {
  struct hook hook;
  if (!library_enter(&hook, probe.call, 0))
    return call_unchanged(&probe);
  struct operation receive;
  operation_init_receive(&receive, payload_of(NULL, 0, MPI_BYTE), probe.from);
  int result;
  if (operation_is_valid(&receive) && probe.from.peer != MPI_PROC_NULL && (probe.flag || !probe.polls) &&
      (probe.message || !probe.takes)) {
    result = search(&hook, &probe, receive.communicator);
  } else {
    hook_begin(&hook, NULL);
    result = library_log_end(&hook, call_unchanged(&probe));
  }
  operation_dispose(&receive);
  library_leave(&hook);
  return result;
}

int body_MPI_Probe(int source, int tag, MPI_Comm comm, MPI_Status *status) {
  return run_probe((struct probe){CALL_MPI_Probe, {source, tag, comm}, .status = status});
}

int body_MPI_Iprobe(int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status) {
  return run_probe(
      (struct probe){CALL_MPI_Iprobe, {source, tag, comm}, .polls = true, .flag = flag, .status = status});
}

int body_MPI_Mprobe(int source, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status) {
  return run_probe((struct probe){
      CALL_MPI_Mprobe, {source, tag, comm}, .takes = true, .message = message, .status = status});
}

int body_MPI_Improbe(int source, int tag, MPI_Comm comm, int *flag, MPI_Message *message,
                     MPI_Status *status) {
  return run_probe((struct probe){CALL_MPI_Improbe, {source, tag, comm}, true, flag, true, message, status});
}

// Null for MPI_MESSAGE_NO_PROC.
static struct operation *claim(const MPI_Message *message) {
  library_lock();
  struct operation *receive = message ? operation_find(*message) : NULL;
  if (receive)
    operation_remove(receive);
  library_unlock();
  return receive;
}

int body_MPI_Mrecv(void *buffer, int count, MPI_Datatype type, MPI_Message *message, MPI_Status *status) {
  struct hook hook;
  if (!library_begin(&hook, CALL_MPI_Mrecv, 0))
    return PMPI_Mrecv(buffer, count, type, message, status);
  MPI_Status ignored;
  if (status == MPI_STATUS_IGNORE)
    status = &ignored;
  struct operation *receive = claim(message);
  int result = PMPI_Mrecv(buffer, count, type, message, status);
  if (receive) {
    if (result == MPI_SUCCESS || result == MPI_ERR_TRUNCATE) {
      capture_received(status_bytes(status));
      operation_complete(&hook, receive, status);
    }
    operation_destroy(receive);
  }
  return library_end(&hook, result);
}

int body_MPI_Imrecv(void *buffer, int count, MPI_Datatype type, MPI_Message *message, MPI_Request *request) {
  struct hook hook;
  if (!library_begin(&hook, CALL_MPI_Imrecv, 0))
    return PMPI_Imrecv(buffer, count, type, message, request);
  struct operation *receive = claim(message);
  int result = PMPI_Imrecv(buffer, count, type, message, request);
  if (receive && result == MPI_SUCCESS) {
    receive->request = *request;
    *request = operation_track(receive);
  } else if (receive) {
    operation_destroy(receive);
  }
  return library_end(&hook, result);
}
