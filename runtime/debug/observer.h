// Analysis in replay. While an observer is set, threads run on its map in place of the open one, and each
// access that the map denies reaches it just before it is made. That changes no tick and no order.
#ifndef PARTRACE_DEBUG_OBSERVER_H
#define PARTRACE_DEBUG_OBSERVER_H

#include "runtime/order/thread.h"

struct observer {
  // A zeroed one denies everything. Accesses that it allows may be shown too.
  const uint8_t *map;
  // Threads call these at the same time, but conflicting accesses come in their recorded order. They must
  // call no wrapper. A group gives several ranges, of which some may be empty.
  void (*on_access)(struct thread *self, uint64_t tick, const struct partrace_site *site,
                    const struct partrace_range *ranges, size_t count);
  // Comes before a loop's strip, and again each time that the thread goes on after parking inside it.
  void (*on_strip)(struct thread *self, uint64_t tick, const struct partrace_strip *strip);
  // The thread has parked for a poll or a wrapped call, so the accesses that it has shown are made.
  void (*on_park)(struct thread *self);

  // The rest may be null. The calling thread's map, in place of the one above.
  const uint8_t *(*own_map)(void);
  // The thread goes on, and its limit is set.
  void (*on_unpark)(struct thread *self);
  // These come first, and must touch no vector register. True means that nothing else is to be done.
  bool (*on_quick_access)(uintptr_t address, const struct partrace_site *site);
  bool (*on_quick_poll)(uint64_t tick, bool begins_iteration);
};

// Null, or set before the first thread begins.
extern RUNTIME_DATA const struct observer *observer;

#endif
