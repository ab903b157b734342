#include "runtime/order/thread.h"

#include "runtime/os/patience.h"
#include "runtime/os/segment.h"

#include <sysexits.h>

RUNTIME_TLS struct thread *thread_self;
RUNTIME_TLS volatile struct partrace_tls __partrace_tls;
const uint8_t *thread_open_map;
bool thread_may_write_segment;
bool thread_is_alone = true;

void thread_init(void) {
  thread_may_write_segment = segment_instruction_is_allowed();
  thread_open_map = os_map(PARTRACE_MAP_SIZE);
  if (!thread_open_map) {
    os_message("a program built with -fparallel-trace needs %d MiB more address space than it has; raise "
               "`ulimit -v`",
               PARTRACE_MAP_LINES >> 20);
    os_exit(EX_OSERR);
  }
}

const uint8_t *thread_usual_map(const struct thread *self) {
  return mode_get() == MODE_RECORD && !thread_is_alone ? self->map : thread_open_map;
}

void thread_attach(struct thread *self) {
  __partrace_tls.mark = PARKED_TICK;
  __partrace_tls.limit = 0;
  __partrace_tls.timed_frame = UINT64_MAX;
  self->tls = &__partrace_tls;
  self->tid = (int)OS_CALL(gettid);
  self->map_in_use = NULL; // %gs is still the creator's
  self->timed_depth = self->children = 0;
  self->summary.call_count = self->summary.lock_count = 0;
  self->open_call = CALL_IS_NONE;
  thread_use_map(self, thread_usual_map(self));
  thread_self = self;
}

void thread_detach(void) {
  struct thread *self = thread_self;
  thread_self = NULL;
  segment_set(thread_open_map, thread_may_write_segment);
  __partrace_tls.timed_frame = UINT64_MAX;
  if (!self)
    return;
  self->is_parked = true;
  // Our TLS may go away after this. With the mode off, a visitor may be a thread that a fork left behind.
  for (struct patience patience = {0}; self->visitors && mode_get() != MODE_OFF;)
    patience_wait(&patience);
}
