// Changes to pages that stay mapped, and the program's break.
#include "runtime/hooks/process/mappings.h"

#include "runtime/hooks/libc/input.h"
#include "runtime/order/access.h"
#include "runtime/os/mode.h"
#include "runtime/process/modules.h"
#include "runtime/races/races.h"

#include <sys/mman.h>
#include <unistd.h>

// Beyond the second size a change is made at once, as ordering it would take too long.
enum { PIECE = PARTRACE_GROUP_RANGES * PARTRACE_GROUP_RANGE_SIZE, LARGEST_ORDERED = 16 * PIECE };

int pages_change(int (*change)(void *, size_t, int), void *address, size_t size, int argument) {
  if (size > LARGEST_ORDERED || size == 0)
    return change(address, size, argument);
  int result = 0;
  struct access access = access_begin();
  for (size_t done = 0; done < size && result == 0; done += PIECE) {
    struct partrace_range ranges[PARTRACE_GROUP_RANGES];
    char *start = (char *)address + done;
    size_t piece = whole_pages(size - done < PIECE ? size - done : PIECE);
    size_t count = 0;
    for (size_t at = 0; at < piece; at += PARTRACE_GROUP_RANGE_SIZE)
      ranges[count++] = (struct partrace_range){
          start + at, piece - at < PARTRACE_GROUP_RANGE_SIZE ? piece - at : PARTRACE_GROUP_RANGE_SIZE, true};
    RACES(expect_stand_in());
    access_piece(&access, ranges, count);
    result = change(start, piece, argument);
  }
  access_end(&access);
  return result;
}

DEFINE_WRAPPER(int, mprotect, (void *address, size_t size, int protection)) {
  return modules_is_program(CALLER) && wrapper_is_hooked(CALL_mprotect)
             ? pages_change(NEXT(mprotect), address, size, protection)
             : NEXT(mprotect)(address, size, protection);
}

// Replay follows only the advice that changes what the program sees.
DEFINE_WRAPPER(int, madvise, (void *address, size_t size, int advice)) {
  struct input input;
  bool is_ours = modules_is_program(CALLER) && wrapper_is_hooked(CALL_madvise);
  // MADV_FREE would leave it to the kernel when the contents go.
  if (is_ours && (advice == MADV_DONTNEED || advice == MADV_FREE))
    return pages_change(NEXT(madvise), address, size, MADV_DONTNEED);
  bool is_visible = advice == MADV_REMOVE || advice == MADV_DONTFORK || advice == MADV_DOFORK ||
                    advice == MADV_WIPEONFORK || advice == MADV_KEEPONFORK;
  if (!is_ours || is_visible || !input_enter(&input, CALL_madvise, advice))
    return NEXT(madvise)(address, size, advice);
  return (int)input_leave(&input, hook_replaying() ? 0 : NEXT(madvise)(address, size, advice));
}

// clang-format off
INPUT(int, mincore, (void *address, size_t size, unsigned char *resident), (address, size, resident), size,
      INPUT_FILLS(resident, whole_pages(size) / OS_PAGE_SIZE))
INPUT(int, mlock, (const void *address, size_t size), (address, size), size, )
INPUT(int, mlockall, (int flags), (flags), flags, )
// clang-format on

// The kernel's break moves with the C library's heap, so the program gets one of its own.
static struct recorded_lock break_lock;
static _Atomic uintptr_t program_break; // 0 until it is used

static long move_break(uintptr_t target, intptr_t change) {
  uintptr_t old = program_break ? program_break : OS_MAPPINGS_BASE;
  target = (target ? target : old) + change;
  size_t mapped = whole_pages(old);
  if (target < OS_MAPPINGS_BASE || target > MAPPINGS_FIRST ||
      (target > mapped && !os_map_at(mapped, whole_pages(target) - mapped)))
    return -ENOMEM;
  if (whole_pages(target) < mapped)
    REAL(munmap)((void *)whole_pages(target), mapped - whole_pages(target));
  program_break = target;
  return (long)old;
}

static long change_break(uintptr_t target, intptr_t change) {
  struct hook hook;
  long result = 0;
  if (hook_enter(&hook, CALL_sbrk, NULL, (uint64_t)change)) {
    hook_begin(&hook, NULL);
    hook_lock(&hook, &break_lock);
    result = move_break(target, change);
    hook_unlock(&hook, &break_lock);
    if (hook_end(&hook, NULL, result) != result)
      hook_diverge(&hook, "the recorded break", "another", "a library or an unrecorded thread has moved it");
    hook_leave(&hook);
  } else {
    lock_acquire(&break_lock.lock);
    result = move_break(target, change);
    lock_release(&break_lock.lock);
  }
  return with_errno(result);
}

static bool has_own_break(uintptr_t caller) {
  return (program_break || mode_get() != MODE_OFF) && modules_is_program(caller);
}

DEFINE_WRAPPER(void *, sbrk, (intptr_t change)) {
  return has_own_break(CALLER) ? (void *)change_break(0, change) : NEXT(sbrk)(change);
}

DEFINE_WRAPPER(int, brk, (void *target)) {
  return has_own_break(CALLER) ? -(change_break((uintptr_t)target, 0) < 0) : NEXT(brk)(target);
}
