#include "runtime/order/lanes.h"

#include "runtime/order/directory.h"
#include "runtime/os/lock.h"
#include "runtime/os/patience.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

// The odd part keeps the busy tops of the stacks from sharing bytes of a permission map.
#define STACK_STRIDE ((4ULL << 30) - (256ULL << 10))

static struct lock lock;
struct lane_table lane_table;
static uint32_t first_claimable;

static struct thread *add_lane(void) {
  struct thread *lane = lane_table.count < LOG_MAX_LANES ? os_map(sizeof *lane) : NULL;
  if (!lane)
    return NULL;
  lane->lane = lane_table.count;
  if (mode_get() == MODE_RECORD && !directory_add_lane(lane))
    return NULL;
  lane->is_parked = true;
  lane->wanted = lane->fenced_mark = NO_POSITION;
  lane_table.lanes[lane_table.count] = lane;
  patience_note_threads(++lane_table.count);
  return lane;
}

struct thread *lanes_ensure(uint32_t index) {
  if (index >= lane_table.count) {
    lock_acquire(&lock);
    while (index >= lane_table.count && add_lane()) {
    }
    lock_release(&lock);
  }
  return lane_table.lanes[index];
}

// The main thread stays a zombie until the process ends.
static bool main_thread_is_gone(void) {
  char status[128] = "";
  int descriptor = os_open("/proc/self/stat", O_RDONLY);
  OS_CALL(read, descriptor, status, sizeof status - 1);
  OS_CALL(close, descriptor);
  const char *name_end = strrchr(status, ')');
  return !name_end || name_end[2] == 'Z';
}

bool lanes_thread_is_gone(const struct thread *lane) {
  return lane->lane == 0 ? main_thread_is_gone() : OS_CALL(tgkill, OS_CALL(getpid), lane->tid, 0) == -ESRCH;
}

static void release(struct thread *lane) {
  if (lane->stack)
    os_unmap((void *)lane->stack, lane->stack_size);
  lane->stack = 0;
  lane->handle = 0;
  lane->is_occupied = false;
}

static bool try_claim(struct thread *lane, uint32_t thread_id) {
  if (lane->is_occupied && lane->is_detached && lane->has_ended && lanes_thread_is_gone(lane))
    release(lane);
  if (lane->is_occupied)
    return false;
  lane->id = thread_id;
  lane->is_detached = lane->has_ended = false;
  lane->is_occupied = true;
  return true;
}

struct thread *lanes_claim_any(uint32_t thread_id) {
  lock_acquire(&lock);
  struct thread *lane = NULL;
  for (uint32_t index = first_claimable;
       (lane = index < lane_table.count ? lane_table.lanes[index] : add_lane()); index++)
    if (try_claim(lane, thread_id))
      break;
  lock_release(&lock);
  return lane;
}

void lanes_claim(struct thread *lane, uint32_t thread_id) {
  for (struct patience patience = {0};; patience_wait(&patience)) {
    lock_acquire(&lock);
    bool is_claimed = try_claim(lane, thread_id);
    lock_release(&lock);
    if (is_claimed)
      return;
  }
}

void lanes_release(struct thread *lane) {
  lock_acquire(&lock);
  release(lane);
  lock_release(&lock);
}

void lanes_keep_only(struct thread *self, uint32_t recorded_count) {
  lanes_ensure(recorded_count - 1);
  lane_table.count = first_claimable = recorded_count;
  self->writer = (struct writer){0};
  self->visitors = self->closable_count = self->unguarded_count = 0;
  for (uint32_t index = 0; index < recorded_count; index++) {
    struct thread *lane = lanes_at(index);
    if (lane == self)
      continue;
    lane->position = mode_get() == MODE_REPLAY ? PARKED_TICK : lane->position;
    lane->is_parked = lane->has_ended = true;
    lane->is_occupied = false;
    lane->handle = 0;
    lane->logging_depth = 0;
    lane->writer = (struct writer){0};
  }
}

void lanes_set_handle(struct thread *lane, uint32_t thread_id, pthread_t handle) {
  lock_acquire(&lock);
  if (lane->is_occupied && lane->id == thread_id)
    lane->handle = handle;
  lock_release(&lock);
}

struct thread *lanes_find(pthread_t handle) {
  struct thread *found = NULL;
  lock_acquire(&lock);
  // A detached thread that has ended keeps its lane for a while, but its handle may be in use again.
  for (uint32_t index = 0; index < lane_table.count && !found; index++)
    if (lane_table.lanes[index]->handle == handle &&
        !(lane_table.lanes[index]->is_detached && lane_table.lanes[index]->has_ended))
      found = lane_table.lanes[index];
  lock_release(&lock);
  return found;
}

bool lanes_map_stack(struct thread *lane, size_t size, size_t guard_size) {
  size_t total = size + guard_size;
  uintptr_t base = OS_STACKS_BASE + lane->lane * STACK_STRIDE - total;
  if (total >= STACK_STRIDE || !os_map_at(base, total))
    return false;
  OS_CALL(madvise, base, total, MADV_NOHUGEPAGE);
  OS_CALL(mprotect, base, guard_size, PROT_NONE);
  lane->stack = base;
  lane->stack_size = total;
  return true;
}
