// The recording logs which requests a call completed. Replay hides all others from MPI, and waits for those.
#include "runtime/hooks/mpi/completion.h"

#include "runtime/debug/chaos.h"
#include "runtime/hooks/mpi/alone/capture.h"
#include "runtime/hooks/mpi/alone/delivery.h"
#include "runtime/hooks/mpi/audit/audit.h"
#include "runtime/hooks/mpi/matching.h"

#include <stdlib.h>

enum { INLINE_COUNT = 16 };

// What is known of each of the call's requests.
struct slot {
  struct operation *operation; // null if it is not tracked
  MPI_Request offered;         // what MPI was given
  const MPI_Status *status;    // null unless the call completed it
  struct delivery *delivery;   // null unless its buffer is to be stored
};

struct workspace {
  struct slot *slots;
  MPI_Request *requests; // MPI works on these
  MPI_Status *statuses;  // if the program ignores them
  int64_t *chosen;
  int chosen_count;
};

static int call_real(const struct completion *c) {
  switch (c->form) {
  case ONE:
    return c->polls ? PMPI_Test(c->requests, c->flag, c->statuses) : PMPI_Wait(c->requests, c->statuses);
  case ANY:
    return c->polls ? PMPI_Testany(c->count, c->requests, c->index, c->flag, c->statuses)
                    : PMPI_Waitany(c->count, c->requests, c->index, c->statuses);
  case ALL:
    return c->polls ? PMPI_Testall(c->count, c->requests, c->flag, c->statuses)
                    : PMPI_Waitall(c->count, c->requests, c->statuses);
  default:
    return (c->polls ? PMPI_Testsome : PMPI_Waitsome)(c->count, c->requests, c->chosen_count, c->index,
                                                      c->statuses);
  }
}

// Above MPI_THREAD_SINGLE, Open MPI's MPI_Waitall hangs if a request has failed before the call. So it is
// not used once the wrapper has waited itself.
static int call_after_waiting(struct completion c) {
  if (c.form != ALL)
    return call_real(&c);
  int is_done = false;
  int result;
  while ((result = PMPI_Testall(c.count, c.requests, &is_done, c.statuses)) == MPI_SUCCESS && !is_done)
    library_pause();
  return result;
}

// False if MPI will reject the call, or has nothing to choose from.
static bool has_requests(const struct completion *c) {
  if (!library.active || c->count <= 0 || !c->requests || (c->polls && c->form != SOME && !c->flag) ||
      ((c->form == ANY || c->form == SOME) && !c->index) || (c->form == SOME && !c->chosen_count))
    return false;
  for (int i = 0; i < c->count; i++)
    if (!c->requests[i])
      return false;
  return true;
}

static void report_miss(const struct completion *c) {
  if (c->form == SOME)
    *c->chosen_count = 0;
  else
    *c->flag = false;
  if (c->form == ANY)
    *c->index = MPI_UNDEFINED;
}

// True if it has waited for some.
static bool claim(struct hook *hook, const struct completion *c, struct workspace *work) {
  bool awaits = library.multiple && !c->polls && (c->form == ONE || c->form == ALL);
  library_lock();
  for (int i = 0; i < c->count; i++) {
    struct operation *operation = operation_find(c->requests[i]);
    work->requests[i] = operation && operation->number ? operation->request : c->requests[i];
    work->slots[i] = (struct slot){operation, work->requests[i], NULL, delivery_find(c->requests[i])};
    if (operation && !awaits)
      operation->is_busy = true;
  }
  library_unlock();
  bool has_waited = false;
  for (int i = 0; awaits && i < c->count; i++)
    has_waited |= work->slots[i].operation && matching_await(hook, work->slots[i].operation);
  return has_waited;
}

