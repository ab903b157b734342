#include "runtime/hooks/files/queue.h"

#include "runtime/debug/steering.h"
#include "runtime/hooks/files/host.h"
#include "runtime/os/patience.h"
#include "runtime/replay/follow.h"
#include "runtime/replay/recording.h"

#include <inttypes.h>
#include <stdio.h>

static struct {
  struct recorded_lock lock;
  bool has_ticket;
  uint64_t ticket;
} queues[HOST_QUEUES];

// What a host's ranks share in replay.
static struct {
  _Atomic uint64_t tickets[HOST_QUEUES]; // the next to be served
  struct launcher_backlog backlog;
} *served;

unsigned queue_of_inode(uint64_t inode) {
  return FIRST_QUEUE_OF_CONTENTS + inode % (HOST_QUEUES - FIRST_QUEUE_OF_CONTENTS);
}

static void map_served(uint64_t store) {
  static struct lock lock;
  lock_acquire(&lock);
  if (!served) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/file-turns-%" PRIu64, recording.session_folder, store);
    if (!(served = host_map(path, sizeof *served))) {
      os_message("cannot create %s", path);
      os_exit(STATUS_BAD_TRACE);
    }
  }
  lock_release(&lock);
}

static void warn_of_disorder(void) {
  static atomic_flag has_warned;
  if (!atomic_flag_test_and_set(&has_warned))
    os_message(
        "warning: rank %u changes a file after a rank that it cannot wait for here, so the copy may differ; "
        "replay on one host to keep their order",
        recording.rank);
}

// A rank may be left out of the replay, be halted early, or be on another host.
static bool may_go_on(unsigned queue, uint64_t rank) {
  if (recording.is_alone || rank == recording.rank || rank >= recording.control->rank_count)
    return false;
  const struct session_rank *other = &recording.control->ranks[rank];
  if (other->is_remote || recording.control->ranks[recording.rank].is_remote) {
    if (queue != QUEUE_OF_CONSOLE)
      warn_of_disorder();
    return false;
  }
  return other->state == RANK_NOT_STARTED || (other->state == RANK_RUNNING && other->threads_not_halted);
}

static bool await_ticket(struct hook *hook, unsigned queue) {
  const struct event *next = hook_peek(hook);
  if (!next || next->kind != EVENT_file_turn)
    return false;
  struct event_file_turn turn;
  hook_detail(hook, EVENT_file_turn, &turn);
  // Output changes nothing in the program, so a halt must not need another rank's.
  if (queue == QUEUE_OF_CONSOLE && steering)
    return false;
  map_served(turn.store);
  for (struct patience patience = {0}; served->tickets[queue] < turn.ticket && may_go_on(queue, turn.follows);
       patience_wait(&patience))
    follow_idle();
  queues[queue].ticket = turn.ticket;
  return true;
}

static bool draw_ticket(struct hook *hook, unsigned queue) {
  if (!host_is_shared())
    return false;
  struct host_queue *shared = &host->queues[queue];
  host_acquire(&shared->lock);
  hook_detail(hook, EVENT_file_turn,
              &(struct event_file_turn){
                  .store = host->store, .ticket = shared->tickets, .follows = shared->last_rank});
  return true;
}

static void take_turn(struct hook *hook, unsigned queue) {
  queues[queue].has_ticket = hook_replaying() ? await_ticket(hook, queue) : draw_ticket(hook, queue);
}

static void end_turn(unsigned queue) {
  if (queues[queue].has_ticket && hook_replaying()) {
    uint64_t next = queues[queue].ticket + 1;
    for (uint64_t seen = 0;
         seen < next && !atomic_compare_exchange_weak(&served->tickets[queue], &seen, next);) {
    }
  } else if (queues[queue].has_ticket) {
    struct host_queue *shared = &host->queues[queue];
    shared->tickets++;
    shared->last_rank = host_own_rank();
    host_release(&shared->lock);
  }
}

void queue_enter(struct hook *hook, unsigned queue) {
  hook_lock(hook, &queues[queue].lock);
  take_turn(hook, queue);
}

void queue_leave(struct hook *hook, unsigned queue) {
  end_turn(queue);
  hook_unlock(hook, &queues[queue].lock);
}

void queue_enter_console(struct hook *hook, int descriptor, size_t size) {
  take_turn(hook, QUEUE_OF_CONSOLE);
  if (queues[QUEUE_OF_CONSOLE].has_ticket && !recording.is_alone)
    launcher_prepare_write(hook_replaying() ? &served->backlog : &host->backlog, descriptor, size);
}

void queue_leave_console(void) { end_turn(QUEUE_OF_CONSOLE); }
