#include "runtime/process/ending.h"

#include "runtime/hooks/hook.h"
#include "runtime/hooks/process/helper_output.h"
#include "runtime/order/journal.h"
#include "runtime/order/timing.h"
#include "runtime/probes/monitor.h"
#include "runtime/process/folder.h"
#include "runtime/process/fork_family.h"
#include "runtime/process/modules.h"
#include "runtime/process/options.h"
#include "runtime/process/process.h"
#include "runtime/replay/follow.h"
#include "runtime/signals/signals.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static void close_log(struct thread *self, struct event_process_end *ending) {
  bool has_exited = ending->how == ENDING_EXIT;
  if (self && has_exited)
    timing_leave_frames(self, UINT64_MAX);
  // For the backtrace and for `partrace info`. A thread that is killed from outside may be inside the loader.
  if (ending->how != ENDING_SIGNAL)
    modules_scan();
  helper_output_note_rest();
  monitor_stop();
  if (!journal_stop_others(self, &ending->edges))
    return;
  ending->thread = self && ending->how != ENDING_SIGNAL ? (int64_t)self->id : -1;
  writer_append_process(EVENT_process_end, ending);
  writer_close_log();
  if (has_exited && ending->status == 0 && *options.keep == 'f' && !family_is_child())
    folder_discard();
}

static void finish_replay(struct thread *self) {
  family_begin_leaving();
  follow_to_process_end(self);
  if (family_is_child())
    family_release_child();
}

void ending_finish(struct event_process_end ending) {
  if (mode_get() == MODE_OFF || !process_is_original())
    return;
  int saved_errno = errno;
  uint64_t all_signals = UINT64_MAX;
  uint64_t mask = 0;
  OS_CALL(rt_sigprocmask, SIG_BLOCK, &all_signals, &mask, sizeof mask);
  struct thread *self = thread_self;
  // Calls of the C library below must pass through, whatever the thread was doing.
  bool was_parked = self && atomic_load(&self->is_parked);
  __partrace_tls.resumed = was_parked ? __partrace_tls.resumed : UINT64_MAX;
  if (mode_get() == MODE_REPLAY)
    finish_replay(self);
  else
    close_log(self, &ending);
  thread_detach();
  if (ending.how == ENDING_EXIT)
    signals_note_exit();
  __partrace_tls.mark = PARKED_TICK;
  OS_CALL(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
  errno = saved_errno;
}

static void end_by_exit(enum call_id call, int status) {
  enum { STATUS_BITS = 0xff };
  struct hook hook;
  if (!process_is_original())
    return;
  helper_output_conclude();
  bool is_hooked = hook_enter(&hook, call, NULL, (uint64_t)(status & STATUS_BITS));
  if (is_hooked)
    hook_end(&hook, NULL, 0);
  ending_finish((struct event_process_end){.how = ENDING_EXIT, .status = status & STATUS_BITS});
  if (is_hooked)
    hook_leave(&hook);
}

// Registered first, so it runs after every handler and destructor of the program's.
static void at_exit(int status, void *unused) {
  (void)unused;
  end_by_exit(CALL_exit, status);
}

static int quick_exit_status;
static void at_quick(void) { end_by_exit(CALL_quick_exit, quick_exit_status); }

void ending_init(void) {
  (void)on_exit(at_exit, NULL);
  (void)at_quick_exit(at_quick);
}

WRAPPER void quick_exit(int status) {
  quick_exit_status = status;
  REAL(quick_exit)(status);
  __builtin_unreachable();
}

WRAPPER void _exit(int status) {
  end_by_exit(CALL__exit, status);
  os_exit(status);
}

WRAPPER void _Exit(int status) { _exit(status); }
