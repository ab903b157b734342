// What hooks/openmp tells the race check, through RACES. Teams and taskgroups are known by their addresses.
#ifndef PARTRACE_RACES_OPENMP_H
#define PARTRACE_RACES_OPENMP_H

#include "runtime/log/race_report.h"
#include "runtime/races/races.h"

struct race_region {
  const void *team;
  int size;
  int league_member;    // its team's number in a league
  bool may_have_rivals; // it is a team of a league, which could have others
};

// regions.c. The leader forks, and then every member enters. What lies below `frame` on the stack is private.
void races_fork(const void *team);
void races_enter_region(struct race_region region, const void *frame);
void races_leave_region(void);
// The last thread to arrive opens the barrier. One that only serves a reduction orders nothing else.
void races_arrive(const void *team, bool serves_reduction);
void races_open_barrier(const void *team);
void races_pass_barrier(const void *team, bool serves_reduction);

// A piece of work that another thread of the team, or another team, could have taken.
void races_begin_work(enum race_work work, bool is_distributed);
void races_end_work(void);
// From now on, the running task may use data that belongs to its thread.
void races_reveal_thread(void);

// Doacross loops. All members give the same `loop`, which is null at first.
struct object_set;
void races_begin_doacross(struct object_set **loop);
void races_post_iteration(struct object_set *loop, uint64_t number);
void races_await_iteration(struct object_set *loop, uint64_t number);
void races_end_doacross(struct object_set *loop);

// tasks.c. An undeferred task is one that OpenMP requires to run at once.
struct race_task;
enum race_dependence { RACE_DEPENDS_OUT, RACE_DEPENDS_IN, RACE_DEPENDS_IN_SET, RACE_DEPENDENCE_KINDS };
void races_create_task(struct race_task **task, const void *team, const void *group, bool is_undeferred);
// With a null task, the calling one has waited for that dependence.
void races_add_dependence(struct race_task *task, uintptr_t address, enum race_dependence kind);
void races_begin_task(struct race_task *task, const void *frame);
void races_end_task(struct race_task *task);
void races_fulfil_task(struct race_task *task);
void races_free_task(struct race_task *task);
void races_after_taskwait(void);
void races_after_taskgroup(const void *group);

#endif
