// A recorded job: its processes, their threads, and what each process says about itself.
//
// Everything here belongs to the trace and lasts until trace_close. Strings are the recorded bytes, which
// need not be UTF-8, and are never null. Times are nanoseconds since the job's start, on one axis for all
// ranks. A trace keeps no file open, and is for one thread at a time.
#ifndef PARTRACE_TRACE_TRACE_H
#define PARTRACE_TRACE_TRACE_H

#include "runtime/log/calls.h"
#include "runtime/log/events.h"

#include <glib.h>
#include <stdbool.h>

#define TRACE_ERROR (trace_error_quark())
GQuark trace_error_quark(void);
enum trace_error { TRACE_ERROR_MISSING, TRACE_ERROR_CORRUPT, TRACE_ERROR_TOO_NEW };

// Equal sites of different processes are one object. `id` counts them from 1; see `trace.sites`.
struct trace_site {
  const char *file;
  const char *function;
  const struct trace_site *inlined_at; // or null
  uint32_t line;
  uint32_t column;
  uint32_t kind; // enum partrace_site_kind
  uint32_t id;
};

// The name of a region, track, mark, counter or link. Equal labels are one object; see `trace.labels`.
struct trace_label {
  const char *name;
  const char *category;
  const char *unit;
  uint32_t id;
};

// The `imported` event.
struct trace_origin {
  const char *format;
  const char *source;
  const char *creator;
};

struct trace_call {
  const char *name;
  enum call_id id;     // CALL_COUNT if this release does not know the call
  enum call_role role; // ROLE_other if it does not know the role
  uint64_t number;     // in its process's log
};

struct trace_module {
  const char *path;
  const char *build_id; // in hexadecimal; empty if there is none
  const char *copy;     // the path of the kept copy; empty if there is none
  uint64_t bias;
  uint64_t start;
  uint64_t end;
  bool instrumented;
  bool is_sync;          // some of it was built with -fparallel-trace=sync
  bool has_ignored_code; // by -fparallel-trace-ignorelist
  bool is_only_linked;   // none of it was compiled with -fparallel-trace
};

struct trace_unsupported {
  const char *name;
  const struct trace_site *site;
};

struct trace_untimed {
  const struct trace_site *function;
  uint64_t time;
  uint64_t calls;
  uint64_t mean_time;
};

// The `process_end` event.
struct trace_ending {
  enum process_ending how;
  int64_t status;
  int64_t thread;
  uint64_t time;
  uint64_t address;
  GArray *backtrace; // of uint64_t
};

enum trace_completeness {
  TRACE_CLOSED,  // the process finished its log
  TRACE_RUNNING, // whole up to the moment of trace_open
  TRACE_KILLED,  // whole, thanks to the live file
  TRACE_STOPPED, // recording ended before the program did; see `stop_reason`
  TRACE_CUT_OFF, // the log's end is lost
};

enum { TRACE_CLOCK_SEGMENTS = 128 };
#define TRACE_UNBOUNDED UINT64_MAX

// The clock that a host's processes share. See timebase.h, and model/clocks.h for the corrections.
struct trace_clock {
  const char *host;
  uint32_t index;
  bool is_corrected;
  uint64_t bound; // the estimated error against the first clock, or TRACE_UNBOUNDED

  // Recorded times: the first and the last, and what makes them wall times and the job's, modulo 2^64.
  uint64_t first;
  uint64_t last;
  uint64_t wall_offset;
  uint64_t shift;
  // What is added besides, at even steps from `first` to `last`, and linear between them.
  double segments_per_ns;
  int64_t corrections[TRACE_CLOCK_SEGMENTS + 1];
};

struct trace_thread {
  const struct trace_process *process;
  const char *name; // empty unless the program or an imported trace gave one
  uint32_t number;
  uint32_t lane;
  int64_t creator; // -1 for the main thread
  uint64_t tid;
  uint64_t first_tick;
  uint64_t first_time;
  uint64_t last_time;
  uint64_t event_count;
  struct stream_index *index; // private
};