// Logs the chosen indices, or reads them.
static void log_choice(struct hook *hook, const struct completion *c, struct workspace *work) {
  int done = 0;
  do {
    int left = work->chosen_count - done;
    struct event_mpi_choice event = {
        .count = work->chosen_count,
        .indices = {work->chosen + done, left < LOG_MAX_LIST ? left : LOG_MAX_LIST}};
    hook_detail(hook, EVENT_mpi_choice, &event);
    work->chosen_count = (int)event.count;
    for (size_t i = 0; i < event.indices.count && done < c->count; i++)
      work->chosen[done++] = event.indices.items[i];
  } while (done < work->chosen_count && done < c->count);
}

static void offer_only_chosen(struct hook *hook, const struct completion *c, struct workspace *work) {
  for (int i = 0; i < c->count; i++)
    work->requests[i] = MPI_REQUEST_NULL;
  for (int n = 0; n < work->chosen_count; n++) {
    int64_t i = n < c->count ? work->chosen[n] : -1;
    if (i < 0 || i >= c->count || (c->form != ALL && work->slots[i].offered == MPI_REQUEST_NULL))
      hook_diverge(hook, "an active request at the recorded index", "none", UNRECORDED_ARGUMENTS);
    work->requests[i] = work->slots[i].offered;
    if (c->form != ANY)
      library_await(work->requests[i], MPI_STATUS_IGNORE);
  }
  for (int i = 0; i < c->count; i++)
    work->slots[i].offered = work->requests[i];
}

// Of the complete requests MPI would always give the first.
static void offer_a_random_one(struct hook *hook, const struct completion *c, struct workspace *work) {
  chaos_await_rivals();
  int first = (int)chaos_pick((uint32_t)c->count);
  for (int tried = 0, is_complete = false; tried < c->count && !is_complete; tried++) {
    work->chosen[0] = (first + tried) % c->count;
    const struct slot *slot = &work->slots[work->chosen[0]];
    if (slot->operation && slot->operation->number)
      PMPI_Request_get_status(slot->offered, &is_complete, MPI_STATUS_IGNORE);
    work->chosen_count = is_complete;
  }
  if (work->chosen_count)
    offer_only_chosen(hook, c, work);
}

static void choose(struct workspace *work, int index, const MPI_Status *status) {
  work->slots[index].status = status;
  work->chosen[work->chosen_count++] = index;
}

static void note_chosen(const struct completion *c, struct workspace *work, int result) {
  work->chosen_count = 0;
  if (c->form == ONE)
    choose(work, 0, c->statuses);
  if (c->form == ANY && *c->index != MPI_UNDEFINED)
    choose(work, *c->index, c->statuses);
  for (int i = 0; c->form == ALL && i < c->count; i++)
    if (result == MPI_SUCCESS || c->statuses[i].MPI_ERROR != MPI_ERR_PENDING)
      choose(work, i, &c->statuses[i]);
  for (int n = 0; c->form == SOME && n < *c->chosen_count; n++)
    choose(work, c->index[n], &c->statuses[n]);
}

// Brings the tables and the program's handles up to date. Open MPI also frees every request that failed.
static void release(const struct completion *c, struct workspace *work) {
  library_lock();
  for (int i = 0; i < c->count; i++) {
    struct slot *slot = &work->slots[i];
    struct operation *operation = slot->operation;
    bool is_freed = work->requests[i] != slot->offered;
    bool stood_in = slot->offered != c->requests[i];
    if (is_freed && !stood_in)
      c->requests[i] = work->requests[i];
    if (!operation)
      continue;
    operation->is_busy = false;
    if (slot->status || is_freed)
      matching_completed(operation);
    if (is_freed && !stood_in)
      operation_remove(operation);
  }
  library_unlock();
}

static void finish_slot(struct hook *hook, const struct slot *slot, bool is_freed) {
  if (slot->delivery && slot->status)
    capture_deliver(slot->delivery, operation_delivered_bytes(slot->operation, slot->status));
  if (slot->operation && slot->status)
    operation_complete(hook, slot->operation, slot->status);
  if (!is_freed)
    return;
  delivery_detach(slot->delivery);
  delivery_destroy(slot->delivery);
  if (slot->operation)
    operation_destroy(slot->operation);
}

