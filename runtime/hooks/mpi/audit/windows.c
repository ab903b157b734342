// The arguments of one-sided calls, and the remarks from which their epochs and targets are checked.
#include "runtime/heap/heap.h"
#include "runtime/hooks/mpi/audit/rules.h"
#include "runtime/hooks/mpi/window.h"
#include "runtime/log/definitions.h"
#include "runtime/log/mpi_values.h"

#include <stdlib.h>

_Static_assert(ASSERT_NO_CHECK == MPI_MODE_NOCHECK && ASSERT_NO_PRECEDE == MPI_MODE_NOPRECEDE &&
                   ASSERT_NO_PUT == MPI_MODE_NOPUT && ASSERT_NO_STORE == MPI_MODE_NOSTORE &&
                   ASSERT_NO_SUCCEED == MPI_MODE_NOSUCCEED,
               "assertions are logged as they are");

void windows_check_creation(struct audit *audit) {
  int size = audit_find(audit, SIZE, 0);
  if (!audit->has_error && !ARGUMENT(int, size + 1))
    INVALID("argument %d, the displacement unit, is 0", size + 2);
  else if (!audit->has_error && size)
    buffers_check_memory(audit, 0, ARGUMENT(int64_t, size));
  meetings_plain(audit);
}

void windows_log_creation(struct audit *audit) {
  const struct window *window = window_find(*ARGUMENT(MPI_Win *, audit->rule->argument_count - 1), 0);
  if (!window)
    return;
  struct event_mpi_window event = {
      .window = window->id, .communicator = window->communicator->id, .size = -1, .unit = 1};
  int size = audit_find(audit, SIZE, 0);
  if (size >= 0) {
    event.base = size ? ARGUMENT(uintptr_t, 0) : *ARGUMENT(uintptr_t *, audit_find(audit, POINTER, 0));
    event.size = ARGUMENT(int64_t, size);
    event.unit = ARGUMENT(int, size + 1);
  }
  if (audit->created && size > 0 && event.size && heap_find_room((void *)event.base) >= 0)
    audit->created->window.block = (void *)event.base;
  remote_add_window(event.window, event.base);
  audit_remark(audit, EVENT_mpi_window, &event);
}

static void log_meeting(struct audit *audit, const char *terms) {
  meetings_log(audit, (struct event_mpi_meeting){.scope = (uintptr_t)audit->hook->object,
                                                 .root = PEER_NONE,
                                                 .terms = text_of(terms)});
}

// It is wrong at MPI_Win_free too, but no implementation uses the memory then.
static void check_memory_lasts(struct audit *audit, bool is_error) {
  const struct object *window = audit->has_error ? NULL : registry_find(audit->window);
  if (window && window->window.block && heap_find_room(window->window.block) == HEAP_FREED_BLOCK)
    audit_report(
        audit, (struct misuse){"invalid-argument", is_error, "the window is made", .origin = window->origin},
        "the window's memory has been freed");
}

void windows_free(struct audit *audit) {
  check_memory_lasts(audit, false);
  log_meeting(audit, "");
}

static int check_assertion(struct audit *audit, int index, int allowed) {
  int assertion = ARGUMENT(int, index);
  if (!audit->has_error && assertion & ~allowed)
    INVALID("argument %d, the assertion, is %d, which this call does not take", index + 1, assertion);
  return assertion & allowed;
}

static void log_epoch(struct audit *audit, struct event_mpi_epoch epoch) {
  if (audit->communicator)
    audit_remark(audit, EVENT_mpi_epoch, &epoch);
}

void windows_fence(struct audit *audit) {
  static const char *const terms[] = {"", "MPI_MODE_NOPRECEDE", "MPI_MODE_NOSUCCEED",
                                      "MPI_MODE_NOPRECEDE and MPI_MODE_NOSUCCEED"};
  int assertion =
      check_assertion(audit, 0, ASSERT_NO_PRECEDE | ASSERT_NO_PUT | ASSERT_NO_STORE | ASSERT_NO_SUCCEED);
  check_memory_lasts(audit, true);
  log_meeting(audit, terms[!!(assertion & ASSERT_NO_PRECEDE) + (2 * !!(assertion & ASSERT_NO_SUCCEED))]);
  if (assertion)
    log_epoch(audit, (struct event_mpi_epoch){.assertion = assertion});
}

static void log_target(struct audit *audit, struct event_mpi_epoch epoch) {
  int target = ARGUMENT(int, audit_find(audit, TARGET, 0));
  int64_t peer = audit->communicator ? communicator_world_rank(audit->communicator, target) : PEER_UNKNOWN;
  epoch.peers = (struct list){&peer, peer >= 0};
  log_epoch(audit, epoch);
}

void windows_name_target(struct audit *audit) { log_target(audit, (struct event_mpi_epoch){0}); }

void windows_lock(struct audit *audit) {
  int type = ARGUMENT(int, 0);
  if (!audit->has_error && type != MPI_LOCK_EXCLUSIVE && type != MPI_LOCK_SHARED)
    INVALID("argument 1, the type of lock, is %d", type);
  log_target(audit, (struct event_mpi_epoch){.assertion = check_assertion(audit, 2, ASSERT_NO_CHECK),
                                             .is_exclusive = type == MPI_LOCK_EXCLUSIVE});
}

void windows_lock_all(struct audit *audit) { check_assertion(audit, 0, ASSERT_NO_CHECK); }

