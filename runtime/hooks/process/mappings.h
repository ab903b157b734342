// The program's mappings. They lie in an area of their own, where no library's varying mappings disturb
// them, and change in recorded turns. Pages are given up through the C library, whose functions MPI patches
// to keep its registrations of memory valid.
#ifndef PARTRACE_HOOKS_PROCESS_MAPPINGS_H
#define PARTRACE_HOOKS_PROCESS_MAPPINGS_H

#include "runtime/hooks/hook.h"
#include "runtime/os/system.h"

#include <errno.h>

// The area starts with the program's break. The odd part keeps the two apart in permission maps.
#define MAPPINGS_FIRST (OS_MAPPINGS_BASE + (1ULL << 40) + (1ULL << 29))
#define MAPPINGS_END (OS_MAPPINGS_BASE + (15ULL << 40))

#define SHARED_MEMORY "memory shared between processes"

// Whether the program has writable memory that a forked child would share.
bool mappings_are_shared(void);

// Orders a change to these pages with the accesses that race with it, by making it in pieces as a write.
// Comes outside any hook. `change` is mprotect or madvise, whose result this returns.
int pages_change(int (*change)(void *, size_t, int), void *address, size_t size, int argument);

// Turns the kernel's result into the C library's.
static inline long with_errno(long result) {
  if (result < 0)
    errno = (int)-result;
  return result < 0 ? -1 : result;
}

static inline long without_errno(long result) { return result == -1 ? -errno : result; }

static inline size_t whole_pages(size_t size) { return __builtin_align_up(size, OS_PAGE_SIZE); }

#endif
