// What one-sided accesses do at their targets.
#include "viewer-export/checks/signatures.h"
#include "viewer-export/checks/windows.h"

#include <inttypes.h>

// An access is compared with so many earlier ones at its target.
enum { MAX_RIVALS = 256 };

struct span {
  const struct window_call *access;
  int64_t first;
  int64_t end;
  bool may_be_told; // its rank has looked into a window before, so another may have signalled to it
};

static void report(const struct history *history, struct finding *finding, const struct window_call *access) {
  place_add(finding, &access->call->place, "calls %s for rank %d", call_name(access->call), access->target);
  findings_add(history->findings, finding);
}

static void compare_sides(const struct history *history, const struct window_call *access, uint64_t from,
                          uint64_t from_bytes, uint64_t to, uint64_t to_bytes) {
  const char *name = call_name(access->call);
  if (from_bytes > to_bytes)
    report(history,
           finding_new(FINDING_size_mismatch, "%s moves %" PRIu64 " bytes into room for %" PRIu64, name,
                       from_bytes, to_bytes),
           access);
  const struct disagreement *types =
      signatures_compare(history->signatures, from, to, MIN(from_bytes, to_bytes));
  if (types) {
    struct finding *finding =
        finding_new(FINDING_type_mismatch, "%s moves %s into %s", name, types->first, types->second);
    finding->severity = types->severity;
    report(history, finding, access);
  }
}

static bool fetches(const struct window_call *access) {
  const char *name = call_name(access->call);
  return access->received_bytes || g_str_has_prefix(name, "MPI_Get") || g_str_has_prefix(name, "MPI_Rget");
}

// False if the bytes are not known, or lie outside the window.
static bool find_span(const struct history *history, const struct window_call *access, struct span *span) {
  const struct event_mpi_target *target = &access->place;
  if (access->sent_bytes)
    compare_sides(history, access, target->sent_signature, access->sent_bytes, target->signature,
                  target->bytes);
  if (fetches(access))
    compare_sides(history, access, target->signature, target->bytes, target->received_signature,
                  access->received_bytes);
  int place = history_place_in(access->window, access->target);
  const struct window_part *part = place < 0 ? NULL : &access->window->parts[place];
  if (!part || !part->creation || !target->bytes)
    return false;
  uint64_t start = (uint64_t)target->displacement * part->unit;
  *span = (struct span){access, (int64_t)(start + (uint64_t)target->first),
                        .end = (int64_t)(start + (uint64_t)target->end)};
  bool is_dense = (uint64_t)target->end - (uint64_t)target->first == target->bytes;
  // An origin that sends less than the target's datatype holds leaves the rest alone.
  if (is_dense && !fetches(access) && access->sent_bytes < target->bytes)
    span->end = (int64_t)((uint64_t)span->first + access->sent_bytes);
  if (part->size < 0 || (span->first >= 0 && span->end <= part->size))
    return is_dense;
  struct finding *finding = finding_new(
      FINDING_invalid_argument, "%s: bytes %" PRId64 " to %" PRId64 " lie outside a window of %" PRId64,
      call_name(access->call), span->first, span->end - 1, part->size);
  place_add(finding, &access->call->place, "calls %s for rank %d", call_name(access->call), access->target);
  place_add(finding, &part->creation->place, "has made the window")->is_context = true;
  findings_add(history->findings, finding);
  return false;
}

static bool writes(const struct window_call *access) { return access->sent_bytes; }

// Accumulations are atomic with each other.
static bool are_compatible(const struct span *first, const struct span *second) {
  const struct window_call *one = first->access;
  const struct window_call *other = second->access;
  return (!writes(one) && !writes(other)) || (*one->operation && *other->operation);
}

static bool is_complete_before(const struct order *order, const struct window_call *first,
                               const struct window_call *second) {
  // When a request that fetches was completed is not known.
  if (g_str_has_prefix(call_name(first->call), "MPI_Rget"))
    return order_precedes(order, first->call, first->call->begin, second->call);
  return first->completed && order_precedes(order, first->completed, first->completed->begin, second->call);
}

