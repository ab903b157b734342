// Threads, teams and tasks. While a program is recorded or replayed, this folder runs its OpenMP constructs:
// libomp cannot be told which thread is to take a chunk, run a task or join a nested team.
//
// A thread keeps the teams that it has led, and each team keeps its workers, so the same threads meet again.
#ifndef PARTRACE_HOOKS_OPENMP_TEAM_H
#define PARTRACE_HOOKS_OPENMP_TEAM_H

#include "runtime/hooks/openmp/settings.h"
#include "runtime/hooks/openmp/step.h"
#include "runtime/order/thread.h"
#include "runtime/races/openmp.h"

// Handlers have the parameters of libomp's functions, less unused ones at the end. Most begin with these.
#define UNUSED __attribute__((unused))
#define CONSTRUCT UNUSED const struct location *location, UNUSED int thread

// A lock that the program holds. Unlike the runtime's own, its waiters run signal handlers. Zero is free.
struct word_lock {
  _Atomic uint32_t state;
};

struct location {
  int32_t reserved;
  int32_t flags;
  int32_t more_reserved[2];
  const char *source; // ";file;function;line;column;;"
};

// An implicit or explicit task. An explicit one lasts until its descendants have finished too.
struct task {
  struct controls controls;
  struct task *parent; // null for an implicit task
  struct group *group; // the innermost taskgroup that it is in now
  struct team *team;
  const struct partrace_site *site;
  struct race_task *race; // only while races are checked
  uint64_t number;
  uint32_t depth;
  int priority;
  int flags;
  bool has_next_part;        // an untied task has asked to go on
  bool may_have_descendants; // known to the thread that runs it
  size_t body_size;
  size_t shared_size;
  struct task *older, *newer; // in a queue, or in a list of released tasks

  // Behind the parent's turnstile.
  struct dependence *dependences;
  size_t dependence_count;
  _Atomic size_t blockers;
  bool is_placeholder; // stands for a taskwait with dependences

  struct turnstile turnstile;
  _Atomic size_t children;      // that have not finished
  _Atomic size_t open_children; // that have not finished, or whose descendants have not
  int missing_ends;             // of its body and its event
  bool has_finished;
  struct dependence_table *table; // of its children
};

// Tasks that are ready. Their owner takes the newest, and others the oldest.
struct queue {
  struct turnstile turnstile;
  struct task *oldest, *newest;
  _Atomic size_t count;
  _Atomic size_t pushes;
};

// A loop whose chunks are handed out one by one. Iterations are numbered from 0.
struct loop {
  enum schedule schedule;
  uint64_t lower;
  int64_t stride;
  uint64_t count;
  uint64_t chunk;
  uint64_t next;  // static schedules: the start of this thread's next chunk
  uint64_t start; // others: where the loop begins in the team's `claimed`
  uint64_t ordered_start;
  uint64_t iteration; // ordered loops: the current one
  bool has_had_turn;
};

// The team's counters run on from one construct to the next, and restart at each barrier. Every member
// knows how far the constructs that it has met take them.
struct progress {
  uint64_t claimed;
  uint64_t ordered;
  uint64_t singles;
};

struct placement {
  int place;
  int first; // of the partition, which may wrap around
  int count;
};

// One thread's part in a team.
struct member {
  struct team *team;
  struct member *_Atomic next; // by number; maybe beyond the team's present size
  int number;
  pthread_t handle;
  struct bell bell;
  _Atomic uint64_t invitations;
  char apart_from_leader[PARTRACE_LINE_SIZE];
  struct queue queue;
  char apart_from_thieves[PARTRACE_LINE_SIZE];

  int team_size; // a copy, since the leader may go on to the next region while this thread leaves the last
  struct placement placement;
  struct task implicit_task;
  struct progress progress;
  struct loop loop;
  struct doacross *doacross;
  uint64_t doacross_count; // in this region
  void *reduction_part;
  bool is_combining;
};

// Threads that share a thread limit: a program's thread and its workers, or one team of a league.
struct contention_group {
  _Atomic int workers;
  int team_number;
  int team_count;
};

enum cancellation { CANCEL_NOTHING, CANCEL_REGION, CANCEL_LOOP, CANCEL_SECTIONS, CANCEL_TASKGROUP };

// Rounding, exception masks and the treatment of denormals.
struct float_modes {
  uint32_t sse;
  uint16_t x87;
};

struct team {
  struct team *next_spare;
  struct member *last;

  // The region. Only the leader writes these, before it invites the others.
  uint64_t region; // 0 dismisses the workers
  struct turn start;
  const struct partrace_site *site;
  struct settings *settings;
  struct member *parent; // the leader, in the enclosing team
  struct task *parent_task;
  struct contention_group *contention;
  struct word_lock *reduction_lock;
  struct controls controls;
  enum binding binding;
  struct float_modes float_modes;
  bool is_league;
  bool may_be_larger; // a league, whose size the program has left open
  int size;
  int level;
  int active_level;
  void *routine;
  void **arguments;
  size_t argument_count;

  char apart_from_region[PARTRACE_LINE_SIZE];
  _Atomic uint64_t claimed; // a recording's threads race for these two, and log what they get
  _Atomic uint64_t singles;
  struct word_lock own_reduction_lock;
  void *copy_source;

  char apart_from_counters[PARTRACE_LINE_SIZE];
  struct turnstile turnstile;
  int arrivals;
  _Atomic uint64_t ordered;
  _Atomic(enum cancellation) cancellation;
  struct doacross *doacrosses;

  char apart_from_gate[PARTRACE_LINE_SIZE];
  _Atomic uint64_t barriers; // completed
  struct turn last_arrival;
  bool was_cancelled; // at the last barrier
  _Atomic bool has_tasks;
  struct bell bell;

  struct member leader;
};

// What clauses ask of the next region; 0 asks for nothing.
struct request {
  int threads;
  int teams;
  enum binding binding;
};

struct openmp_thread {
  struct member *member;
  struct task *task;
  struct settings *settings;
  struct request request;
  struct team *spare_teams[2]; // by whether they have workers
  struct private_copy *private_copies;
  int bound_place;
  uint64_t displayed_affinity;
  bool is_worker;
};

// Null until the thread first uses OpenMP, and while it is inside the real library.
extern RUNTIME_DATA RUNTIME_TLS struct openmp_thread *openmp_self;

static inline int min_int(int a, int b) { return a < b ? a : b; }

// region.c. Runs the calling thread's part of its team's region, up to and with the barrier at its end.
void region_run(struct member *member);
// Makes the calling thread this member, with a fresh implicit task.
void region_enter(struct member *member);

// workers.c. Makes a thread of the program the initial thread of its own teams.
void workers_adopt_thread(void);
// A team of at most this size, which is less only if threads cannot be created.
struct team *workers_take_team(int size);
void workers_return_team(struct team *team);
// Logs the fork, and lets the workers start.
void workers_invite(struct team *team, enum call_id call);
// Ends the calling thread's idle workers.
void workers_dismiss(void);

// barrier.c. Waits for the team and all its tasks.
void barrier_wait(enum call_id call);
// The same, and the last thread to arrive does some work before the others go on.
void barrier_wait_with_work(enum call_id call, void (*work)(void *context), void *context);

// affinity.c. Binds the calling thread as its place in the team demands.
void affinity_place(struct member *member);

// threadprivate.c.
void threadprivate_destroy(void);

#endif
