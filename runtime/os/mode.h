// What the runtime is doing in this process.
#ifndef PARTRACE_OS_MODE_H
#define PARTRACE_OS_MODE_H

#include "runtime/os/system.h"

// Recording may turn off at any moment. In the child of any kind of fork the mode is off.
enum mode { MODE_OFF, MODE_RECORD, MODE_REPLAY };

// A page of its own, which the kernel zeroes in a child.
struct mode_page {
  _Alignas(OS_PAGE_SIZE) _Atomic(enum mode) mode;
};
extern __attribute__((visibility("hidden"))) struct mode_page mode_page;

static inline enum mode mode_get(void) { return atomic_load_explicit(&mode_page.mode, memory_order_relaxed); }

void mode_start(enum mode mode);
// Returns false if it was off already.
bool mode_turn_off(void);

#endif
