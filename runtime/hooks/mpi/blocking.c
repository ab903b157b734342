// Blocking sends and receives.
//
// Small messages go through a private buffer, which is copied as compiled code would copy it. So a race
// between the call and another thread of the program replays.
#include "runtime/hooks/mpi/alone/capture.h"
#include "runtime/hooks/mpi/matching.h"
#include "runtime/order/access.h"

#include <stdalign.h>
#include <stdlib.h>

// One direction of a call.
struct side {
  const void *buffer;
  int count;
  MPI_Datatype type;
  struct address address;
};

// A call as the program made it; a side that it lacks is null.
struct exchange {
  enum call_id call;
  const struct side *out;
  const struct side *in;
  send_function *post_send;
  MPI_Status *status;
};

static int call_real(enum call_id call, struct side out, struct side in, MPI_Status *status) {
  struct address to = out.address;
  struct address from = in.address;
  switch (call) {
  case CALL_MPI_Send:
    return PMPI_Send(out.buffer, out.count, out.type, to.peer, to.tag, to.comm);
  case CALL_MPI_Bsend:
    return PMPI_Bsend(out.buffer, out.count, out.type, to.peer, to.tag, to.comm);
  case CALL_MPI_Rsend:
    return PMPI_Rsend(out.buffer, out.count, out.type, to.peer, to.tag, to.comm);
  case CALL_MPI_Ssend:
    return PMPI_Ssend(out.buffer, out.count, out.type, to.peer, to.tag, to.comm);
  case CALL_MPI_Recv:
    return PMPI_Recv((void *)in.buffer, in.count, in.type, from.peer, from.tag, from.comm, status);
  case CALL_MPI_Sendrecv:
    return PMPI_Sendrecv(out.buffer, out.count, out.type, to.peer, to.tag, (void *)in.buffer, in.count,
                         in.type, from.peer, from.tag, to.comm, status);
  default:
    return PMPI_Sendrecv_replace((void *)in.buffer, in.count, in.type, to.peer, to.tag, from.peer, from.tag,
                                 to.comm, status);
  }
}

static struct side side_of(const struct operation *operation) {
  if (!operation)
    return (struct side){0};
  const struct payload *payload = &operation->payload;
  return (struct side){payload->buffer, (int)payload->count, payload->type, operation->posted};
}

// Frees the send's buffer for the receive of MPI_Sendrecv_replace. Returns memory to free afterwards.
static void *pack_aside(struct operation *send) {
  struct payload *payload = &send->payload;
  int size = 0;
  int used = 0;
  PMPI_Pack_size((int)payload->count, payload->type, library.silent, &size);
  void *packed = library_allocate((size_t)size + 1);
  if (size > 0 && PMPI_Pack(payload->buffer, (int)payload->count, payload->type, packed, size, &used,
                            library.silent) == MPI_SUCCESS)
    *payload = payload_of(packed, used, MPI_PACKED);
  return packed;
}

static int wait_for_receive(struct hook *hook, struct operation *receive, MPI_Status *status) {
  matching_await(hook, receive);
  library_lock();
  matching_completed(receive);
  library_unlock();
  return PMPI_Wait(&receive->request, status);
}

// Holding the turn, which it passes on before it waits.
static int post_and_wait(struct hook *hook, struct operation *send, struct operation *receive,
                         MPI_Status *status) {
  void *packed = send && hook->call == CALL_MPI_Sendrecv_replace ? pack_aside(send) : NULL;
  int sent = send ? operation_post(send) : MPI_SUCCESS;
  int received = receive && sent == MPI_SUCCESS ? operation_post(receive) : sent;
  library_pass_turn(hook);
  if (receive && received == MPI_SUCCESS)
    received = wait_for_receive(hook, receive, status);
  if (send && sent == MPI_SUCCESS)
    sent = PMPI_Wait(&send->request, MPI_STATUS_IGNORE);
  free(packed);
  return received != MPI_SUCCESS ? received : sent;
}

static int transfer(struct hook *hook, struct operation *send, struct operation *receive,
                    MPI_Status *status) {
  library_take_turn(hook);
  if (send)
    operation_announce(hook, send);
  if (receive)
    operation_announce(hook, receive);
  if (library.multiple && (!send || operation_is_valid(send)) && (!receive || operation_is_valid(receive)))
    return post_and_wait(hook, send, receive, status);
  library_pass_turn(hook);
  return call_real(hook->call, side_of(send), side_of(receive), status);
}

