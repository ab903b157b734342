#include "runtime/signals/rewind.h"

#include "runtime/order/position.h"

static RUNTIME_TLS uint64_t furthest; // 0 unless the thread is behind

void rewind_catch_up(struct thread *self) {
  if (furthest)
    position_publish(self, furthest);
  furthest = 0;
}

struct rewind_point rewind_save(struct thread *self) {
  struct rewind_point point = {position_of(self), __partrace_tls.mark, __partrace_tls.resumed};
  rewind_catch_up(self);
  return point;
}

void rewind_to(struct thread *self, struct rewind_point point) {
  furthest = position_of(self);
  position_publish(self, point.position);
  self->is_parked = false;
  self->has_deferred_signals |= mode_get() == MODE_RECORD;
  __partrace_tls.mark = point.mark;
  __partrace_tls.resumed = point.resumed;
  __partrace_tls.limit = 0;
}
