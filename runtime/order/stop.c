// Makes all memory hold still, as a fork needs; coherence.h has the contract.
#include "runtime/order/coherence.h"
#include "runtime/order/directory.h"
#include "runtime/order/position.h"

#include <sys/mman.h>

_Atomic uint64_t coherence_last_stop;

void coherence_stop_all(struct thread *self) {
  for (uint32_t region = 0; region < REGIONS && lanes_count() > 1; region++)
    lock_acquire(directory_lock(region));
  for (uint32_t index = 0; index < lanes_count(); index++)
    if (index != self->lane)
      OS_CALL(madvise, lanes_at(index)->map, PARTRACE_MAP_LINES, MADV_DONTNEED);
  atomic_thread_fence(memory_order_seq_cst);
  for (uint32_t index = 0; index < lanes_count(); index++)
    if (index != self->lane)
      journal_follow(self, index, position_ask(lanes_at(index), NULL, NULL));
}

void coherence_resume_all(struct thread *self) {
  coherence_last_stop = position_of(self) * LOG_MAX_LANES + self->lane;
  for (uint32_t region = 0; region < REGIONS && lanes_count() > 1; region++)
    lock_release(directory_lock(region));
}