static bool fits_stage(const struct payload *payload) {
  return payload->is_dense && payload->bytes > 0 && payload->bytes <= LIBRARY_STAGE_SIZE;
}

static struct payload payload_of_side(const struct side *side) {
  if (!side)
    return (struct payload){0};
  return payload_of(side->buffer, side->count, side->type);
}

static int exchange(struct exchange call) {
  alignas(max_align_t) char stage_out[LIBRARY_STAGE_SIZE];
  alignas(max_align_t) char stage_in[LIBRARY_STAGE_SIZE];
  struct payload out = payload_of_side(call.out);
  struct payload in = payload_of_side(call.in);
  void *destination = in.buffer;
  // With MPI_PROC_NULL, the buffer may lie outside any array.
  if (call.out && fits_stage(&out) && call.out->address.peer >= 0) {
    access_copy_in(stage_out, out.buffer, out.bytes);
    capture_staged_read(out.buffer, out.bytes);
    out.buffer = stage_out;
  }
  if (fits_stage(&in))
    in.buffer = call.call == CALL_MPI_Sendrecv_replace ? out.buffer : stage_in;

  struct hook hook;
  if (!library_begin(&hook, call.call, 0))
    return call_real(call.call, call.out ? *call.out : side_of(NULL), call.in ? *call.in : side_of(NULL),
                     call.status);
  struct operation send;
  struct operation receive;
  if (call.out)
    operation_init_send(&send, out, call.out->address, call.post_send);
  if (call.in)
    operation_init_receive(&receive, in, call.in->address);
  MPI_Status ignored;
  MPI_Status *status = call.status == MPI_STATUS_IGNORE ? &ignored : call.status;
  int result = transfer(&hook, call.out ? &send : NULL, call.in ? &receive : NULL, status);

  uint64_t staged = 0;
  if (call.in && receive.number && (result == MPI_SUCCESS || result == MPI_ERR_TRUNCATE)) {
    uint64_t bytes = status_bytes(status) < in.bytes ? status_bytes(status) : in.bytes;
    staged = in.buffer == destination ? 0 : bytes;
    capture_received(bytes);
    if (staged)
      capture_staged_write(destination, in.buffer, staged);
    operation_complete(&hook, &receive, status);
  }
  if (call.out)
    operation_dispose(&send);
  if (call.in)
    operation_dispose(&receive);
  library_end(&hook, result);
  if (staged)
    access_copy_out(destination, in.buffer, staged);
  return result;
}

#define SEND(name, post)                                                                                     \
  int body_##name(const void *buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm) {      \
    struct side out = {buffer, count, type, {peer, tag, comm}};                                              \
    return exchange((struct exchange){.call = CALL_##name, .out = &out, .post_send = post});                 \
  }

SEND(MPI_Send, PMPI_Isend)
SEND(MPI_Bsend, PMPI_Ibsend)
SEND(MPI_Rsend, PMPI_Irsend)
SEND(MPI_Ssend, PMPI_Issend)

int body_MPI_Recv(void *buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
                  MPI_Status *status) {
  struct side in = {buffer, count, type, {peer, tag, comm}};
  return exchange((struct exchange){.call = CALL_MPI_Recv, .in = &in, .status = status});
}

int body_MPI_Sendrecv(const void *out_buffer, int out_count, MPI_Datatype out_type, int destination,
                      int out_tag, void *in_buffer, int in_count, MPI_Datatype in_type, int source,
                      int in_tag, MPI_Comm comm, MPI_Status *status) {
  struct side out = {out_buffer, out_count, out_type, {destination, out_tag, comm}};
  struct side in = {in_buffer, in_count, in_type, {source, in_tag, comm}};
  return exchange((struct exchange){CALL_MPI_Sendrecv, &out, &in, PMPI_Isend, status});
}

int body_MPI_Sendrecv_replace(void *buffer, int count, MPI_Datatype type, int destination, int out_tag,
                              int source, int in_tag, MPI_Comm comm, MPI_Status *status) {
  struct side out = {buffer, count, type, {destination, out_tag, comm}};
  struct side in = {buffer, count, type, {source, in_tag, comm}};
  return exchange((struct exchange){CALL_MPI_Sendrecv_replace, &out, &in, PMPI_Isend, status});
}
