// A trace as containers, states, links, instants and counters: what exporters, analyses and views read.
//
// Items stream to a sink as soon as they are complete, so they are not sorted, and last only for the
// callback. Times are nanoseconds since the job's start. Events of one thread that the clock did not tell
// apart are spread a nanosecond or two. Sites are never null; one with id 0 is unknown.
#ifndef PARTRACE_MODEL_MODEL_H
#define PARTRACE_MODEL_MODEL_H

#include "viewer-export/trace/cursor.h"
#include "viewer-export/trace/selection.h"

struct model_filter {
  uint64_t from; // states are cut to fit; links need both ends inside
  uint64_t to;
  uint64_t min_duration;         // of states, and of the call or construct that a link ends in
  const struct selection *ranks; // null for all
};

struct model_thread {
  const struct trace_thread *recorded;
  uint32_t rank;
  uint32_t position; // among its process's threads, from 0
  uint32_t index;    // among all of the model's, from 0
};

// What one MPI call sent, or received. `peer` and `tag` are those of the last message.
struct model_traffic {
  uint64_t messages;
  uint64_t bytes;
  int64_t peer;
  int64_t tag;
};

struct model_call {
  const struct trace_call *function;
  uint64_t object;    // the lock or stream, or 0
  uint64_t condition; // the condition variable, or 0
  uint64_t argument;
  int64_t result;
  struct model_traffic sent;
  struct model_traffic received;
  bool is_collective;
  struct event_mpi_collective collective;
  uint64_t
      instance; // counts the rank's collectives on that communicator from 0, so it is equal on all members
  struct model_traffic posted; // receives that it posted: `bytes` is their room; `peer` and `tag` may be -1
  uint64_t communicator;       // of its last send, post, probe or collective; else 0
};

struct model_transfer {
  uint64_t address;
  uint64_t lines;
  bool is_write;
  const uint32_t *sources; // the threads that had the memory, by number
  size_t source_count;
};

struct model_hold {
  uint64_t object;
  bool is_shared;
  uint32_t slot; // a thread's holds with the same slot never overlap; slots are reused
};

enum model_construct_kind {
  MODEL_REGION,
  MODEL_LOOP,
  MODEL_SECTIONS,
  MODEL_SINGLE,
  MODEL_MASKED,
  MODEL_TASK
};

// One thread's part in an OpenMP construct. A task's site is that of its creation.
struct model_construct {
  enum model_construct_kind kind;
  uint64_t number;        // of a region or a task; unique in its process
  uint64_t size;          // a region's threads, a loop's iterations, or the number of sections
  uint64_t thread_number; // in a region's team
};

// A region that the program, an imported trace or an overlay names.
struct model_named {
  const struct trace_label *label;
  const struct trace_label *track; // of a MODEL_ASIDE; else null
  const char *text;                // more about it, from an overlay; else null
  bool is_continued;               // a later piece of a region that outlived the function in which it began
};

enum model_state_kind {
  MODEL_LIFE,
  MODEL_FUNCTION,
  MODEL_CALL,
  MODEL_TRANSFER,
  MODEL_HOLD,
  MODEL_CONSTRUCT,
  MODEL_NAMED, // nests like a function
  MODEL_ASIDE, // on a named track beside its thread, where it nests by `depth`, from 0; it has no parent
};

// Holds and asides stand apart. A thread's other states form a tree under its life, and come in order of
// their ends. A child begins after its parent, and ends no later.
struct model_state {
  enum model_state_kind kind;
  bool is_unfinished; // still open when its thread or log ended, or left by a jump
  bool is_estimate;   // a function that a replay added
  uint32_t depth;
  const struct model_thread *thread;
  // These two are still open, so they have no end yet and are not cut by the filter.
  const struct model_state *parent;
  const struct model_state *surrounding; // the innermost call around it that is shown, or else the life
  const struct trace_site *site;
  uint64_t begin;
  uint64_t end;   // after `begin`
  uint64_t event; // the INDEX, in RANK.THREAD:INDEX, of the event that began it
  union {
    struct model_call call;
    struct model_transfer transfer;
    struct model_hold hold;
    struct model_construct construct;
    struct model_named named;
  };
};

struct model_point {
  const struct model_thread *thread;
  const struct trace_site *site;
  uint64_t since; // when the call began; for a receive, the call that posted it
  uint64_t time;
  uint64_t entered; // when the call that holds `time` began; differs from `since` only for a receive
  uint64_t event;   // the index of the event that began that call
  const struct trace_call *call; // null outside calls
};

enum model_link_kind {
  MODEL_MESSAGE,
  MODEL_HAND_OVER,
  MODEL_CREATION,
  MODEL_JOIN,
  MODEL_FORK,
  MODEL_TASK_START,
  MODEL_NAMED_LINK
};

struct model_link {
  enum model_link_kind kind;
  struct model_point from;
  struct model_point to; // never earlier than `from`
  uint64_t object;       // a message's communicator, a hand-over's lock or semaphore, a region or a task
  int64_t tag;
  uint64_t bytes;
  uint64_t id;                     // not 0, and unique in the reading; the same for any number of workers
  const struct trace_label *label; // of a MODEL_NAMED_LINK; else null
  // Of a message.
  uint64_t posted_bytes; // the room in the receive's buffer
  uint64_t send_request;
  uint64_t receive_request;
  struct model_point posted;    // in the call that posted the receive
  struct model_point completed; // in the call that completed the send; without a thread if none was seen
};

