// The parts of a miss that wait or log. They keep errno, and take a `struct miss` from vectors_keep_during.
#ifndef PARTRACE_ORDER_TRANSFER_H
#define PARTRACE_ORDER_TRANSFER_H

#include "runtime/order/directory.h"

struct miss {
  struct thread *self;
  uint64_t tick; // to go on from
  const struct partrace_site *site;
  const struct partrace_range *first_missing; // a write, if one is missing
  uint64_t stall_time;                        // 0 until it has to wait
  bool is_parked;
  uint32_t taken_lines;
  struct lock *awaited_lock;
  struct owners owners;
};

// Lets chaos hold the thread back before the access.
void transfer_perturb(void *context);
// For a miss that waits: parks if another thread wants an answer.
void transfer_answer_if_asked(struct miss *miss);
// Takes the awaited lock.
void transfer_wait_for_lock(void *context);
// Waits for the owners' answers, and logs the miss if it has edges or the thread has parked.
void transfer_finish(void *context);

#endif
