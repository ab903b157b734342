#include "viewer-export/checks/thread_levels.h"

#include "runtime/log/mpi_values.h"
#include "viewer-export/model/roles.h"

enum { LEVEL_UNKNOWN = -1 };

// Where a thread is in its outermost OpenMP region.
struct phase {
  uint64_t region; // 0 outside
  uint64_t barriers;
};

// An MPI call, and what could keep another from running at the same time.
struct visit {
  struct place place; // its thread is null if there is none
  struct phase phase;
  GArray *holds;
  uint64_t scope; // of a collective call
  bool is_open;
};

struct caller {
  struct phase phase;
  guint depth;              // of regions
  guint task_depth;         // of the tasks that it is running
  bool has_team;            // it has started a region with others
  struct place shared_work; // a construct that any thread of the team could have run; its thread may be null
  uint64_t next_scope;
  struct visit last;
};

struct thread_levels {
  struct findings *findings;
  int level;
  struct place start;
  GHashTable *callers; // by thread
  GPtrArray *visitors; // the callers that have called MPI
};

static void free_caller(void *untyped) {
  struct caller *caller = untyped;
  g_array_unref(caller->last.holds);
  g_free(caller);
}

struct thread_levels *thread_levels_new(struct findings *findings) {
  struct thread_levels levels = {findings, LEVEL_UNKNOWN,
                                 .callers = g_hash_table_new_full(NULL, NULL, NULL, free_caller),
                                 .visitors = g_ptr_array_new()};
  return g_memdup2(&levels, sizeof levels);
}

void thread_levels_free(struct thread_levels *levels) {
  g_hash_table_unref(levels->callers);
  g_ptr_array_unref(levels->visitors);
  g_free(levels);
}

static struct caller *caller_of(struct thread_levels *levels, const struct trace_thread *thread) {
  struct caller *caller = g_hash_table_lookup(levels->callers, thread);
  if (!caller) {
    caller = g_new0(struct caller, 1);
    caller->last.holds = g_array_new(false, false, sizeof(struct hold));
    g_hash_table_insert(levels->callers, (gpointer)thread, caller);
  }
  return caller;
}

static void report(const struct thread_levels *levels, enum severity severity, const char *problem,
                   const struct place *call, const struct place *other, const char *other_deed) {
  static const char *const names[] = {"SINGLE", "FUNNELED", "SERIALIZED", "MULTIPLE"};
  g_autofree char *key = g_strdup_printf("%u %s", call->site->id, problem);
  if (findings_repeat(levels->findings, FINDING_thread_level, key))
    return;
  struct finding *finding = finding_new(FINDING_thread_level, "%s: %s, under MPI_THREAD_%s",
                                        call->function->name, problem, names[levels->level]);
  finding->severity = severity;
  place_add(finding, call, "calls %s", call->function->name);
  if (other)
    place_add(finding, other, "%s %s", other_deed, other->function->name);
  findings_add_keyed(levels->findings, finding, key);
}

// Tasks and ordered constructs have an order of their own, which this does not follow.
static bool may_overlap(const struct visit *earlier, const struct visit *later) {
  return earlier->is_open ||
         (later->phase.region && earlier->phase.region == later->phase.region &&
          earlier->phase.barriers == later->phase.barriers && !holds_exclude(earlier->holds, later->holds));
}

static void compare_visits(const struct thread_levels *levels, const struct visit *earlier,
                           const struct visit *later) {
  const char *problem = NULL;
  if (later->place.function->id == CALL_MPI_Finalize)
    problem = "another thread may still be calling MPI";
  else if (levels->level == LEVEL_SERIALIZED)
    problem = "another thread may be calling MPI at the same time";
  else if (levels->level == LEVEL_MULTIPLE && later->scope && earlier->scope == later->scope)
    problem = "another thread may be making a collective call on the same communicator";
  if (problem && may_overlap(earlier, later))
    report(levels, SEVERITY_ERROR, problem, &later->place, &earlier->place, "calls");
}

