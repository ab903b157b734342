// A loan lasts from the target's last call that the access follows to its first that follows the completion.
#include "viewer-export/checks/windows.h"

enum { MAX_LOANS = 1000 * 1000 };

struct rank_plan {
  uint32_t thread;
  GArray *steps;
};

struct loan {
  const struct mpi_call *start;
  const struct mpi_call *end; // may be null
  int64_t first;
  int64_t size;
  int64_t is_write;
};

static void free_plan(void *plan) {
  g_array_unref(((struct rank_plan *)plan)->steps);
  g_free(plan);
}

struct remote_loans *remote_loans_new(void) {
  struct remote_loans loans = {g_array_new(false, false, sizeof(struct place)),
                               g_hash_table_new_full(NULL, NULL, NULL, free_plan)};
  return g_memdup2(&loans, sizeof loans);
}

void remote_loans_free(struct remote_loans *loans) {
  g_array_unref(loans->accesses);
  g_hash_table_unref(loans->plans);
  g_free(loans);
}

static int compare_steps(const void *left, const void *right) {
  const struct remote_step *first = left;
  const struct remote_step *second = right;
  return first->event == second->event  ? first->starts - second->starts
         : first->event > second->event ? 1
                                        : -1;
}

struct remote_plan *remote_loans_plan(const struct remote_loans *loans, uint32_t rank, size_t *size) {
  const struct rank_plan *known = g_hash_table_lookup(loans->plans, GUINT_TO_POINTER(rank));
  if (!known)
    return NULL;
  g_array_sort(known->steps, compare_steps);
  *size = sizeof(struct remote_plan) + (known->steps->len * sizeof(struct remote_step));
  struct remote_plan *plan = g_malloc0(*size);
  plan->count = known->steps->len;
  plan->thread = known->thread;
  memcpy(plan->steps, known->steps->data, *size - sizeof *plan);
  return plan;
}

// MPI_Win_complete finishes a write only at its origin.
static const struct mpi_call *find_end(const struct order *order, const struct part_use *part,
                                       const struct span *span) {
  const struct mpi_call *completion = accesses_completion(span->access);
  if (call_id(completion) == CALL_MPI_Win_complete && span_writes(span))
    for (const struct request *signal = completion->completed; signal; signal = signal->next)
      if (signal->is_signal && signal->peer == span->access->target && signal->partner)
        return signal->partner->posted;
  const struct mpi_call *end = order_first_after(order, completion, part->owner);
  return span->seen_by && (!end || span->seen_by->begin < end->begin) ? span->seen_by : end;
}

static void add_loan(struct remote_loans *loans, const struct part_use *part, const struct loan *loan,
                     const struct place *access) {
  void *key = GUINT_TO_POINTER(part->owner->process->rank);
  struct rank_plan *plan = g_hash_table_lookup(loans->plans, key);
  if (!plan) {
    struct rank_plan fresh = {loan->start->place.event.thread->number,
                              g_array_new(false, false, sizeof(struct remote_step))};
    g_hash_table_insert(loans->plans, key, plan = g_memdup2(&fresh, sizeof fresh));
  }
  struct remote_step step = {loan->start->place.event.index,
                             part->window->id,
                             (uint64_t)loan->first,
                             (uint64_t)loan->size,
                             loans->accesses->len,
                             .starts = true,
                             .is_write = (uint8_t)loan->is_write};
  g_array_append_vals(loans->accesses, access, 1);
  g_array_append_val(plan->steps, step);
  if (!loan->end)
    return;
  step.event = loan->end->place.event.index;
  step.starts = false;
  g_array_append_val(plan->steps, step);
}

void remote_loans_add_part(struct remote_loans *loans, const struct history *history,
                           const struct order *order, const struct part_use *part) {
  // The order of one rank's calls says nothing about the loads and stores of another of its threads.
  if (part->owner->has_several_callers) {
    findings_skip(
        history->findings, FINDING_BIT(buffer_race),
        "where several threads call MPI, their loads and stores are not compared with one-sided calls");
    return;
  }
  g_autoptr(GHashTable) known =
      g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
  for (guint i = 0; i < part->spans->len; i++) {
    const struct span *span = &g_array_index(part->spans, struct span, i);
    const struct window_call *access = span->access;
    if (!access->completed || (access->is_passive && (part->is_polled || part->lacks_order)))
      continue;
    const struct mpi_call *start = order_last_before(order, access->call, part->owner);
    struct loan loan = {start && start->begin > part->creation->begin ? start : part->creation,
                        find_end(order, part, span), span->first, span->end - span->first, span_writes(span)};
    if ((loan.end && loan.end->begin <= loan.start->begin) ||
        !g_hash_table_add(known, g_bytes_new(&loan, sizeof loan)))
      continue;
    if (loans->accesses->len == MAX_LOANS) {
      findings_skip(history->findings, FINDING_BIT(buffer_race),
                    "only %d one-sided calls are compared with their targets' loads and stores", MAX_LOANS);
      return;
    }
    add_loan(loans, part, &loan, &access->call->place);
  }
}
