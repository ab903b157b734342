// What the parts of the audit share. rules.def gives each call its rule.
#ifndef PARTRACE_HOOKS_MPI_AUDIT_RULES_H
#define PARTRACE_HOOKS_MPI_AUDIT_RULES_H

#include "runtime/hooks/mpi/audit/audit.h"
#include "runtime/hooks/mpi/audit/registry.h"
#include "runtime/hooks/mpi/communicator.h"

// What an argument must be. They are checked from last to first, so a rank follows its communicator or
// window, and a buffer its count and datatype.
enum argument {
  ANY,
  POINTER, // not null
  COUNT,   // an int that is not negative
  SIZE,    // the same for an MPI_Aint
  ARRAY,   // with as many items as the nearest COUNT before it
  COUNTS,  // an ARRAY of COUNT
  READ,    // a buffer, before its COUNT and TYPE
  WRITTEN,
  EVEN,   // the buffer of a collective, before its count and datatype, none of which may matter on this rank
  VARIED, // the same with counts, displacements and a datatype
  TYPED,  // the same with counts, displacements and datatypes
  DESTINATION,
  SOURCE,
  TARGET,
  ROOT,
  TAG,
  RECEIVE_TAG,
  COMM,
  INTRACOMM,
  INTERCOMM,
  CART,
  GRAPH,
  DIST_GRAPH,
  TOPOLOGY,
  TYPE, // committed
  ANY_TYPE,
  GROUP,
  OP,
  WINDOW,
  INFO,
  HINTS, // an INFO or MPI_INFO_NULL
  FILE_HANDLE,
  REQUEST,  // a pointer to one, which may be MPI_REQUEST_NULL
  REQUESTS, // an ARRAY of them
  // Pointers to handles that the call makes, or frees. Add an `enum object_kind`.
  NEW,
  FREED = NEW + OBJECT_KIND_COUNT,
};

struct audit {
  const struct gate_call *call;
  const struct rule *rule;
  struct hook *hook;
  struct origin origin;
  struct communicator *communicator; // of the last communicator argument, or the window; may be null
  MPI_Comm comm;
  MPI_Win window;
  struct object *created;
  struct object *freed;
  struct loan *loan;      // the call's buffers, in a replay that looks for races
  uint64_t request_name;  // for the request that it makes, unless that is a send or receive
  uint64_t meeting_scope; // 0 unless the call is collective
  int result;
  bool has_error;
};

typedef void audit_step(struct audit *audit);

struct rule {
  audit_step *before; // after the arguments, even if one is wrong; may be null
  audit_step *after;  // if the call has succeeded; may be null
  uint8_t arguments[GATE_ARGUMENTS];
  uint8_t argument_count; // 0 if the call has no rule
};

#define ARGUMENT(type, index) ((type)audit->call->arguments[index])
// The first argument of that kind from `start` on; -1 if there is none.
int audit_find(const struct audit *audit, enum argument kind, int start);

// The open call, once its remarks are logged.
struct origin audit_here(const struct audit *audit);

// Logs a remark, whose first field is its tick.
void audit_remark(struct audit *audit, enum event_kind kind, void *fields);
struct misuse {
  const char *kind;
  bool is_error;
  const char *cause; // what `origin` did; may be null
  struct origin origin;
  int64_t missing; // as in the event
};
// Logs a misuse, and returns false.
bool audit_report(struct audit *audit, struct misuse misuse, const char *format, ...)
    __attribute__((format(printf, 3, 4), cold));
#define INVALID(...) audit_report(audit, (struct misuse){"invalid-argument", .is_error = true}, __VA_ARGS__)
#define SUSPECT(...) audit_report(audit, (struct misuse){"invalid-argument", .is_error = false}, __VA_ARGS__)

// arguments.c. Checks return false if they have reported an error.
void arguments_check(struct audit *audit);
bool arguments_check_handle(struct audit *audit, int index, const void *handle, enum object_kind kind);
bool arguments_check_count(struct audit *audit, int index, int64_t count);
bool arguments_check_array(struct audit *audit, int index, int64_t length);
// The same for an array that MPI reads in full.
bool arguments_check_items(struct audit *audit, int index, int64_t length, size_t item_size);
bool arguments_check_rank(struct audit *audit, int index, int rank, int size);
void arguments_start(void);