void windows_name_group(struct audit *audit) {
  bool exposes = audit->call->call == CALL_MPI_Win_post;
  int assertion =
      check_assertion(audit, 1, ASSERT_NO_CHECK | (exposes ? ASSERT_NO_PUT | ASSERT_NO_STORE : 0));
  if (audit->has_error)
    return;
  int count = 0;
  int *ranks = communicator_translate(ARGUMENT(MPI_Group, 0), &count);
  int64_t *peers = library_allocate((count + 1) * sizeof *peers);
  for (int i = 0; i < count; i++)
    peers[i] = ranks[i];
  for (int done = 0; done == 0 || done < count; done += LOG_MAX_LIST)
    log_epoch(audit, (struct event_mpi_epoch){
                         .peers = {peers + done, count - done < LOG_MAX_LIST ? count - done : LOG_MAX_LIST},
                         .assertion = assertion});
  free(peers);
  free(ranks);
}

static uint64_t signature_of(struct buffer buffer) { return buffer.type ? buffer.type->type.signature : 0; }

static void log_access(struct audit *audit, struct buffer target, struct event_mpi_target event) {
  int place = audit_find(audit, TARGET, 0);
  if (audit->has_error || !audit->communicator || ARGUMENT(int, place) == MPI_PROC_NULL)
    return;
  event.displacement = ARGUMENT(int64_t, place + 1);
  if (target.type && target.type->type.size) {
    int64_t distance = (target.count - 1) * target.type->type.extent;
    event.first = target.type->type.true_start + (distance < 0 ? distance : 0);
    event.end = target.type->type.true_start + (distance < 0 ? 0 : distance) + target.type->type.true_extent;
    event.bytes = target.count * target.type->type.size;
    event.signature = target.type->type.signature;
  }
  if (target.type || !target.count)
    audit_remark(audit, EVENT_mpi_target, &event);
}

static bool check_operation(struct audit *audit, MPI_Datatype type, bool fetches,
                            struct event_mpi_target *event) {
  int place = audit_find(audit, OP, 0);
  if (place < 0)
    return true;
  MPI_Op op = ARGUMENT(MPI_Op, place);
  event->operation = types_name_operation(op);
  if (op == MPI_NO_OP && !fetches)
    return INVALID("MPI_NO_OP is only for calls that fetch");
  return types_check_operation(audit, op, type, true);
}

static bool only_fetches(const struct audit *audit) {
  int place = audit_find(audit, OP, 0);
  return place >= 0 && ARGUMENT(MPI_Op, place) == MPI_NO_OP;
}

void windows_access(struct audit *audit) {
  int target = audit_find(audit, TARGET, 0);
  int result = audit_find(audit, WRITTEN, 0);
  struct event_mpi_target event = {0};
  if (audit->has_error || ARGUMENT(int, target) == MPI_PROC_NULL ||
      !check_operation(audit, ARGUMENT(MPI_Datatype, target + 3), result >= 0, &event))
    return;
  bool sends = result != 0 && !only_fetches(audit);
  // The origin of MPI_Get_accumulate matters only now that the operation is known.
  if (sends && result > 0 && arguments_check_count(audit, 1, ARGUMENT(int, 1)) &&
      types_check(audit, 2, ARGUMENT(MPI_Datatype, 2)) && buffers_check(audit, buffers_at(audit, 0, false)))
    buffers_check_apart(audit, buffers_at(audit, 0, false), buffers_at(audit, result, true));
  event.sent_signature = sends ? signature_of(buffers_at(audit, 0, false)) : 0;
  event.received_signature = result >= 0 ? signature_of(buffers_at(audit, result, true)) : 0;
  if (audit->call->call == CALL_MPI_Rget || audit->call->call == CALL_MPI_Rget_accumulate)
    requests_name(audit);
  event.request = audit->request_name;
  log_access(audit, buffers_at(audit, target + 1, false), event);
}

// The buffers come first, and the result is the last of them.
void windows_update_one(struct audit *audit) {
  int place = audit_find(audit, TYPE, 0);
  const struct object *type = audit->has_error ? NULL : types_find(ARGUMENT(MPI_Datatype, place));
  struct event_mpi_target event = {.operation = text_of("compare and swap")};
  if (!type || ARGUMENT(int, place + 1) == MPI_PROC_NULL ||
      !check_operation(audit, ARGUMENT(MPI_Datatype, place), true, &event))
    return;
  if (!type->name)
    INVALID("argument %d, the datatype, must be a predefined one", place + 1);
  else if (audit->call->call == CALL_MPI_Compare_and_swap &&
           type->type.class & (CLASS_FLOATING | CLASS_COMPLEX | CLASS_PAIR))
    INVALID("%s cannot be compared and swapped", type->name);
  for (int i = only_fetches(audit); i < place && !audit->has_error; i++)
    buffers_check(audit, (struct buffer){i, 0, 1, type, i == place - 1});
  event.sent_signature = event.received_signature = type->type.signature;
  log_access(audit, (struct buffer){.count = 1, .type = type}, event);
}

void windows_complete(struct audit *audit) {
  struct object *window = audit->freed ? audit->freed : registry_find(audit->window);
  int target = audit_find(audit, TARGET, 0);
  if (window && window->loans)
    loans_end_at(window, target < 0 ? MPI_ANY_SOURCE : ARGUMENT(int, target));
}
