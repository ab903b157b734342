// Puts, gets and accumulations.
//
// Under a shared lock, origins may race at a target, so each access there takes a turn and is completed at
// once. Between fences, or MPI_Win_start and MPI_Win_complete, MPI has no way to complete a single access.
// An accumulation whose order could show then only starts in its turn, where that is enough to order it.
#include "runtime/hooks/mpi/alone/capture.h"
#include "runtime/hooks/mpi/datatype.h"
#include "runtime/hooks/mpi/payload.h"
#include "runtime/hooks/mpi/window.h"
#include "runtime/order/thread.h"

struct window_access {
  struct hook hook;
  MPI_Win handle;
  int target;
  struct payload sent;
  struct payload received;
  MPI_Datatype datatype; // at the target
  MPI_Op op;             // null for a put or a get
  struct window *turn;   // null unless it holds a turn there
  bool can_flush;
};

static bool order_can_show(const struct window_access *access) {
  const MPI_Datatype inexact[] = {MPI_FLOAT,
                                  MPI_DOUBLE,
                                  MPI_LONG_DOUBLE,
                                  MPI_REAL,
                                  MPI_DOUBLE_PRECISION,
                                  MPI_COMPLEX,
                                  MPI_DOUBLE_COMPLEX,
                                  MPI_C_FLOAT_COMPLEX,
                                  MPI_C_DOUBLE_COMPLEX,
                                  MPI_C_LONG_DOUBLE_COMPLEX,
                                  MPI_CXX_FLOAT_COMPLEX,
                                  MPI_CXX_DOUBLE_COMPLEX,
                                  MPI_CXX_LONG_DOUBLE_COMPLEX,
                                  NULL};
  if (!access->op)
    return false;
  if (access->received.bytes || access->op == MPI_REPLACE)
    return true;
  return (access->op == MPI_SUM || access->op == MPI_PROD) && access->sent.bytes &&
         datatype_contains(access->sent.type, inexact);
}

static void announce(struct window_access *access) {
  struct window *window = window_find(access->handle, access->target);
  if (!window)
    return;
  uint32_t digest = payload_digest(&access->sent);
  int peer = communicator_world_rank(window->communicator, access->target);
  struct event_mpi_access event = {.window = window->id,
                                   .peer = peer,
                                   .sent_bytes = access->sent.bytes,
                                   .received_bytes = access->received.bytes,
                                   .digest = digest};
  hook_detail(&access->hook, EVENT_mpi_access, &event);
  if (event.window != window->id || event.peer != peer || event.sent_bytes != access->sent.bytes ||
      event.received_bytes != access->received.bytes)
    hook_diverge(&access->hook, "the recorded window, target and sizes", "others", UNRECORDED_ARGUMENTS);
  payload_compare(&access->hook, &access->sent, digest, event.digest);

  enum epoch epoch = window->epochs[access->target];
  if (epoch == EPOCH_SHARED || (epoch == EPOCH_EXCLUSIVE && library.multiple)) {
    window_take_turn(&access->hook, window, access->target);
    access->turn = window;
    access->can_flush = true;
  } else if (epoch == EPOCH_NONE && order_can_show(access) && window->accumulates_at_once) {
    window_take_turn(&access->hook, window, access->target);
    access->turn = window;
  } else if (epoch == EPOCH_NONE && order_can_show(access)) {
    hook_unsupported(
        "fetching, replacing or floating-point MPI_Accumulate without a lock, over this network,");
  }
}

// With a derived type, the rdma component of Open MPI 4.1 may fetch bytes of its own memory, which vary.
static bool may_fetch_garbage(const struct window_access *access) {
  return access->op && access->received.bytes &&
         (!access->received.is_predefined || (access->sent.bytes && !access->sent.is_predefined) ||
          !datatype_is_predefined(access->datatype));
}

