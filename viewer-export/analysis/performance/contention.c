#include "viewer-export/analysis/performance/contention.h"

enum {
  // A process with more locks than this forgets the sums of those that nobody has waited for yet.
  REMEMBERED_LOCKS = 1 << 16,
  LISTED_LOCKS = 100,
};

static bool is_contended(const void *entry) { return ((const struct lock_sums *)entry)->contended; }

void contention_take_hold(struct process_survey *process, const struct model_state *hold) {
  if (process->locks.count >= process->lock_limit + REMEMBERED_LOCKS) {
    tally_keep(&process->locks, is_contended);
    process->lock_limit = 2 * process->locks.count;
  }
  struct lock_sums *sums = tally_obtain(&process->locks, hold->hold.object, 0);
  sums->acquisitions++;
  sums->hold_time += hold->end - hold->begin;
  sums->last_hold = (struct deed){hold->begin, hold->thread->index, hold->site->id};
}

void contention_take_hand_over(struct survey *survey, struct stay stay, const struct model_link *link) {
  struct lock_sums *sums = tally_obtain(&survey->threads[stay.thread].process->locks, link->object, 0);
  survey->threads[stay.thread].is_guarded = true;
  struct deed release = deed_at(&link->from);
  if (sums->last_hold.time && sums->last_hold.thread == release.thread)
    release.site = sums->last_hold.site;
  if (!survey_blame(survey, stay, release, CAUSE_lock))
    return;
  stay.end = release.time;
  sums->contended++;
  sums->wait_time += stay.end - stay.begin;
  if (stay.end - stay.begin > sums->longest.end - sums->longest.begin) {
    sums->longest = stay;
    sums->holder_site = release.site;
  }
}

static int compare(const void *first, const void *second) {
  const struct lock_sums *a = first;
  const struct lock_sums *b = second;
  return tally_descending(a->wait_time, b->wait_time)
             ?: tally_ascending(a->longest.thread, b->longest.thread) ?: tally_ascending(a->key.first, b->key.first);
}

void contention_finish(struct survey *survey, struct process_survey *process) {
  struct tally *locks = &process->locks;
  tally_keep(locks, is_contended);
  if (locks->count) {
    qsort(locks->entries, locks->count, sizeof(struct lock_sums), compare);
    courier_send(&survey->courier,
                 (struct parcel){PARCEL_LOCKS, 0, locks->entries,
                                 MIN(locks->count, LISTED_LOCKS) * sizeof(struct lock_sums)});
  }
  tally_clear(locks);
}

GArray *contention_list(const struct model *model, GArray *sums) {
  g_array_sort(sums, compare);
  GArray *entries = g_array_new(false, false, sizeof(struct lock_entry));
  for (guint i = 0; i < MIN(sums->len, LISTED_LOCKS); i++) {
    const struct lock_sums *lock = &g_array_index(sums, struct lock_sums, i);
    struct lock_entry entry = {
        .object = lock->key.first,
        .acquisitions = lock->acquisitions,
        .contended = lock->contended,
        .wait_time = lock->wait_time,
        .hold_time = lock->hold_time,
        .longest = lock->longest.end - lock->longest.begin,
        .begin = lock->longest.begin,
        .thread = lock->longest.thread,
        .site = place_of_id(model->trace, lock->longest.site),
        .holder_site = place_of_id(model->trace, lock->holder_site),
    };
    g_array_append_val(entries, entry);
  }
  return entries;
}