static int replay(struct hook *hook, struct completion real, struct workspace *work, bool *has_choice) {
  matching_settle(hook, NULL);
  *has_choice = library_peek(hook, EVENT_mpi_choice);
  if (*has_choice) {
    log_choice(hook, &real, work);
    offer_only_chosen(hook, &real, work);
  }
  if (real.polls && real.form != SOME)
    *real.flag = true;
  real.polls = false;
  int result = hook_peek(hook) ? call_after_waiting(real) : call_real(&real);
  // MPI_Waitall returns early when a request fails. The chosen indices ascend.
  for (int i = 0, n = 0; *has_choice && real.form == ALL && i < real.count; i++) {
    if (n < work->chosen_count && work->chosen[n] == i)
      n++;
    else
      real.statuses[i].MPI_ERROR = MPI_ERR_PENDING;
  }
  return result;
}

static int complete_in(struct hook *hook, const struct completion *c, struct workspace *work) {
  struct completion real = *c;
  real.requests = work->requests;
  if (c->statuses == MPI_STATUSES_IGNORE)
    real.statuses = work->statuses;
  bool has_begun = !c->polls || hook_replaying();
  if (has_begun)
    hook_begin(hook, NULL);
  bool has_waited = claim(hook, c, work);
  if (chaos_is_on && c->form == ANY)
    offer_a_random_one(hook, c, work);
  bool has_choice = false;
  int result = hook_replaying() ? replay(hook, real, work, &has_choice)
               : has_waited     ? call_after_waiting(real)
                                : call_real(&real);
  if (!has_begun && result == MPI_SUCCESS && (c->form == SOME ? *c->chosen_count == 0 : !*c->flag)) {
    release(c, work);
    hook_poll_missed(hook);
    return result;
  }

  if (!has_begun)
    hook_begin(hook, NULL);
  note_chosen(&real, work, result);
  for (int i = 0; i < c->count; i++) {
    const struct slot *slot = &work->slots[i];
    bool is_freed = work->requests[i] != slot->offered && slot->offered == c->requests[i];
    if (slot->status || is_freed)
      audit_complete(c->requests[i], is_freed);
  }
  release(c, work);
  if (!has_choice && (c->form == ANY || c->form == SOME || work->chosen_count < c->count))
    log_choice(hook, c, work);
  for (int i = 0; i < c->count; i++)
    finish_slot(hook, &work->slots[i], c->requests[i] == MPI_REQUEST_NULL);
  capture_complete();
  return library_log_end(hook, result);
}

static int complete_requests(struct hook *hook, const struct completion *c) {
  if (c->count <= INLINE_COUNT) {
    struct slot slots[INLINE_COUNT];
    MPI_Request requests[INLINE_COUNT];
    MPI_Status statuses[INLINE_COUNT];
    int64_t chosen[INLINE_COUNT];
    return complete_in(hook, c, &(struct workspace){slots, requests, statuses, chosen, 0});
  }
  size_t count = c->count;
  struct workspace work;
  work.slots = library_allocate(
      count * (sizeof *work.slots + sizeof(MPI_Request) + sizeof *work.statuses + sizeof *work.chosen));
  work.requests = (MPI_Request *)(work.slots + count);
  work.statuses = (MPI_Status *)(work.requests + count);
  work.chosen = (int64_t *)(work.statuses + count);
  work.chosen_count = 0;
  int result = complete_in(hook, c, &work);
  free(work.slots);
  return result;
}

int completion_run(struct completion c) {
  struct hook hook;
  if (!library_enter(&hook, c.call, (unsigned)c.count))
    return call_real(&c);
  int result = MPI_SUCCESS;
  if (!has_requests(&c)) {
    hook_begin(&hook, NULL);
    result = library_log_end(&hook, call_real(&c));
  } else if (c.polls && library_replay_miss(&hook)) {
    report_miss(&c);
  } else {
    result = complete_requests(&hook, &c);
  }
  library_leave(&hook);
  return result;
}
