#include "runtime/hooks/process/mappings.h"

#include "runtime/hooks/files/files.h"
#include "runtime/hooks/libc/input.h"
#include "runtime/process/modules.h"
#include "runtime/races/races.h"

#include <errno.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/shm.h>

enum { HUGE_PAGE = 2 << 20, PLACEMENT_TRIES = 4096, MAX_NOTED = 4096 };

// A mapping that is more than private memory.
struct noted {
  uintptr_t start;
  size_t size;
  bool is_shared;
  bool has_file;
};

// All of this changes only in turns.
static struct recorded_lock space;
static uintptr_t unused = MAPPINGS_FIRST;
static struct noted noted[MAX_NOTED];
static size_t noted_count;

static void note(struct noted mapping) {
  if ((mapping.is_shared || mapping.has_file) && noted_count < MAX_NOTED)
    noted[noted_count++] = mapping;
}

static struct noted noted_at(const void *address) {
  for (size_t i = 0; i < noted_count; i++)
    if ((uintptr_t)address - noted[i].start < noted[i].size)
      return noted[i];
  return (struct noted){0};
}

static void forget(const void *address, size_t size) {
  for (size_t i = noted_count; i-- > 0;)
    if (noted[i].start >= (uintptr_t)address &&
        noted[i].start + noted[i].size <= (uintptr_t)address + whole_pages(size))
      noted[i] = noted[--noted_count];
}

bool mappings_are_shared(void) {
  bool is_shared = false;
  for (size_t i = 0; i < noted_count; i++)
    is_shared |= noted[i].is_shared;
  return is_shared;
}

static bool is_in_area(const void *address) {
  return (uintptr_t)address - MAPPINGS_FIRST < MAPPINGS_END - MAPPINGS_FIRST;
}

// Recording: the next free range, going round the area. Returns 0 if there is none.
static uintptr_t find_room(size_t size) {
  size = whole_pages(size);
  for (int try = 0; try < PLACEMENT_TRIES && size - 1 < MAPPINGS_END - MAPPINGS_FIRST; try++) {
    uintptr_t start = __builtin_align_up(unused, size >= HUGE_PAGE ? HUGE_PAGE : OS_PAGE_SIZE);
    start = start + size > MAPPINGS_END ? MAPPINGS_FIRST : start;
    long probe = OS_CALL(mmap, start, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1);
    unused = start + (probe == -EEXIST ? 1ULL << 32 : size);
    if (probe >= 0)
      os_unmap((void *)probe, size);
    if (probe != -EEXIST)
      return start;
  }
  return 0;
}

static bool begin_turn(struct hook *hook, enum call_id call, size_t size) {
  if (!hook_enter(hook, call, NULL, size))
    return false;
  hook_begin(hook, NULL);
  hook_lock(hook, &space);
  return true;
}

// Logs the recording's result, an address or minus an error number. True if replay must now repeat it.
static bool must_repeat(struct hook *hook, long *result) {
  hook_data(hook, result, sizeof *result);
  return hook_replaying() && *result >= 0;
}

static void require(struct hook *hook, long recorded, long repeated) {
  if (repeated != recorded)
    hook_diverge(hook, "memory at its recorded address", "that memory cannot be mapped",
                 "the address is in use, or the replay has less memory than the recording had");
}

static long end_call(struct hook *hook, long result) {
  hook_end(hook, NULL, result);
  hook_leave(hook);
  return with_errno(result);
}

static long end_turn(struct hook *hook, long result) {
  hook_unlock(hook, &space);
  return end_call(hook, result);
}

// A hint counts only where the kernel puts nothing by itself.
static long map_somewhere(void *hint, size_t size, int protection, int flags, int number, off_t offset) {
  bool is_placed = flags & (MAP_FIXED | MAP_FIXED_NOREPLACE | MAP_32BIT);
  if (is_placed || (hint && ((uintptr_t)hint < OS_HEAP_BASE || is_in_area(hint)))) {
    long result =
        OS_CALL(mmap, hint, size, protection, flags | (is_placed ? 0 : MAP_FIXED_NOREPLACE), number, offset);
    if (is_placed || result >= 0)
      return result;
  }
  return OS_CALL(mmap, find_room(size), size, protection, flags, number, offset);
}

static long map_again(long address, size_t size, int protection, int flags) {
  int kept = flags & MAP_ANONYMOUS ? flags & (MAP_TYPE | MAP_NORESERVE | MAP_GROWSDOWN | MAP_STACK)
                                   : MAP_PRIVATE | MAP_NORESERVE;
  return OS_CALL(mmap, address, size, protection,
                 kept | MAP_ANONYMOUS | (flags & MAP_FIXED ? MAP_FIXED : MAP_FIXED_NOREPLACE), -1);
}

// Libraries map memory lazily, on whichever thread comes first, so only their files are recorded.
DEFINE_WRAPPER(void *, mmap, (void *hint, size_t size, int protection, int flags, int number, off_t offset)) {
  struct hook hook;
  bool has_file = !(flags & MAP_ANONYMOUS);
  if (!(has_file || modules_is_program(CALLER)) || !begin_turn(&hook, CALL_mmap, size))
    return NEXT(mmap)(hint, size, protection, flags, number, offset);
  long result = hook_replaying() ? 0 : map_somewhere(hint, size, protection, flags, number, offset);
  if (must_repeat(&hook, &result))
    require(&hook, result, map_again(result, size, protection, flags));
  if (result >= 0) {
    forget((void *)result, size);
    RACES(on_allocate((void *)result, size));
    note((struct noted){result, size, flags & MAP_SHARED && protection & PROT_WRITE, has_file});
  }
  hook_unlock(&hook, &space);
  if (result >= 0 && has_file)
    files_map(&hook, (void *)result, size, protection, flags, number, offset);
  return (void *)end_call(&hook, result);
}
WRAPPER_ALIAS(mmap64, mmap)

