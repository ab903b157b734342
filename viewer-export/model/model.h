// A trace as containers, states, links, instants and counters: what exporters, analyses and views read.
//
// Items stream to a sink as soon as they are complete, so they are not sorted, and last only for the
// callback. Times are nanoseconds since the job's start. Events of one thread that the clock did not tell
// apart are spread a nanosecond or two. Sites are never null; one with id 0 is unknown.
#ifndef PARTRACE_MODEL_MODEL_H
#define PARTRACE_MODEL_MODEL_H

#include "viewer-export/trace/selection.h"
#include "viewer-export/trace/trace.h"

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

enum model_state_kind { MODEL_LIFE, MODEL_FUNCTION, MODEL_CALL, MODEL_TRANSFER, MODEL_HOLD, MODEL_CONSTRUCT };

// Holds stand apart. A thread's other states form a tree under its life, and come in order of their ends.
// A child begins after its parent, and ends no later.
struct model_state {
  enum model_state_kind kind;
  bool is_unfinished; // still open when its thread or log ended, or left by a jump
  uint32_t depth;
  const struct model_thread *thread;
  // These two are still open, so they have no end yet and are not cut by the filter.
  const struct model_state *parent;
  const struct model_state *surrounding; // the innermost call around it that is shown, or else the life
  const struct trace_site *site;
  uint64_t begin;
  uint64_t end; // after `begin`
  union {
    struct model_call call;
    struct model_transfer transfer;
    struct model_hold hold;
    struct model_construct construct;
  };
};

struct model_point {
  const struct model_thread *thread;
  const struct trace_site *site;
  uint64_t since; // when the call began; for a receive, the call that posted it
  uint64_t time;
};

enum model_link_kind {
  MODEL_MESSAGE,
  MODEL_HAND_OVER,
  MODEL_CREATION,
  MODEL_JOIN,
  MODEL_FORK,
  MODEL_TASK_START
};

struct model_link {
  enum model_link_kind kind;
  struct model_point from;
  struct model_point to; // never earlier than `from`
  uint64_t object;       // a message's communicator, a hand-over's lock or semaphore, a region or a task
  int64_t tag;
  uint64_t bytes;
};

enum model_instant_kind { MODEL_POLLS, MODEL_SIGNAL };

struct model_instant {
  enum model_instant_kind kind;
  const struct model_thread *thread;
  const struct trace_site *site;
  uint64_t time;
  uint64_t value;                // how many more polls failed, or the signal
  const struct trace_call *call; // the poll that was logged; may be null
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

// A process's counter keeps `value` from `time` until its next item.
struct model_counter {
  const struct trace_process *process;
  const char *name;
  uint64_t time;
  int64_t value;
};

// Comes once for each communicator, whatever the filter's times, before its first use.
struct model_communicator {
  uint64_t id;
  const int64_t *members; // ranks of the job, in the communicator's order
  size_t size;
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
};

struct model {
  const struct trace *trace;
  struct model_filter filter;
  GPtrArray *processes;         // of struct trace_process *: those that the filter keeps
  struct model_thread *threads; // theirs, by rank and number
  size_t thread_count;
  GPtrArray *warnings; // of char *: where what was read or written falls short of the trace
};

struct model *model_open(const struct trace *trace, const struct model_filter *filter);
// Reads the whole trace. Stops as soon as `*error` is set, which the sink may do too.
bool model_read(struct model *model, const struct model_sink *sink, GError **error);
void model_close(struct model *model);

// Like "rank 2: app on node7". The caller frees it with g_free.
char *model_process_name(const struct trace_process *process);

#endif
