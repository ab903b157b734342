// What the slow paths can do with general registers alone; this file is compiled to use no others.
#include "runtime/debug/observer.h"
#include "runtime/order/coherence.h"
#include "runtime/order/erasure.h"
#include "runtime/order/position.h"
#include "runtime/order/slow_paths.h"
#include "runtime/order/strip_rows.h"
#include "runtime/os/segment.h"
#include "runtime/os/vectors.h"

void thread_use_map(struct thread *self, const uint8_t *map) {
  if (erasure_has_begun && (!thread_is_alone || map != thread_open_map))
    vectors_keep_during(erasure_undo, NULL);
  if (self->map_in_use != map)
    segment_set(map, thread_may_write_segment);
  self->map_in_use = map;
  __partrace_tls.map_is_open = map == thread_open_map;
  __partrace_tls.is_alone = map == thread_open_map && thread_is_alone;
}

bool quick_poll(struct slow_arguments *arguments, const struct partrace_site *site) {
  (void)site;
  struct thread *self = thread_self;
  if (!self)
    return false;
  if (arguments->tick >= PARKED_TICK) {
    self->was_called_back = true;
    thread_use_map(self, thread_open_map);
    __partrace_tls.limit = UINT64_MAX;
    return true;
  }
  if (mode_get() == MODE_REPLAY && observer && observer->on_quick_poll)
    return observer->on_quick_poll(arguments->tick, arguments->operand == (uint64_t)PARTRACE_NEXT_ITERATION);
  if (mode_get() != MODE_RECORD || __partrace_tls.strip)
    return false;
  __partrace_tls.limit = arguments->tick + POLL_INTERVAL;
  position_publish(self, arguments->tick - 1);
  self->answers++; // a full fence: later checks see what the asker cleared
  position_wake_sleepers(self);
  return !self->has_deferred_signals && !(thread_is_alone && erasure_is_due(arguments->tick));
}

// A miss may park, so inside a strip it holds the strip's areas too.
__attribute__((noinline)) static uint64_t
acquire(struct thread *self, uint64_t tick, const struct partrace_site *site, struct partrace_range range) {
  struct partrace_range ranges[1 + PARTRACE_STRIP_ROWS];
  ranges[0] = range;
  const struct partrace_strip *strip = __partrace_tls.strip;
  return coherence_acquire(self, tick, site, ranges, 1 + (strip ? strip_list_rows(strip, ranges + 1) : 0));
}

bool quick_miss(struct slow_arguments *arguments, const struct partrace_site *site) {
  struct thread *self = thread_self;
  uint32_t first = segment_line(arguments->operand);
  if (self && erasure_is_sampling)
    return false;
  if (!self || self->map_in_use == thread_open_map) {
    segment_open_around(first);
    return true;
  }
  if (mode_get() == MODE_REPLAY)
    return site != self->awaited_site &&
           (!observer || (observer->on_quick_access && observer->on_quick_access(arguments->operand, site)));
  // Often only the span bit was missing.
  bool is_write = site->kind == PARTRACE_SITE_WRITE || site->kind == PARTRACE_SITE_ATOMIC_WRITE;
  if (segment_permission(first) & segment_permission(segment_line(arguments->operand + site->size - 1)) &
      (is_write ? PARTRACE_MAY_WRITE : PARTRACE_MAY_READ))
    return true;
  if (mode_get() != MODE_RECORD)
    return false;
  arguments->tick = acquire(self, arguments->tick, site,
                            (struct partrace_range){(const void *)arguments->operand, site->size, is_write});
  // A light function suspends right after its atomic, and the next taker is likely to come before it polls.
  // Promising a poll at the next resume spares that taker a membarrier.
  if (site->kind >= PARTRACE_SITE_ATOMIC_READ) {
    __partrace_tls.limit = 0;
    atomic_store_explicit(&self->fenced_mark, arguments->tick, memory_order_release);
  }
  return true;
}
