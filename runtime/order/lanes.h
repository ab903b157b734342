// The table of lanes, and who occupies each. Lanes are never freed.
#ifndef PARTRACE_ORDER_LANES_H
#define PARTRACE_ORDER_LANES_H

#include "runtime/order/thread.h"

struct lane_table {
  _Alignas(64) _Atomic uint32_t count;
  struct thread *lanes[LOG_MAX_LANES];
};
extern RUNTIME_DATA struct lane_table lane_table;

// Lanes below the count exist.
static inline uint32_t lanes_count(void) { return lane_table.count; }
static inline struct thread *lanes_at(uint32_t index) { return lane_table.lanes[index]; }

// Makes lanes up to this one. Null without memory.
struct thread *lanes_ensure(uint32_t index);

// Occupies the lowest lane whose last thread is gone. Null if there is none and no more can be made.
struct thread *lanes_claim_any(uint32_t thread_id);
// Waits until this lane's last thread is gone, and occupies it.
void lanes_claim(struct thread *lane, uint32_t thread_id);
// The occupant was joined, or never started.
void lanes_release(struct thread *lane);
// In a forked child: retires the other lanes below `recorded_count`, as if they had reached every position.
// Their stacks stay mapped.
void lanes_keep_only(struct thread *self, uint32_t recorded_count);

// Does nothing if the thread has already left its lane.
void lanes_set_handle(struct thread *lane, uint32_t thread_id, pthread_t handle);
struct thread *lanes_find(pthread_t handle);

// Whether the kernel no longer runs the lane's last thread.
bool lanes_thread_is_gone(const struct thread *lane);

// Maps a stack whose address depends only on the lane, with a guard below it. False if it cannot.
bool lanes_map_stack(struct thread *lane, size_t size, size_t guard_size);

#endif
