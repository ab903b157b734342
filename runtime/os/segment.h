// The %gs segment, whose base is the permission map that compiled code tests.
#ifndef PARTRACE_OS_SEGMENT_H
#define PARTRACE_OS_SEGMENT_H

#include "runtime/abi.h"
#include "runtime/os/system.h"

#include <asm/prctl.h>
#include <sys/auxv.h>

enum {
  EVERY_PERMISSION =
      PARTRACE_MAY_READ | PARTRACE_MAY_WRITE | PARTRACE_MAY_READ_SPAN | PARTRACE_MAY_WRITE_SPAN,
};

// Kernels before 5.9 allow only the system call.
static inline bool segment_instruction_is_allowed(void) {
  enum { HWCAP2_FSGSBASE = 2 };
  return getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE;
}

static inline void segment_set(const void *map, bool by_instruction) {
  if (by_instruction)
    __asm__ volatile("wrgsbase %0" : : "r"(map) : "memory");
  else
    OS_CALL(arch_prctl, ARCH_SET_GS, map);
}

static inline uint32_t segment_line(uintptr_t address) { return (uint32_t)address >> PARTRACE_LINE_SHIFT; }

static inline uint8_t segment_permission(uint32_t line) {
  return *(const volatile uint8_t __seg_gs *)(uintptr_t)(line % PARTRACE_MAP_LINES);
}

// An open map allows everything, but fills in on demand: this allows a page of it around `line`.
static inline void segment_open_around(uint32_t line) {
  uintptr_t page = (uintptr_t)(line % PARTRACE_MAP_LINES / OS_PAGE_SIZE) * OS_PAGE_SIZE;
  volatile uint64_t __seg_gs *words = (volatile uint64_t __seg_gs *)page;
  for (size_t i = 0; i < OS_PAGE_SIZE / sizeof *words; i++)
    words[i] = EVERY_PERMISSION * 0x0101010101010101ULL;
}

#endif