// buffers.c
struct buffer {
  int index; // of the argument
  int64_t offset;
  int64_t count;
  const struct object *type; // null if it is not known
  bool is_written;
};
bool buffers_check(struct audit *audit, struct buffer buffer);
// For memory that becomes a window.
bool buffers_check_memory(struct audit *audit, int index, int64_t size);
// That one call does not read and write the same bytes.
bool buffers_check_apart(struct audit *audit, struct buffer read, struct buffer written);
// For a buffered send of so many bytes.
void buffers_check_attached(struct audit *audit, int64_t bytes);
struct buffer buffers_at(const struct audit *audit, int index, bool is_written);

// variables.c. The bytes from a pointer argument to the end of its variable or block, at most; HEAP_NO_BLOCK
// or HEAP_FREED_BLOCK if there are none to tell.
int64_t variables_room(const struct audit *audit, int index);
void variables_check_type(struct audit *audit, struct buffer buffer);

// types.c
void types_start(void);
// For a datatype that data is moved with.
bool types_check(struct audit *audit, int index, MPI_Datatype type);
// Null if it is not known.
const struct object *types_find(MPI_Datatype type);
// The basic type of which it consists; null if there are several, or that is not known.
const struct object *types_find_basic(const struct object *type);
// Whether two parts of one element are known to share a byte.
bool types_overlaps(const struct object *type);
bool types_check_operation(struct audit *audit, MPI_Op op, MPI_Datatype type, bool is_one_sided);
struct bytes types_name_operation(MPI_Op op);

// lifetime.c. False if the call cannot be checked further.
bool lifetime_check(struct audit *audit);
int lifetime_thread_level(void);

// requests.c
void requests_add(struct audit *audit, MPI_Request handle);
void requests_name(struct audit *audit);
void requests_complete(struct audit *audit, const void *handle, bool is_freed);
void requests_log_completed(struct audit *audit);

// meetings.c: logs a meeting on the communicator, or on `scope`, with the request's name filled in.
void meetings_log(struct audit *audit, struct event_mpi_meeting meeting);

// loans.c: lends the buffers of nonblocking and one-sided calls to the race detector.
bool loans_are_wanted(void);
void loans_add(struct audit *audit, struct buffer buffer);
// After the call: gives its buffers to the request and window that own them.
void loans_settle(struct audit *audit);
void loans_renew(struct object *request);
void loans_end(struct object *request, bool is_freed);
// MPI_ANY_SOURCE stands for all targets.
void loans_end_at(struct object *window, int target);

// remote.c. Loans end before a call's own buffers count as touched, and start afterwards.
void remote_start(void);
void remote_add_window(uint64_t window, uintptr_t base);
void remote_take_steps(bool may_start);

// turns.c. Once the call has returned.
void turns_take(const struct audit *audit);

// The steps that rules.def names.
audit_step lifetime_check_level, lifetime_start, lifetime_before_end, lifetime_end;
audit_step buffers_check_attachment, buffers_remember_size, buffers_attach, buffers_detach,
    buffers_check_room, buffers_check_exchange;
audit_step types_derive, types_check_struct, types_derive_struct, types_check_subarray, types_check_commit,
    types_check_block_length, types_commit, types_forget_contents, types_check_local_reduction;
audit_step requests_check_start, requests_start, requests_check_wait, requests_check_release, requests_see,
    requests_log_probe, requests_check_message;
audit_step collectives_broadcast, collectives_gather, collectives_scatter, collectives_gather_all,
    collectives_all_to_all, collectives_neighbours, collectives_reduce, collectives_reduce_scatter;
audit_step meetings_plain, meetings_split, meetings_create, meetings_cart, meetings_cart_sub, meetings_graph,
    meetings_dist_graph, meetings_intercomm;
audit_step groups_check_ranks, groups_check_ranges, groups_check_translation, groups_check_subset,
    groups_check_member, groups_check_coordinate_room, groups_check_coordinates, groups_check_direction,
    groups_check_dims;
audit_step windows_check_creation, windows_log_creation, windows_free, windows_fence, windows_lock,
    windows_lock_all, windows_name_target, windows_name_group, windows_access, windows_update_one,
    windows_complete;

#endif
