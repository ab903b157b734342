// One-sided accesses that conflict at their target with each other, or with what it has asserted.
#include "viewer-export/checks/signatures.h"
#include "viewer-export/checks/windows.h"

#include <inttypes.h>

enum clash { CLASH_NONE, CLASH_OPERATIONS, CLASH_ELEMENTS, CLASH_BYTES };

// Locks are commonly taken by comparing and swapping, and given back with another call.
static bool changes_with_other_operation(const struct span *one, const struct span *other) {
  return call_id(one->access->call) != CALL_MPI_Compare_and_swap &&
         call_id(other->access->call) != CALL_MPI_Compare_and_swap && span_writes(one) &&
         span_writes(other) && one->access->operation != other->access->operation &&
         call_rank(one->access->call) != call_rank(other->access->call);
}

// Accumulations are atomic with each other, element by element.
static enum clash find_clash(const struct history *history, const struct span *one,
                             const struct span *other) {
  if (!spans_overlap(one, other) || (!span_writes(one) && !span_writes(other)))
    return CLASH_NONE;
  if (!span_is_atomic(one) || !span_is_atomic(other))
    return CLASH_BYTES;
  uint64_t first = one->access->place.signature;
  uint64_t second = other->access->place.signature;
  if (first && second && first != second)
    return CLASH_ELEMENTS;
  int64_t size = one->first == other->first ? 0 : (int64_t)signatures_basic_size(history->signatures, first);
  if (size && (one->first - other->first) % size)
    return CLASH_ELEMENTS;
  return changes_with_other_operation(one, other) ? CLASH_OPERATIONS : CLASH_NONE;
}

static bool is_complete_before(const struct order *order, const struct span *first,
                               const struct span *second) {
  const struct mpi_call *completion = accesses_completion(first->access);
  const struct mpi_call *next = second->access->call;
  return order_precedes(order, completion, completion->begin, next) ||
         (first->seen_by && order_precedes(order, first->seen_by, first->seen_by->end, next));
}

static bool may_meet(const struct order *order, const struct part_use *part, const struct span *earlier,
                     const struct span *later) {
  const struct window_call *one = earlier->access;
  const struct window_call *other = later->access;
  if (!one->completed || !other->completed)
    return false;
  bool is_one_rank = call_rank(one->call) == call_rank(other->call);
  if (!is_one_rank && one->is_passive && other->is_passive && (one->is_exclusive || other->is_exclusive))
    return false;
  if (!is_one_rank && (one->is_passive || other->is_passive) && part->lacks_order)
    return false;
  return !is_complete_before(order, earlier, later) && !is_complete_before(order, later, earlier);
}

static void report(const struct history *history, enum clash clash, const struct span *earlier,
                   const struct span *later) {
  static const char *const manners[] = {[CLASH_OPERATIONS] = " for different operations,",
                                        [CLASH_ELEMENTS] = " as different elements,",
                                        [CLASH_BYTES] = ""};
  const struct span *both[] = {later, earlier};
  g_autofree char *key = g_strdup_printf(
      "%d %u %u", clash, MIN(earlier->access->call->place.site->id, later->access->call->place.site->id),
      MAX(earlier->access->call->place.site->id, later->access->call->place.site->id));
  if (findings_repeat(history->findings, FINDING_buffer_race, key))
    return;
  struct finding *finding = finding_new(
      FINDING_buffer_race, "%s and %s use the same bytes of rank %d's window%s with nothing to order them",
      call_name(earlier->access->call), call_name(later->access->call), later->access->target,
      manners[clash]);
  finding->severity = clash == CLASH_OPERATIONS ? SEVERITY_WARNING : SEVERITY_ERROR;
  for (size_t i = 0; i < G_N_ELEMENTS(both); i++)
    place_add(finding, &both[i]->access->call->place, "%s bytes %" PRId64 " to %" PRId64 ", in %s",
              span_writes(both[i]) ? "writes" : "reads", both[i]->first, both[i]->end - 1,
              call_name(both[i]->access->call));
  findings_add_keyed(history->findings, finding, key);
}

// Accesses are taken by time, so the owner's calls that they follow hardly ever go back.
static void check_promises(const struct history *history, const struct order *order,
                           const struct part_use *part) {
  const GPtrArray *calls = part->owner->window_calls;
  const struct window_call *opening = NULL;
  for (guint i = 0, next = 0; i < part->spans->len; i++) {
    const struct span *span = &g_array_index(part->spans, struct span, i);
    const struct mpi_call *access = span->access->call;
    for (const struct window_call *step; next < calls->len && (step = calls->pdata[next]) &&
                                         order_precedes(order, step->call, step->call->begin, access);
         next++)
      if (step->window == part->window &&
          (call_id(step->call) == CALL_MPI_Win_fence || call_id(step->call) == CALL_MPI_Win_post))
        opening = step;
    if (!opening || !(opening->assertion & ASSERT_NO_PUT) || span->access->is_passive || !span_writes(span) ||
        !span->access->completed || !order_precedes(order, opening->call, opening->call->begin, access))
      continue;
    struct finding *finding = finding_new(FINDING_epoch, "%s: rank %d has asserted MPI_MODE_NOPUT",
                                          call_name(access), span->access->target);
    place_add(finding, &access->place, "calls %s", call_name(access));
    place_add(finding, &opening->call->place, "has called %s", call_name(opening->call));
    findings_add(history->findings, finding);
  }
}

void conflicts_check(const struct history *history, const struct order *order, const struct part_use *part) {
  const struct span *spans = (void *)part->spans->data;
  for (guint later = 0; later < part->spans->len; later++) {
    for (guint earlier = later; earlier-- > later - MIN(later, WINDOWS_MAX_RIVALS);) {
      enum clash clash = find_clash(history, &spans[earlier], &spans[later]);
      if (clash != CLASH_NONE && may_meet(order, part, &spans[earlier], &spans[later])) {
        report(history, clash, &spans[earlier], &spans[later]);
        break;
      }
    }
  }
  check_promises(history, order, part);
}