static bool conflict(const struct order *order, const struct span *earlier, const struct span *later) {
  const struct window_call *one = earlier->access;
  const struct window_call *other = later->access;
  if (earlier->first >= later->end || later->first >= earlier->end || are_compatible(earlier, later) ||
      !one->completed || !other->completed)
    return false;
  bool is_one_rank = call_rank(one->call) == call_rank(other->call);
  if (!is_one_rank && one->is_passive && other->is_passive && (one->is_exclusive || other->is_exclusive))
    return false;
  if (!is_one_rank && (one->is_passive || other->is_passive) && later->may_be_told)
    return false;
  return !is_complete_before(order, one, other) && !is_complete_before(order, other, one);
}

static void report_conflict(const struct history *history, const struct span *earlier,
                            const struct span *later) {
  const struct span *both[] = {later, earlier};
  struct finding *finding = finding_new(
      FINDING_buffer_race, "%s and %s use the same bytes of rank %d's window with nothing to order them",
      call_name(earlier->access->call), call_name(later->access->call), later->access->target);
  for (size_t i = 0; i < G_N_ELEMENTS(both); i++)
    place_add(finding, &both[i]->access->call->place, "%s bytes %" PRId64 " to %" PRId64 ", in %s",
              writes(both[i]->access) ? "writes" : "reads", both[i]->first, both[i]->end - 1,
              call_name(both[i]->access->call));
  findings_add(history->findings, finding);
}

static int compare_times(const void *left, const void *right) {
  uint64_t first = ((const struct span *)left)->access->call->place.event.time;
  uint64_t second = ((const struct span *)right)->access->call->place.event.time;
  return (first > second) - (first < second);
}

static void find_conflicts(const struct history *history, const struct order *order, GArray *all) {
  g_array_sort(all, compare_times);
  const struct span *spans = (void *)all->data;
  for (guint later = 0; later < all->len; later++) {
    for (guint earlier = later; earlier-- > later - MIN(later, MAX_RIVALS);) {
      if (conflict(order, &spans[earlier], &spans[later])) {
        report_conflict(history, &spans[earlier], &spans[later]);
        break;
      }
    }
  }
}

static bool looks_at_own_part(const struct window_call *step) {
  enum call_id id = call_id(step->call);
  return id == CALL_MPI_Win_sync || (id == CALL_MPI_Win_lock && step->peers && step->peers->len &&
                                     g_array_index(step->peers, uint32_t, 0) == call_rank(step->call));
}

static void collect(const struct history *history, const struct rank_history *rank, GHashTable *by_part,
                    GPtrArray *parts) {
  uint32_t told_at = HISTORY_NO_STEP;
  for (guint i = 0; i < rank->window_calls->len; i++) {
    const struct window_call *step = rank->window_calls->pdata[i];
    struct span span;
    if (step->is_access && step->operation && find_span(history, step, &span)) {
      span.may_be_told = told_at < step->call->begin;
      const void *part = &step->window->parts[history_place_in(step->window, step->target)];
      GArray *spans = g_hash_table_lookup(by_part, part);
      if (!spans) {
        g_ptr_array_add(parts, spans = g_array_new(false, false, sizeof span));
        g_hash_table_insert(by_part, (gpointer)part, spans);
      }
      g_array_append_val(spans, span);
    }
    if (looks_at_own_part(step) || step->received_bytes)
      told_at = MIN(told_at, step->call->begin);
  }
}

void accesses_check(const struct history *history, const struct order *order) {
  g_autoptr(GHashTable) by_part = g_hash_table_new(NULL, NULL);
  g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
  for (uint32_t rank = 0; rank < history->trace->rank_count; rank++)
    collect(history, &history->ranks[rank], by_part, parts);
  for (guint i = 0; order && i < parts->len; i++)
    find_conflicts(history, order, parts->pdata[i]);
}
