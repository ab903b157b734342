// Which locks make threads wait.
#ifndef PARTRACE_PERFORMANCE_CONTENTION_H
#define PARTRACE_PERFORMANCE_CONTENTION_H

#include "viewer-export/analysis/performance/survey.h"

struct lock_sums {
  struct tally_key key; // the lock
  uint64_t acquisitions;
  uint64_t contended;
  uint64_t wait_time;
  uint64_t hold_time;
  struct stay longest;
  uint32_t holder_site; // in the longest wait
  struct deed last_hold;
};

void contention_take_hold(struct process_survey *process, const struct model_state *hold);
// The stay is the part of the acquiring call that may have waited for the lock.
void contention_take_hand_over(struct survey *survey, struct stay stay, const struct model_link *link);
// Sends the process's most contended locks, and frees the rest. It may be called again.
void contention_finish(struct survey *survey, struct process_survey *process);

// Turns what all workers sent into an array of struct lock_entry, without names.
GArray *contention_list(const struct model *model, GArray *sums);

#endif
