// A job's MPI calls in memory: what each posted and completed, and how these pair up across ranks.
// Ranks are those of MPI_COMM_WORLD.
#ifndef PARTRACE_CHECKS_HISTORY_H
#define PARTRACE_CHECKS_HISTORY_H

#include "runtime/log/mpi_values.h"
#include "viewer-export/checks/calls.h"

enum { HISTORY_MAX_CALLS = 10 * 1000 * 1000, HISTORY_WORLD = 1, HISTORY_ANY = -1 };
#define HISTORY_NO_STEP UINT32_MAX

struct mpi_call {
  struct place place;
  uint32_t begin;            // its steps among those of its rank
  uint32_t end;              // HISTORY_NO_STEP if it has not returned
  struct request *completed; // the first of those that it completes
  bool is_wrong;             // an argument is invalid, or the call has failed
};

enum request_kind { REQUEST_SEND, REQUEST_RECEIVE, REQUEST_PROBE, REQUEST_MEETING };

// A send, receive, probe or part in a collective call, whether blocking or not.
struct request {
  struct mpi_call *posted;
  struct mpi_call *completed; // may be null
  struct request *next;       // that the same call completes
  struct request *partner;    // of a send or receive; a probe's send does not point back. May be null
  uint64_t scope;             // the communicator or window
  uint64_t bytes;
  uint64_t signature;
  uint32_t missing; // so many of a receive's last bytes lie beyond its variable or block
  uint32_t order;   // among its rank's `transfers`
  int32_t peer;     // as it was posted
  int32_t tag;
  int32_t source; // what a receive or probe is known to have matched; HISTORY_ANY if that is not known
  int32_t matched_tag;
  uint8_t kind; // enum request_kind
  uint8_t mode; // enum send_mode
  bool is_cancelled;
  bool is_freed;
  bool is_signal; // it stands for what MPI_Win_post or MPI_Win_complete tells a peer
};

struct attendance {
  struct request request;
  struct meeting *meeting;
  uint64_t name;   // of its request; 0 if it blocks
  uint32_t member; // its place in the scope
  int32_t root;
  const char *operation; // equal texts are one pointer
  const char *terms;
  struct list sends; // as in `mpi_meeting`
  struct list receives;
};

// The calls that are the same in number on all members of a scope.
struct meeting {
  const struct scope *scope;
  uint32_t number;         // from 0
  bool is_broken;          // this one or an earlier one is not the same call on all members
  uint32_t passed_members; // for a walk: so many of the first members are known to have arrived
  const uint32_t *clock;
  struct attendance *members[]; // null for those that have not come
};

struct window_part {
  uint64_t base;
  int64_t size; // -1 if the window is dynamic
  uint64_t unit;
  const struct mpi_call *creation; // null if the part is not known
};

// A communicator or a window.
struct scope {
  uint64_t id;
  GArray *members;       // of uint32_t
  GHashTable *places;    // rank -> place among the members, plus 1
  uint32_t second_group; // as in `mpi_communicator`
  GPtrArray *meetings;
  uint32_t *attended;        // by member: how many meetings it has come to
  struct window_part *parts; // by member; null for a communicator
  const struct mpi_call *creation;
};

// A call on a window.
struct window_call {
  struct mpi_call *call;
  const struct scope *window;
  GArray *peers; // of int32_t: the target or group that it names; may be null
  uint32_t assertion;
  bool is_exclusive;                // it takes such a lock, or accesses under one
  const struct mpi_call *completed; // an access at its target, or a lock; may be null
  // Of an access.
  bool is_access;
  bool is_passive;
  int32_t target;
  uint64_t sent_bytes;
  uint64_t received_bytes;
  struct event_mpi_target place;
  const struct request *fetch; // stands for its request; may be null
  const char *operation;       // empty for a put or a get
};

// A call that had not returned when the log ended.
struct open_mpi_call {
  const struct mpi_call *call;
  GPtrArray *awaited; // of struct request *; null for one that the log does not know
  bool needs_only_one;
};

struct rank_history {
  const struct trace_process *process; // null if it left no log
  GPtrArray *steps;                    // of struct mpi_call *: each at its begin and at its end, by time
  GPtrArray *transfers;                // of struct request *: all but meetings, in the order of posting
  GPtrArray *window_calls;
  GArray *open_calls; // of struct open_mpi_call
  const struct mpi_call *start;
  const struct mpi_call *finish; // MPI_Finalize
  const struct request *tested;  // what its last call, MPI_Test, has found pending; may be null
  bool has_remarks;
  bool is_funneled;         // only the thread of `start` may call MPI
  bool has_several_callers; // more than one thread
  bool is_polling;          // its last call is a test that found nothing
  bool is_stuck;            // hangs.c has found it in a deadlock
};

struct history {
  const struct trace *trace;
  struct findings *findings;
  struct rank_history *ranks;
  GHashTable *scopes; // id -> struct scope
  struct signatures *signatures;
  uint64_t call_count;
  bool has_partial_meeting;
  GStringChunk *texts;
  GPtrArray *blocks; // that everything else is cut from
  size_t block_left;
};

struct history *history_new(const struct trace *trace, struct findings *findings);
void history_free(struct history *history);
// Zeroed memory that lasts as long as the history.
void *history_allocate(struct history *history, size_t size);

// Also reports the misuses that the log names. It stops once `call_count` exceeds HISTORY_MAX_CALLS.
bool history_read(struct history *history, const struct trace_process *process, GError **error);

// Null if its creation was not seen.
struct scope *history_find_scope(const struct history *history, uint64_t id);
struct scope *history_add_scope(struct history *history, uint64_t id, const struct mpi_call *creation);
void history_add_member(struct scope *scope, uint32_t rank);
// -1 if it is no member.
int history_place_in(const struct scope *scope, int64_t rank);
static inline uint32_t history_member(const struct scope *scope, guint place) {
  return g_array_index(scope->members, uint32_t, place);
}
// Whether the members at these places exchange data.
bool history_are_peers(const struct scope *scope, guint first, guint second);
// By id, so that reports come in the same order each time. The caller frees the list.
GList *history_list_scopes(const struct history *history);

// Null if there is no such rank, or it left no log.
struct rank_history *history_rank(const struct history *history, int64_t rank);
// It will make no further MPI call, and not because it has failed.
bool history_is_gone(const struct rank_history *rank);

// Texts for reports, which the caller frees. Like "MPI_COMM_WORLD" or "the communicator of app.c:12".
char *history_name_scope(const struct history *history, uint64_t id);
// Like "to rank 1 with tag 7 on MPI_COMM_WORLD".
char *history_describe(const struct history *history, const struct request *transfer);

static inline const char *call_name(const struct mpi_call *call) { return call->place.function->name; }
static inline enum call_id call_id(const struct mpi_call *call) { return call->place.function->id; }
static inline uint32_t call_rank(const struct mpi_call *call) { return place_rank(&call->place); }

#endif