struct trace_process {
  const struct trace *trace;
  uint32_t rank;
  const char *name; // empty unless an imported trace or trace_place_process gave one
  uint32_t order;   // where views put it: its rank, unless trace_place_process says otherwise
  enum trace_completeness completeness;
  const char *stop_reason;
  bool has_tail;   // the log reached max_size: what follows does not replay, and its start may be lost
  bool has_gap;    // it is lost
  bool is_running; // also if its recording has stopped

  // False if the log ends before the `process` event; the facts below are then empty.
  bool has_started;
  const char *launcher;
  const char *host;
  const char *directory;
  const char *cpu_features;
  uint64_t pid;
  uint64_t stack_limit;
  bool fixed_addresses;
  uint64_t first_time;
  uint64_t last_time;
  uint64_t tail_time;   // when the log reached max_size
  uint64_t event_count; // of its threads
  const struct trace_clock *clock;

  GPtrArray *arguments;        // of const char *
  GPtrArray *environment;      // of const char *: NAME=VALUE, or NAME if it was withheld
  GArray *modules;             // of struct trace_module; the executable comes first
  GArray *unsupported;         // of struct trace_unsupported
  GArray *untimed;             // of struct trace_untimed
  GPtrArray *threads;          // of struct trace_thread *, by number; those without events are left out
  struct trace_ending *ending; // null if none was logged
  struct process_log *log;     // private
};

struct trace {
  const char *folder;  // absolute, with links resolved
  const char *path;    // what the user knows it by: the folder, or the pack that it came from
  uint32_t rank_count; // of the job; ranks that left no log are missing from `processes`
  uint64_t wall_time;  // of the job's start, in nanoseconds since 1970
  uint64_t duration;
  GPtrArray *processes;          // of struct trace_process *, by rank; never empty
  GPtrArray *sites;              // of struct trace_site *, by id; entry 0 is the unknown site
  GPtrArray *labels;             // of struct trace_label *, by id; entry 0 has empty texts
  GPtrArray *clocks;             // of struct trace_clock *, by their lowest ranks
  struct trace_origin *imported; // null for a recording
  struct trace_store *store;     // private
};

// Indexes the logs and reads the process streams. Damage inside a thread's frames shows when they are read.
struct trace *trace_open(const char *path, GError **error);
// Decodes every event.
bool trace_verify(const struct trace *trace, GError **error);
void trace_close(struct trace *trace);

// These return null if there is none.
const struct trace_process *trace_find_process(const struct trace *trace, uint32_t rank);
const struct trace_thread *trace_find_thread(const struct trace_process *process, uint64_t number);
// The thread that an edge names: the last one to start in the lane at or before the position.
const struct trace_thread *trace_find_edge_thread(const struct trace_process *process, struct edge edge);

// How many of the thread's first events a replay reaches: all, unless the log has a tail.
uint64_t trace_count_replayable(const struct trace_thread *thread);

// What a SITE or CALL field stands for. Never null: site 0, and whatever a cut-off log leaves undefined, give
// the site with id 0 and empty texts, or a call named "unknown".
const struct trace_site *trace_find_site(const struct trace_process *process, uint64_t site);
const struct trace_call *trace_find_call(const struct trace_process *process, uint64_t call);
// Never null either.
const struct trace_label *trace_find_label(const struct trace_process *process, uint64_t label);

// For overlays, before the reading that shows them. They copy the texts.
const struct trace_label *trace_add_label(const struct trace *trace, const char *name, const char *category);
void trace_place_process(const struct trace *trace, uint32_t rank, const char *name, uint32_t order);
// Puts the label before the name that the thread has.
void trace_name_thread(const struct trace *trace, uint32_t rank, uint32_t number, const char *label);

#endif