static int finish(struct window_access *access, int result) {
  bool completes = access->can_flush && result == MPI_SUCCESS;
  if (completes) {
    PMPI_Win_flush(access->target, access->handle);
    if (may_fetch_garbage(access))
      payload_log_data(&access->hook, &access->received);
    capture_complete();
  }
  if (access->turn)
    window_pass_turn(access->turn, access->target);
  if (completes && access->received.bytes)
    payload_log_result(&access->hook, &access->received);
  return library_end(&access->hook, result);
}

// Repeating this call with no other in between is how a program waits for another rank's plain store.
int body_MPI_Win_sync(MPI_Win handle) {
  static RUNTIME_TLS const void *last_site;
  bool is_repeated = library_last_call() == CALL_MPI_Win_sync;
  struct hook hook;
  if (!library_begin(&hook, CALL_MPI_Win_sync, 0))
    return PMPI_Win_sync(handle);
  if (is_repeated && hook.site == last_site)
    hook_unsupported("polling a window with MPI_Win_sync");
  last_site = hook.site;
  return library_end(&hook, PMPI_Win_sync(handle));
}

#define WRAP(name, parameters, arguments, out, in, type, operation)                                          \
  int body_##name parameters {                                                                               \
    struct window_access access = {.handle = handle, .target = target, .datatype = type, .op = operation};   \
    if (!library_begin(&access.hook, CALL_##name, 0))                                                        \
      return P##name arguments;                                                                              \
    access.sent = out;                                                                                       \
    access.received = in;                                                                                    \
    announce(&access);                                                                                       \
    return finish(&access, P##name arguments);                                                               \
  }

#define ACCESS(plain, with_request, parameters, arguments, out, in, operation)                               \
  WRAP(plain, (UNWRAP parameters, MPI_Win handle), (UNWRAP arguments, handle), out, in, target_type,         \
       operation)                                                                                            \
  WRAP(with_request, (UNWRAP parameters, MPI_Win handle, MPI_Request * request),                             \
       (UNWRAP arguments, handle, request), out, in, target_type, operation)

// clang-format off
#define NOTHING ((struct payload){0})
#define OUT_P const void *out, int origin_count, MPI_Datatype origin_type
#define OUT_A out, origin_count, origin_type
#define IN_P void *in, int result_count, MPI_Datatype result_type
#define IN_A in, result_count, result_type
#define TARGET_P int target, MPI_Aint offset, int target_count, MPI_Datatype target_type
#define TARGET_A target, offset, target_count, target_type

ACCESS(MPI_Put, MPI_Rput, (OUT_P, TARGET_P), (OUT_A, TARGET_A), payload_of(OUT_A), NOTHING, NULL)
ACCESS(MPI_Get, MPI_Rget, (IN_P, TARGET_P), (IN_A, TARGET_A), NOTHING, payload_of(IN_A), NULL)
ACCESS(MPI_Accumulate, MPI_Raccumulate, (OUT_P, TARGET_P, MPI_Op op), (OUT_A, TARGET_A, op),
       payload_of(OUT_A), NOTHING, op)
ACCESS(MPI_Get_accumulate, MPI_Rget_accumulate, (OUT_P, IN_P, TARGET_P, MPI_Op op), (OUT_A, IN_A, TARGET_A, op),
       op == MPI_NO_OP ? NOTHING : payload_of(OUT_A), payload_of(IN_A), op)
WRAP(MPI_Fetch_and_op,
     (const void *out, void *in, MPI_Datatype type, int target, MPI_Aint offset, MPI_Op op, MPI_Win handle),
     (out, in, type, target, offset, op, handle),
     op == MPI_NO_OP ? NOTHING : payload_of(out, 1, type), payload_of(in, 1, type), type, op)
WRAP(MPI_Compare_and_swap,
     (const void *out, const void *expected, void *in, MPI_Datatype type, int target, MPI_Aint offset, MPI_Win handle),
     (out, expected, in, type, target, offset, handle), payload_of(out, 1, type), payload_of(in, 1, type),
     type, MPI_REPLACE)
// clang-format on