static void visit(struct thread_levels *levels, const struct seen_call *call, const GArray *holds) {
  struct caller *caller = caller_of(levels, call->place.event.thread);
  bool is_main = call->place.event.thread == levels->start.event.thread;
  if (!caller->last.place.event.thread)
    g_ptr_array_add(levels->visitors, caller);
  caller->last =
      (struct visit){call->place, caller->task_depth ? (struct phase){0} : caller->phase,
                     g_array_append_vals(g_array_set_size(caller->last.holds, 0), holds->data, holds->len),
                     caller->next_scope, true};
  caller->next_scope = 0;
  if (is_main && levels->level == LEVEL_SINGLE && caller->has_team)
    report(levels, SEVERITY_ERROR, "it is called inside a parallel region", &call->place, &levels->start,
           "has called");
  else if (is_main && levels->level == LEVEL_FUNNELED && caller->has_team && caller->shared_work.event.thread)
    report(levels, SEVERITY_ERROR, "it is called in a construct that any thread may run", &call->place,
           &caller->shared_work, "enters");
  for (guint i = 0; i < levels->visitors->len; i++)
    if (levels->visitors->pdata[i] != caller)
      compare_visits(levels, &((const struct caller *)levels->visitors->pdata[i])->last, &caller->last);
}

void thread_levels_begin(struct thread_levels *levels, const struct seen_call *call, const GArray *holds) {
  const struct trace_call *function = call->place.function;
  if (levels->level == LEVEL_UNKNOWN &&
      (function->id == CALL_MPI_Init || function->id == CALL_MPI_Init_thread))
    levels->start = call->place;
  else if (levels->level != LEVEL_UNKNOWN && role_is_mpi(function->role) && function->id != CALL_MPI_Abort)
    visit(levels, call, holds);
}

static void follow_openmp(struct caller *caller, const struct seen_call *call, int64_t result) {
  enum call_role role = call->place.function->role;
  bool may_start_task = role == ROLE_omp_join || role == ROLE_omp_barrier || role == ROLE_omp_barrier_tasks ||
                        role == ROLE_omp_task_create || role == ROLE_omp_task_wait ||
                        role == ROLE_omp_task_yield || role == ROLE_omp_group_end;
  if (may_start_task && result > 0) {
    if (!caller->task_depth++ && !caller->shared_work.event.thread)
      caller->shared_work = call->place;
  } else if (role == ROLE_omp_task_end) {
    caller->task_depth -= caller->task_depth > 0;
    if (!caller->task_depth && caller->shared_work.function &&
        caller->shared_work.function->role != ROLE_omp_single &&
        caller->shared_work.function->role != ROLE_omp_sections)
      caller->shared_work = (struct place){0};
  } else if (role == ROLE_omp_fork || (role == ROLE_omp_idle && result > 0)) {
    if (!caller->depth++) {
      caller->phase = (struct phase){.region = role == ROLE_omp_fork ? call->argument : (uint64_t)result};
      caller->has_team = role == ROLE_omp_fork && result > 1;
    }
  } else if (role == ROLE_omp_join && caller->depth) {
    if (--caller->depth == 0)
      *caller = (struct caller){.last = caller->last};
  } else if (role == ROLE_omp_barrier && caller->depth == 1 && !result) {
    caller->phase.barriers++;
  } else if (caller->depth == 1 && (role == ROLE_omp_sections || (role == ROLE_omp_single && !result))) {
    caller->shared_work = call->place;
  } else if (role == ROLE_omp_work_end || (role == ROLE_omp_chunk && result < 0)) {
    caller->shared_work = (struct place){0};
  }
}

void thread_levels_end(struct thread_levels *levels, const struct seen_call *call, int64_t result) {
  enum call_role role = call->place.function->role;
  if (levels->level == LEVEL_UNKNOWN)
    return;
  if (role_is_mpi(role))
    caller_of(levels, call->place.event.thread)->last.is_open = false;
  else if (role >= ROLE_omp_fork && role <= ROLE_omp_group_end)
    follow_openmp(caller_of(levels, call->place.event.thread), call, result);
}

void thread_levels_detail(struct thread_levels *levels, const struct trace_event *event) {
  if (event->kind == EVENT_mpi_meeting)
    caller_of(levels, event->thread)->next_scope = event->as.mpi_meeting.scope;
  if (event->kind != EVENT_mpi_start || !levels->start.event.thread)
    return;
  levels->level = (int)MIN(event->as.mpi_start.thread_level, LEVEL_MULTIPLE);
  if (levels->level == LEVEL_SINGLE && event->process->threads->len > 1)
    report(levels, SEVERITY_WARNING, "the process has several threads", &levels->start, NULL, NULL);
}
