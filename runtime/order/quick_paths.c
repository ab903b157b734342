// What the slow paths can do with general registers alone; this file is compiled to use no others.
#include "runtime/debug/observer.h"
#include "runtime/order/coherence.h"
#include "runtime/order/erasure.h"
#include "runtime/order/position.h"
#include "runtime/order/slow_paths.h"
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
  if (mode_get() != MODE_RECORD || __partrace_tls.strip)
    return false;
  struct partrace_range range = {(const void *)arguments->operand, site->size, is_write};
  arguments->tick = coherence_acquire(self, arguments->tick, site, &range, 1);
  return true;
}
