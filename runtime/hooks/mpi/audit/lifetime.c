// Calls before MPI_Init and after MPI_Finalize, calls from the wrong thread, and what is left at the end.
#include "runtime/hooks/mpi/audit/rules.h"

#include "runtime/order/thread.h"

#include <string.h>

static int thread_level;
static struct origin start;
static struct origin end;

static bool needs_no_start(enum call_id call) {
  return call == CALL_MPI_Initialized || call == CALL_MPI_Finalized || call == CALL_MPI_Get_version ||
         call == CALL_MPI_Get_library_version || call == CALL_MPI_Pcontrol ||
         strncmp(call_descriptions[call].name, "MPI_T_", strlen("MPI_T_")) == 0;
}

static bool starts(enum call_id call) { return call == CALL_MPI_Init || call == CALL_MPI_Init_thread; }

static bool check_inactive(struct audit *audit) {
  if (needs_no_start(audit->call->call))
    return false;
  int has_started = false;
  int has_ended = false;
  PMPI_Initialized(&has_started);
  PMPI_Finalized(&has_ended);
  if (has_ended)
    return audit_report(audit,
                        (struct misuse){"call-order", true, end.site ? "MPI has ended" : NULL, .origin = end},
                        "it is called after MPI_Finalize");
  // MPI may have been started behind the wrappers' back.
  if (has_started || starts(audit->call->call))
    return !has_started;
  return audit_report(audit, (struct misuse){"call-order", .is_error = true}, "it is called before MPI_Init");
}

static void check_other_thread(struct audit *audit) {
  enum call_id call = audit->call->call;
  struct misuse misuse = {"thread-level", true, "the main thread initialises MPI", .origin = start};
  if (call == CALL_MPI_Finalize) {
    audit_report(audit, misuse, "it is called by a thread other than the one that initialised MPI");
  } else if (thread_level < MPI_THREAD_SERIALIZED && call != CALL_MPI_Query_thread &&
             call != CALL_MPI_Is_thread_main && !needs_no_start(call)) {
    audit_report(audit, misuse, "it is called by a thread other than the main one, under %s",
                 thread_level == MPI_THREAD_SINGLE ? "MPI_THREAD_SINGLE" : "MPI_THREAD_FUNNELED");
  }
  // The call's arguments are not to blame.
  audit->has_error = false;
}

bool lifetime_check(struct audit *audit) {
  if (!library.active)
    return check_inactive(audit);
  if (starts(audit->call->call))
    return audit_report(audit, (struct misuse){"call-order", true, "MPI is initialised", .origin = start},
                        "MPI is already initialised");
  if (audit->hook->thread->id != start.thread)
    check_other_thread(audit);
  return true;
}

int lifetime_thread_level(void) { return thread_level; }

void lifetime_check_level(struct audit *audit) {
  int level = ARGUMENT(int, 2);
  if (level < MPI_THREAD_SINGLE || level > MPI_THREAD_MULTIPLE)
    INVALID("argument 3, the level of thread support, is %d", level);
}

void lifetime_start(struct audit *audit) {
  start = audit->origin;
  PMPI_Query_thread(&thread_level);
  arguments_start();
  types_start();
  remote_start();
  audit_remark(audit, EVENT_mpi_start, &(struct event_mpi_start){.thread_level = thread_level});
}

static bool is_active_request(const struct object *object) {
  return object->kind == OBJECT_REQUEST && object->request.is_active;
}

static void report_active_request(void *audit, const struct object *object) {
  if (is_active_request(object))
    audit_report(audit, (struct misuse){"leak", true, "the request starts", .origin = object->origin},
                 "a request of %s is never completed", call_descriptions[object->origin.call].name);
}

static void report_unfreed(void *audit, const struct object *object) {
  if (is_active_request(object))
    return;
  audit_report(audit, (struct misuse){"leak", false, "it is made", .origin = object->origin},
               "the %s of %s is never %s", object_descriptions[object->kind].noun,
               call_descriptions[object->origin.call].name, object->kind == OBJECT_FILE ? "closed" : "freed");
}

// MPI_Finalize may not survive a pending request.
void lifetime_before_end(struct audit *audit) { registry_visit(report_active_request, audit); }

// Libraries free their objects in callbacks that MPI_Finalize makes.
void lifetime_end(struct audit *audit) {
  end = audit->origin;
  registry_visit(report_unfreed, audit);
}
