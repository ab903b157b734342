#include "runtime/signals/fatal.h"

#include "runtime/order/journal.h"
#include "runtime/order/position.h"
#include "runtime/process/ending.h"
#include "runtime/replay/divergence.h"
#include "runtime/replay/script.h"
#include "runtime/signals/actions.h"
#include "runtime/signals/signals.h"

#include <string.h>
#include <unwind.h>

enum { MAX_FRAMES = 96, JUMP_WORDS = 5 };

struct backtrace {
  int64_t frames[MAX_FRAMES];
  size_t count;
  uintptr_t first; // frames before this one are the handler's
};

static RUNTIME_TLS void **unwinder_escape;
static RUNTIME_TLS struct {
  int number;
  uintptr_t instruction;
  uintptr_t address;
} handled_fault;

uint64_t fatal_tick_bound(const struct thread *self) {
  uint64_t mark = __partrace_tls.mark;
  uint64_t position = position_of(self);
  return (mark < PARKED_TICK && mark > position ? mark : position) + 2ULL * POLL_INTERVAL;
}

static uintptr_t instruction_of(const ucontext_t *context) {
  return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
}

void fatal_remember_fault(const siginfo_t *info, const ucontext_t *context) {
  handled_fault.number = info->si_signo;
  handled_fault.instruction = instruction_of(context);
  handled_fault.address = (uintptr_t)info->si_addr;
}

void fatal_escape_from_unwinder(void) {
  if (unwinder_escape)
    __builtin_longjmp(unwinder_escape, 1);
}

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *argument) {
  struct backtrace *backtrace = argument;
  uintptr_t address = _Unwind_GetIP(context);
  if (address && (address == backtrace->first || address == handled_fault.instruction)) {
    backtrace->count = 0;
    backtrace->first = 0;
  }
  if (!backtrace->first && address)
    backtrace->frames[backtrace->count++] = (int64_t)address;
  return backtrace->count < MAX_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static void walk_stack(struct backtrace *backtrace, const siginfo_t *info, const ucontext_t *context) {
  void *escape[JUMP_WORDS];
  uintptr_t instruction = instruction_of(context);
  *backtrace = (struct backtrace){.frames = {(int64_t)instruction}, .count = 1, .first = instruction};
  unsigned long faults = actions_bit(SIGSEGV) | actions_bit(SIGBUS);
  // A handler may have raised its signal again, which must not pass for a fault of the unwinder's.
  while (OS_CALL(rt_sigtimedwait, &faults, NULL, &(struct timespec){0}, sizeof faults) > 0) {
  }
  unsigned long mask = actions_change_mask(SIG_UNBLOCK, faults);
  if (!__builtin_setjmp(escape)) {
    unwinder_escape = escape;
    // After a call through a bad pointer, only the return address says where from.
    if (info->si_signo == SIGSEGV && info->si_code > 0 && (uintptr_t)info->si_addr == instruction) {
      backtrace->frames[1] = *(const int64_t *)context->uc_mcontext.gregs[REG_RSP];
      backtrace->count = 2;
    } else {
      _Unwind_Backtrace(add_frame, backtrace);
    }
  }
  unwinder_escape = NULL;
  actions_change_mask(SIG_SETMASK, mask);
}

static void log_fault(struct thread *self, const siginfo_t *info, const ucontext_t *context) {
  struct backtrace backtrace;
  // The unwinder's own calls pass through.
  thread_self = NULL;
  walk_stack(&backtrace, info, context);
  thread_self = self;
  if (self) {
    journal_open(self);
    journal_append(self, EVENT_fault, os_now(),
                   &(struct event_fault){.tick = fatal_tick_bound(self), .signal = (uint64_t)info->si_signo});
    journal_close(self);
  }
  uintptr_t address = info->si_code > 0                        ? (uintptr_t)info->si_addr
                      : handled_fault.number == info->si_signo ? handled_fault.address
                                                               : 0;
  ending_finish((struct event_process_end){.how = ENDING_FAULT,
                                           .status = info->si_signo,
                                           .address = address,
                                           .backtrace = {backtrace.frames, backtrace.count}});
}

static void replay_fault(struct thread *self, int number) {
  if (self) {
    const struct event *event = script_peek(self);
    if (!event || event->kind != EVENT_fault || event->as.fault.signal != (uint64_t)number)
      divergence_report(self, (struct divergence){.actual = sigdescr_np(number),
                                                  .site = __partrace_tls.call_site,
                                                  .tick = NO_POSITION,
                                                  .cause = "the program crashes where it did not"});
    position_park(self, event->as.fault.tick);
    script_consume(self);
  }
  ending_finish((struct event_process_end){.how = ENDING_FAULT, .status = number});
}

void fatal_end_process(const siginfo_t *info, const ucontext_t *context) {
  struct thread *self = thread_self;
  // A fault while logging leaves the log as a kill would, which loses nothing.
  bool may_log = mode_get() == MODE_RECORD && !(self && self->logging_depth);
  if (may_log && context)
    log_fault(self, info, context);
  else if (may_log)
    ending_finish((struct event_process_end){.how = ENDING_SIGNAL, .status = info->si_signo});
  else if (mode_get() == MODE_REPLAY && context)
    replay_fault(self, info->si_signo);
  actions_raise_by_default(info->si_signo);
}

void signals_replay_fault(struct thread *self, const struct event *fault) {
  int number = (int)fault->as.fault.signal;
  replay_fault(self, number);
  actions_raise_by_default(number);
  actions_change_mask(SIG_UNBLOCK, actions_bit(number));
  os_exit(STATUS_DIVERGED);
}
