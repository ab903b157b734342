#include "runtime/order/lanes.h"

#include "runtime/os/lock.h"
#include "runtime/os/patience.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

// The odd part keeps the busy tops of the stacks from sharing bytes of a permission map.
#define STACK_STRIDE ((4ULL << 30) - (256ULL << 10))

static struct lock lock;
static struct thread *lanes[LOG_MAX_LANES];
static _Atomic uint32_t count;

uint32_t lanes_count(void) { return count; }
struct thread *lanes_at(uint32_t index) { return lanes[index]; }

static struct thread *add_lane(void) {
  struct thread *lane = count < LOG_MAX_LANES ? os_map(sizeof *lane) : NULL;
  if (!lane)
    return NULL;
  if (mode_get() == MODE_RECORD) {
    lane->map = os_map(PARTRACE_MAP_LINES);
    if (!lane->map)
      return NULL;
    OS_CALL(madvise, lane->map, PARTRACE_MAP_LINES, MADV_WIPEONFORK);
  }
  lane->lane = count;
  lane->is_parked = true;
  lane->wanted = lane->fenced_mark = NO_POSITION;
  lanes[count] = lane;
  count++;
  return lane;
}

struct thread *lanes_ensure(uint32_t index) {
  if (index >= count) {
    lock_acquire(&lock);
    while (index >= count && add_lane()) {
    }
    lock_release(&lock);
  }
  return lanes[index];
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
  for (uint32_t index = 0; (lane = index < count ? lanes[index] : add_lane()); index++)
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
  for (uint32_t index = 0; index < count && !found; index++)
    if (lanes[index]->handle == handle && !(lanes[index]->is_detached && lanes[index]->has_ended))
      found = lanes[index];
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
