#include "runtime/order/erasure.h"

#include "runtime/log/session.h"
#include "runtime/os/lock.h"
#include "runtime/os/segment.h"
#include "runtime/process/modules.h"

#include <string.h>
#include <sys/mman.h>

enum {
  // A check takes some microseconds to erase, and a pause some milliseconds.
  PAUSE_TICKS = 1 << 20,
  SAMPLE_TICKS = 1 << 12,
  MISSES_IN_SAMPLE = 64,
  MOST_CHECKS = 1 << 16,
  LONGEST_CHECK = 23,
  LONGEST_NO_OP = 15,
  BREAKPOINT = 0xcc,
};

struct erased_check {
  uint8_t *code;
  uint8_t size;
  uint8_t original[LONGEST_CHECK];
};

bool erasure_is_sampling;
bool erasure_has_begun;
uint64_t erasure_next_tick = PAUSE_TICKS;

static struct lock lock; // guards the code and `is_forbidden`
static bool is_forbidden;
static const uint8_t *closed_map;
static struct erased_check *checks;
static size_t check_count;
static unsigned misses_left;

// No check is shorter than the instruction, which prefixes make longer.
static void fill_with_no_ops(uint8_t *code, size_t size) {
  static const uint8_t no_op[] = {0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0};
  memset(code, 0x66, size);
  memcpy(code + size - sizeof no_op, no_op, sizeof no_op);
  if (size > LONGEST_NO_OP)
    memcpy(code + size / 2 - sizeof no_op, no_op, sizeof no_op);
}

static bool write_code(uint8_t *code, const uint8_t *bytes, size_t size) {
  uintptr_t page = (uintptr_t)code / OS_PAGE_SIZE * OS_PAGE_SIZE;
  size_t length = (uintptr_t)code + size - page;
  if (OS_CALL(mprotect, page, length, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
    return false;
  memcpy(code, bytes, size);
  OS_CALL(mprotect, page, length, PROT_READ | PROT_EXEC);
  return true;
}

static void stop_sampling(void) {
  if (erasure_is_sampling)
    segment_set(thread_self->map_in_use, thread_may_write_segment);
  erasure_is_sampling = false;
}

static void give_up(void) {
  stop_sampling();
  erasure_next_tick = UINT64_MAX;
}

static bool map_memory(void) {
  if (!closed_map && os_may_reserve(PARTRACE_MAP_LINES)) {
    closed_map = os_map(PARTRACE_MAP_SIZE);
    checks = os_map(MOST_CHECKS * sizeof *checks);
  }
  return closed_map && checks;
}

void erasure_poll(uint64_t tick) {
  if (erasure_is_sampling) {
    stop_sampling();
    erasure_next_tick = tick + PAUSE_TICKS;
  } else if (map_memory()) {
    segment_set(closed_map, thread_may_write_segment);
    erasure_is_sampling = erasure_has_begun = true;
    misses_left = MISSES_IN_SAMPLE;
    erasure_next_tick = tick + SAMPLE_TICKS;
  } else {
    give_up();
  }
  erasure_is_due(tick);
}

static bool erase(uint8_t *code, uint8_t size) {
  uint8_t no_ops[LONGEST_CHECK];
  fill_with_no_ops(no_ops, size);
  if (*code == BREAKPOINT || memcmp(code, no_ops, size) == 0)
    return true;
  if (is_forbidden || check_count == MOST_CHECKS)
    return false;
  struct erased_check *check = &checks[check_count];
  *check = (struct erased_check){.code = code, .size = size};
  memcpy(check->original, code, size);
  if (!write_code(code, no_ops, size))
    return false;
  check_count++;
  return true;
}

void erasure_miss(const struct slow_arguments *arguments) {
  // The slow path's return address lies below its arguments, and the no-ops of abi.h there.
  enum { RESUME_FIELD = 10, RESUME_END = 14, SIZE_FIELD = 17 };
  uint8_t *stub = ((uint8_t *const *)arguments)[-1];
  int32_t distance = 0;
  memcpy(&distance, stub + RESUME_FIELD, sizeof distance);
  uint8_t size = stub[SIZE_FIELD];
  lock_acquire(&lock);
  bool may_go_on = size == 0 || size > LONGEST_CHECK || erase(stub + RESUME_END + distance - size, size);
  lock_release(&lock);
  if (!may_go_on)
    give_up();
  else if (--misses_left == 0)
    erasure_poll(arguments->tick);
}

// Its library may be gone, and a debugger may have changed the first byte.
static bool is_still_erased(const struct erased_check *check) {
  uint8_t no_ops[LONGEST_CHECK];
  fill_with_no_ops(no_ops, check->size);
  return modules_is_instrumented((uintptr_t)check->code) &&
         memcmp(check->code + 1, no_ops + 1, check->size - 1U) == 0;
}

void erasure_undo(void *unused) {
  (void)unused;
  give_up();
  erasure_has_begun = false;
  lock_acquire(&lock);
  bool is_undone = true;
  for (; check_count && is_undone; check_count--) {
    const struct erased_check *check = &checks[check_count - 1];
    is_undone =
        !is_forbidden && (!is_still_erased(check) || write_code(check->code, check->original, check->size));
  }
  lock_release(&lock);
  if (is_undone)
    return;
  const char *cause =
      is_forbidden ? "a thread that a library started by itself runs it" : "it cannot be written";
  if (mode_get() == MODE_REPLAY) {
    os_message("cannot replay: the checks cannot be put back into the program's code: %s", cause);
    os_exit(STATUS_DIVERGED);
  }
  writer_stop("the checks that a second thread needs cannot be put back into the program's code: %s", cause);
}

void erasure_forbid(void) {
  lock_acquire(&lock);
  is_forbidden = true;
  lock_release(&lock);
}
