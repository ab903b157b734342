// Lets a handler return to an instruction of compiled code that faulted, as after mprotect. The code goes on
// with the tick in its register, which is behind the handler's, and catches up at its next poll or wrapped
// call. That is sound only while no other thread can see the position go back.
#ifndef PARTRACE_SIGNALS_REWIND_H
#define PARTRACE_SIGNALS_REWIND_H

#include "runtime/order/thread.h"

struct rewind_point {
  uint64_t position;
  uint64_t mark;
  uint64_t resumed;
};

// Before the handler.
struct rewind_point rewind_save(struct thread *self);
// After it, for a parked thread that is alone. The thread is then running.
void rewind_to(struct thread *self, struct rewind_point point);
// For a parked thread, before anything is logged.
void rewind_catch_up(struct thread *self);

#endif
