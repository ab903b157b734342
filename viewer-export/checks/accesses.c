// What one-sided accesses do at their targets.
#include "viewer-export/checks/signatures.h"
#include "viewer-export/checks/windows.h"

#include <inttypes.h>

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
  if (part->size < 0 || (span->first >= 0 && span->end <= part->size)) {
    span->end = is_dense ? span->end : span->first + 1;
    return is_dense || MAX(access->sent_bytes, access->received_bytes) == target->bytes;
  }
  struct finding *finding = finding_new(
      FINDING_invalid_argument, "%s: bytes %" PRId64 " to %" PRId64 " lie outside a window of %" PRId64,
      call_name(access->call), span->first, span->end - 1, part->size);
  place_add(finding, &access->call->place, "calls %s for rank %d", call_name(access->call), access->target);
  place_add(finding, &part->creation->place, "has made the window")->is_context = true;
  findings_add(history->findings, finding);
  return false;
}

// Earlier releases did not log which call completes a request that fetches.
const struct mpi_call *accesses_completion(const struct window_call *access) {
  enum call_id id = call_id(access->call);
  const struct mpi_call *wait = access->fetch ? access->fetch->completed : NULL;
  if (access->fetch)
    return wait && (!access->completed || wait->begin < access->completed->begin) ? wait : access->completed;
  return id == CALL_MPI_Rget || id == CALL_MPI_Rget_accumulate ? access->call : access->completed;
}

static int compare_times(const void *left, const void *right) {
  uint64_t first = ((const struct span *)left)->access->call->place.event.time;
  uint64_t second = ((const struct span *)right)->access->call->place.event.time;
  return (first > second) - (first < second);
}

static void free_use(void *use) {
  g_array_unref(((struct part_use *)use)->spans);
  g_free(use);
}

static void collect(const struct history *history, const struct rank_history *rank, GHashTable *by_part,
                    GPtrArray *uses) {
  for (guint i = 0; i < rank->window_calls->len; i++) {
    const struct window_call *step = rank->window_calls->pdata[i];
    struct span span;
    if (!step->is_access || !step->operation || !find_span(history, step, &span))
      continue;
    const struct window_part *part = &step->window->parts[history_place_in(step->window, step->target)];
    struct part_use *use = g_hash_table_lookup(by_part, part);
    if (!use) {
      struct part_use fresh = {step->window, &history->ranks[call_rank(part->creation)], part->creation,
                               .spans = g_array_new(false, false, sizeof span)};
      g_ptr_array_add(uses, use = g_memdup2(&fresh, sizeof fresh));
      g_hash_table_insert(by_part, (gpointer)part, use);
    }
    g_array_append_val(use->spans, span);
  }
}

GPtrArray *accesses_check(const struct history *history) {
  g_autoptr(GHashTable) by_part = g_hash_table_new(NULL, NULL);
  GPtrArray *uses = g_ptr_array_new_with_free_func(free_use);
  for (uint32_t rank = 0; rank < history->trace->rank_count; rank++)
    collect(history, &history->ranks[rank], by_part, uses);
  for (guint i = 0; i < uses->len; i++)
    g_array_sort(((struct part_use *)uses->pdata[i])->spans, compare_times);
  return uses;
}
