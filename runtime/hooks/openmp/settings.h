// What OMP_* variables and the machine mean for a program. libomp works that out; the log keeps the answer.
#ifndef PARTRACE_HOOKS_OPENMP_SETTINGS_H
#define PARTRACE_HOOKS_OPENMP_SETTINGS_H

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

// The values of omp_sched_t and omp_proc_bind_t.
enum schedule { SCHEDULE_STATIC = 1, SCHEDULE_DYNAMIC, SCHEDULE_GUIDED, SCHEDULE_AUTO };
#define SCHEDULE_MONOTONIC 0x80000000U
enum binding { BIND_NEVER, BIND_ANYHOW, BIND_PRIMARY, BIND_CLOSE, BIND_SPREAD };

enum { LISTED_LEVELS = 8 };

// The internal control variables that each task inherits from its creator.
struct controls {
  int threads;
  int thread_limit;
  int max_active_levels;
  unsigned schedule;
  int chunk;
  int default_device;
  enum binding binding;
  bool is_dynamic;
  uintptr_t allocator;
};

struct settings {
  struct controls controls;
  // By nesting level, from lists in OMP_NUM_THREADS and OMP_PROC_BIND; 0 inherits.
  int threads[LISTED_LEVELS];
  enum binding bindings[LISTED_LEVELS];
  int processors;
  int league_limit; // threads in all the teams of a league
  int teams;
  int teams_thread_limit;
  int max_task_priority;
  bool may_cancel;
  bool displays_affinity;
  uint64_t stack_size;
  uint64_t spin_time;
  int first_place;
  int place_count;
  cpu_set_t *places;
};

// A copy for the calling thread and its workers, as a logged step.
void settings_load(struct settings *settings);
void settings_free(struct settings *settings);

#endif
