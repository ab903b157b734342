// Where a run's time went. Times are nanoseconds, threads are indices of the model's, and sites are never
// null.
#ifndef PARTRACE_PERFORMANCE_PERFORMANCE_H
#define PARTRACE_PERFORMANCE_PERFORMANCE_H

#include "viewer-export/analysis/performance/profile.h"

enum wait_cause {
#define CAUSE(id, name, description) CAUSE_##id,
#include "viewer-export/analysis/performance/causes.def"
#undef CAUSE
  CAUSE_COUNT
};

extern const char *const wait_cause_names[CAUSE_COUNT];

enum activity {
  ACTIVITY_USEFUL,   // none of the others; it includes input, output and sleep
  ACTIVITY_MPI,      // inside MPI
  ACTIVITY_SYNC,     // in the threads' or OpenMP's synchronisation, or idle
  ACTIVITY_RECORDER, // the recorder's stalls
  ACTIVITY_STARTUP,  // up to the end of MPI_Init, and from when all ranks are in MPI_Finalize
  ACTIVITY_COUNT
};

struct thread_times {
  uint64_t begin; // both are 0 if the filter leaves the thread out
  uint64_t end;
  uint64_t activities[ACTIVITY_COUNT]; // these add up to its life
  uint64_t waiting;                    // the part of MPI and synchronisation that has a known cause
  uint64_t joining;
  uint64_t last_active; // its end, or the start of a wait that never ended
  // Its life without MPI's start and end.
  uint64_t work_begin;
  uint64_t work_end;
  uint32_t finalize_site;
  bool has_finalized;
  bool shares_work; // between creating and joining a thread, it ran a function of that one's
};

// Among ranks, useful time is the time outside MPI and the recorder.
struct efficiency {
  uint32_t count;   // of the ranks or threads that are compared; with 0, the rest is void
  uint64_t runtime; // without MPI's start-up, and without the recorder's stalls on the busiest
  uint64_t mean_useful;
  uint64_t most_useful;
  uint32_t busiest;     // the thread, or a thread of the rank, that has it
  double load_balance;  // mean / most
  double communication; // most / runtime
  double parallel;      // their product
};

struct traffic_entry {
  uint32_t sender; // ranks
  uint32_t receiver;
  uint64_t messages;
  uint64_t bytes;
};

// The waits with one cause between two lines.
struct wait_entry {
  enum wait_cause cause;
  const char *call; // that waited; null if this release does not know it
  const struct trace_site *site;
  const struct trace_site *cause_site;
  uint64_t count;
  uint64_t time;
  uint64_t longest;
  // Of the longest.
  uint64_t begin;
  uint32_t thread;
  uint32_t cause_thread;
};

struct lock_entry {
  char *name; // of its variable, or else its address and, if known, a statement that uses it
  uint64_t object;
  uint64_t acquisitions;
  uint64_t contended; // those that waited for another thread's release
  uint64_t wait_time;
  uint64_t hold_time;
  // Of the longest wait.
  uint64_t longest;
  uint64_t begin;
  uint32_t thread;
  const struct trace_site *site;
  const struct trace_site *holder_site;
};

// A variable, or a cache line of memory that has no name.
struct variable_entry {
  char *name;       // with the element or field that moved most, or else as a lock's
  char *definition; // FILE:LINE; may be null
  uint64_t address;
  uint64_t transfers;
  uint64_t true_transfers;  // another thread had used the same address, which gets written
  uint64_t false_transfers; // other threads had only used its neighbours in the cache line
  uint64_t stall_time;
  // Of an access to `address`; a write, if there was one.
  uint32_t thread;
  uint64_t time;
  const struct trace_site *site;
};

// "true sharing", "false sharing", "both" or "unknown".
const char *variable_entry_sharing(const struct variable_entry *entry);

struct performance {
  struct model *model;
  uint64_t duration;
  struct thread_times *threads;
  uint64_t activities[ACTIVITY_COUNT]; // over all threads
  uint64_t wait_times[CAUSE_COUNT];
  uint64_t wait_counts[CAUSE_COUNT];
  struct efficiency of_ranks; // void for a single rank
  struct efficiency of_threads;
  GArray *flat; // of struct profile_entry
  GArray *tree;
  GArray *traffic;       // of struct traffic_entry, by sender and receiver
  GArray *waits;         // of struct wait_entry, by falling time
  GArray *locks;         // of struct lock_entry: the most contended, by falling wait time
  GArray *variables;     // of struct variable_entry: the most contended, by falling transfers
  struct delays *delays; // private
};

// Reads the model once. The result is the same for any number of workers. It refers to the model.
struct performance *performance_analyse(struct model *model, GError **error);
void performance_free(struct performance *performance);

// That of the ranks, or for a single rank that of its threads.
static inline const struct efficiency *performance_efficiency(const struct performance *performance) {
  return performance->of_ranks.count ? &performance->of_ranks : &performance->of_threads;
}

#endif
