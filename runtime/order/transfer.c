#include "runtime/order/transfer.h"

#include "runtime/debug/chaos.h"
#include "runtime/log/definitions.h"
#include "runtime/order/contention.h"
#include "runtime/order/journal.h"
#include "runtime/order/position.h"
#include "runtime/os/clock.h"
#include "runtime/os/patience.h"

#include <errno.h>

// Others may now name this tick as our position although only a part of it has run. The event says which
// part, even if the process is killed before the transfer is logged.
static void park(struct miss *miss) {
  struct thread *self = miss->self;
  journal_open(self);
  struct event_stall event = {.tick = miss->tick, .site = definitions_site_number(miss->site)};
  journal_append(self, EVENT_stall, miss->stall_time, &event);
  journal_close(self);
  position_park(self, miss->tick);
  miss->is_parked = true;
}

static void start_stall(struct miss *miss) {
  if (!miss->stall_time)
    miss->stall_time = clock_now();
}

// A thread that waits must not keep others waiting, or two could wait for each other.
static bool while_waiting(void *context, bool is_spinning) {
  struct miss *miss = context;
  if (!miss->is_parked && (!is_spinning || __partrace_tls.limit == 0))
    park(miss);
  return mode_get() == MODE_RECORD;
}

void transfer_perturb(void *context) {
  struct miss *miss = context;
  int saved_errno = errno;
  if (chaos_visit(miss->self, (uintptr_t)miss->site)) {
    start_stall(miss);
    park(miss);
    chaos_wait(miss->self);
  }
  errno = saved_errno;
}

void transfer_answer_if_asked(struct miss *miss) { while_waiting(miss, true); }

void transfer_wait_for_lock(void *context) {
  struct miss *miss = context;
  int saved_errno = errno;
  start_stall(miss);
  for (struct patience patience = {0}; !lock_try(miss->awaited_lock);) {
    while_waiting(miss, patience_is_spinning(&patience));
    if (patience_next(&patience)) {
      lock_acquire(miss->awaited_lock);
      break;
    }
  }
  errno = saved_errno;
}

// Returns how many of them were not parked.
static uint32_t follow_owners(struct miss *miss) {
  uint32_t handshakes = 0;
  start_stall(miss);
  contention_note(miss);
  atomic_thread_fence(memory_order_seq_cst);
  for (struct thread *owner = owners_find(&miss->owners, 0); owner;
       owner = owners_find(&miss->owners, owner->lane + 1)) {
    handshakes += !owner->is_parked;
    journal_follow(miss->self, owner->lane, position_ask(owner, while_waiting, miss));
  }
  return handshakes;
}

// The transfer is a step: the position after it says that its edges hold, which later takers rely on.
static void log_transfer(struct miss *miss, uint32_t handshakes) {
  struct thread *self = miss->self;
  uint64_t now = clock_now();
  journal_open(self);
  struct event_transfer event = {.tick = miss->tick,
                                 .site = definitions_site_number(miss->site),
                                 .address = (uintptr_t)miss->first_missing->address,
                                 .lines = miss->taken_lines,
                                 .is_write = miss->first_missing->is_write,
                                 .handshakes = handshakes,
                                 .wait_time = miss->stall_time ? now - miss->stall_time : 0,
                                 .edges = journal_take_edges(self)};
  journal_append(self, EVENT_transfer, now, &event);
  journal_close(self);
  position_publish(self, miss->tick + 1);
  miss->tick = position_unpark_running(self);
}

void transfer_finish(void *context) {
  struct miss *miss = context;
  int saved_errno = errno;
  uint32_t handshakes = miss->owners.is_empty ? 0 : follow_owners(miss);
  if (miss->is_parked || miss->self->edge_count)
    log_transfer(miss, handshakes);
  errno = saved_errno;
}