// One rank's part in a collective call. It arrives at `point.since`, and can wait from `point.entered` to
// `point.time`.
struct model_member {
  struct model_point point;
  // Of the arrival; it differs from the point only where a later call completes a nonblocking one.
  uint32_t thread; // by index
  uint32_t site;
  enum call_id call;
  struct event_mpi_collective collective;
};

// Comes once the last member's call has ended; or at the end, with those whose calls did. Times are not
// filtered.
struct model_collective {
  uint64_t communicator;
  uint64_t instance;
  const struct model_member *members; // by rank
  size_t count;
  bool has_two_groups; // its communicator is an intercommunicator
};

enum model_instant_kind { MODEL_POLLS, MODEL_SIGNAL, MODEL_MARK };

struct model_instant {
  enum model_instant_kind kind;
  const struct model_thread *thread;
  const struct trace_site *site;
  uint64_t time;
  uint64_t value;                // how many more polls failed, or the signal
  const struct trace_call *call; // the poll that was logged; may be null
  uint64_t event;
  // Of a mark, whose value is signed.
  const struct trace_label *label;
  bool has_value;
  const char *text; // what the value means, or an overlay's message; may be empty
};

enum model_notice_kind { MODEL_UNTIMED, MODEL_UNSUPPORTED, MODEL_INCOMPLETE, MODEL_ENDING };

// An instant that concerns a whole process. One from before the filter's start is moved to that start.
struct model_notice {
  enum model_notice_kind kind;
  const struct trace_process *process;
  const struct trace_site *site;
  uint64_t time;
  const char *text;
};

// A counter keeps `value` from `time` until its next item.
struct model_counter {
  const struct trace_process *process;
  const char *name;
  uint64_t time;
  double value;                      // finite
  const struct trace_label *label;   // has the name too, and the unit
  const struct model_thread *thread; // null for a counter of the whole process
};

// Comes once for each communicator, whatever the filter's times. It comes before its first use, unless the
// sink takes any order.
struct model_communicator {
  uint64_t id;
  const int64_t *members; // ranks of the job, in the communicator's order
  size_t size;
  size_t second_group; // where it starts among an intercommunicator's members; else 0
};

// Any callback may be null.
struct model_sink {
  void *context;
  void (*state)(void *context, const struct model_state *state);
  void (*link)(void *context, const struct model_link *link);
  void (*instant)(void *context, const struct model_instant *instant);
  void (*notice)(void *context, const struct model_notice *notice);
  void (*counter)(void *context, const struct model_counter *counter);
  void (*communicator)(void *context, const struct model_communicator *communicator);
  void (*collective)(void *context, const struct model_collective *collective);
  // At the end, each message for which the trace has no receive; it has no `to`. Needs `link`.
  void (*unreceived)(void *context, const struct model_link *message, uint32_t receiver);

  const char *work;          // what progress calls the reading; may be null
  bool takes_internal_calls; // the recorder's own work, as calls with ROLE_internal
  // Nonblocking collectives come again with their completions, and the other meetings of rendezvous.h come
  // too. The `communicator` of all these is only a key.
  bool takes_all_meetings;
  bool takes_early_links; // leaves an arrival before its departure where it is
  // Items come in the order in which they complete, but messages, named links and collectives may be late.
  // With this, reading is much faster: processes keep only roughly in step, and a thread's functions, regions
  // and marks may come early.
  bool takes_any_order;

  // With `pack` and `unpack`, which imply any order, the processes are shared among workers; see crew.h. Each
  // has its own copy of the sink. After each round, a helper's `pack` moves what it has made into `out`,
  // which is empty, and the leader's `unpack` takes that in. Output that is appended in this way is in the
  // same order for any number of workers. Sums can wait for `is_last`. Pack ids and indices, not pointers.
  // Only the leader returns from model_read. A message goes to the worker that has its receiver; a collective
  // or a named link to any one.
  void (*pack)(void *context, GByteArray *out, bool is_last);
  void (*unpack)(void *context, const uint8_t *data, size_t size, bool is_last);
  void (*become_helper)(void *context); // before a helper's first item; may be null
  void *pack_context;                   // for these three, if not `context`
};

struct model {
  const struct trace *trace;
  struct model_filter filter;
  GPtrArray *processes;         // of struct trace_process *: those that the filter keeps
  struct model_thread *threads; // theirs, by rank and number
  size_t thread_count;
  GPtrArray *warnings; // of char *: where what was read or written falls short of the trace
  GArray *overlays;    // private
};

struct model *model_open(const struct trace *trace, const struct model_filter *filter);
// Reads the whole trace. Stops as soon as `*error` is set, which the sink may do too.
bool model_read(struct model *model, const struct model_sink *sink, GError **error);
void model_close(struct model *model);

// Null if there is none, or the filter leaves it out.
const struct model_thread *model_find_thread(const struct model *model, uint32_t rank, uint64_t number);

// Like "thread 3", or "thread 3: reader". The caller frees it with g_free.
char *model_thread_name(const struct trace_thread *thread);
// Like "rank 2: app on node7". The caller frees it with g_free.
char *model_process_name(const struct trace_process *process);

#endif