DEFINE_WRAPPER(int, munmap, (void *start, size_t size)) {
  struct hook hook;
  bool is_ours = (is_in_area(start) || modules_is_program(CALLER)) && wrapper_is_hooked(CALL_munmap);
  if (is_ours && (intptr_t)size > 0)
    pages_change(REAL(mprotect), start, size, PROT_NONE);
  if (!is_ours || !begin_turn(&hook, CALL_munmap, size))
    return NEXT(munmap)(start, size);
  forget(start, size);
  return (int)end_turn(&hook, without_errno(NEXT(munmap)(start, size)));
}

static long remap(void *old, size_t old_size, size_t size, int flags, uintptr_t target) {
  return without_errno((long)REAL(mremap)(old, old_size, size, flags, (void *)target));
}

static long remap_somewhere(void *old, size_t old_size, size_t size, int flags, void *target) {
  if (flags & MREMAP_FIXED || !(flags & MREMAP_MAYMOVE))
    return remap(old, old_size, size, flags, (uintptr_t)target);
  long result = flags & MREMAP_DONTUNMAP || !old_size ? -ENOMEM : remap(old, old_size, size, 0, 0);
  if (result >= 0 && is_in_area(old) && unused - (uintptr_t)old < size)
    unused = (uintptr_t)old + whole_pages(size);
  uintptr_t room = result == -ENOMEM ? find_room(size) : 0;
  return room ? remap(old, old_size, size, flags | MREMAP_FIXED, room) : result;
}

DEFINE_WRAPPER(void *, mremap, (void *old, size_t old_size, size_t size, int flags, ...)) {
  va_list rest;
  va_start(rest, flags);
  void *target = flags & MREMAP_FIXED ? va_arg(rest, void *) : NULL;
  va_end(rest);
  struct hook hook;
  if (!(is_in_area(old) || modules_is_program(CALLER)) || !begin_turn(&hook, CALL_mremap, size))
    return NEXT(mremap)(old, old_size, size, flags, target);
  int saved_errno = errno;
  long result = hook_replaying() ? 0 : remap_somewhere(old, old_size, size, flags, target);
  errno = saved_errno;
  if (must_repeat(&hook, &result))
    require(&hook, result,
            remap(old, old_size, size, result == (long)old ? 0 : flags | MREMAP_FIXED, result));
  if (result >= 0) {
    struct noted was = noted_at(old);
    if (was.has_file && size > whole_pages(old_size))
      hook_unsupported("mremap that enlarges a file's mapping");
    forget(old, old_size);
    RACES(forget((void *)result, size));
    note((struct noted){result, size, was.is_shared, was.has_file});
  }
  return (void *)end_turn(&hook, result);
}

// Replay has no segment, only memory with what the segment held when it was attached.
DEFINE_WRAPPER(void *, shmat, (int segment, const void *hint, int flags)) {
  struct hook hook;
  if (!begin_turn(&hook, CALL_shmat, 0))
    return NEXT(shmat)(segment, hint, flags);
  struct shmid_ds status = {0};
  long result = hook_replaying() ? 0 : OS_CALL(shmctl, segment, IPC_STAT, &status);
  if (!hook_replaying() && result == 0)
    result = OS_CALL(shmat, segment, hint ? (uintptr_t)hint : find_room(status.shm_segsz), flags);
  hook_data(&hook, &status, sizeof status);
  if (must_repeat(&hook, &result))
    require(&hook, result,
            map_again(result, status.shm_segsz, PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS | (flags & SHM_REMAP ? MAP_FIXED : 0)));
  if (result >= 0) {
    if (status.shm_nattch || status.shm_perm.__key != IPC_PRIVATE)
      hook_unsupported(SHARED_MEMORY);
    if (status.shm_atime) // otherwise nobody has had it yet
      hook_data(&hook, (void *)result, status.shm_segsz);
    note((struct noted){result, status.shm_segsz, true, false});
  }
  return (void *)end_turn(&hook, result);
}

DEFINE_WRAPPER(int, shmdt, (const void *address)) {
  struct hook hook;
  if (!begin_turn(&hook, CALL_shmdt, 0))
    return NEXT(shmdt)(address);
  long result = hook_replaying() ? 0 : without_errno(NEXT(shmdt)(address));
  size_t size = noted_at(address).size;
  if (must_repeat(&hook, &result))
    os_unmap((void *)address, size);
  if (result == 0)
    forget(address, size);
  return (int)end_turn(&hook, result);
}

// clang-format off
INPUT(int, shmget, (key_t key, size_t size, int flags), (key, size, flags), size, )
INPUT(int, shmctl, (int segment, int command, struct shmid_ds *status), (segment, command, status), command,
      INPUT_UPDATES(status, command == IPC_RMID ? 0 : sizeof *status))
// clang-format on
