#include "runtime/hooks/hook.h"

#include "runtime/debug/chaos.h"
#include "runtime/hooks/expect.h"
#include "runtime/order/directory.h"
#include "runtime/order/position.h"
#include "runtime/order/unsupported.h"
#include "runtime/os/cleanup.h"
#include "runtime/process/ending.h"
#include "runtime/replay/follow.h"
#include "runtime/signals/signals.h"

#include <errno.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t hook_hash(const void *data, size_t size) { return (uint32_t)XXH3_64bits(data, size); }
void hook_unsupported(const char *name) { unsupported_note(name); }
void hook_keep_errno(struct hook *hook) { hook->keeps_errno = true; }
void hook_set_idle_work(void (*progress)(void)) { follow_set_idle_work(progress); }
void hook_halt(struct hook *hook) { follow_halt(hook->thread); }

// Runs when a cancellation or a jump unwinds through a wrapper.
static void abandon(void *argument) {
  struct hook *hook = argument;
  struct thread *self = hook->thread;
  if (self != thread_self)
    return;
  if (!self->is_parked)
    position_park(self, __partrace_tls.mark);
  hook->is_abandoned = self->has_abandoned_call = true;
  self->turns_held = 0;
  // A condition wait has its mutex again, so the step takes its place among the object's.
  if (!hook->has_ended)
    hook_end(hook, hook->object, RESULT_ABANDONED);
  hook_leave(hook);
}

// Memory tends to change hands where threads synchronise. If its holder closes it before the call's step, the
// next user needs no handshake, and the edge that it needs is one that it already has.
static void close_shared_memory(struct thread *self, enum call_role role) {
  switch (role) {
  case ROLE_lock:
  case ROLE_read_lock:
  case ROLE_write_lock:
    directory_note_lock(self);
    break;
  case ROLE_unlock:
  case ROLE_read_write_unlock:
    directory_close_guarded(self);
    break;
  case ROLE_barrier:
  case ROLE_condition_wait:
  case ROLE_condition_broadcast:
  case ROLE_semaphore_post:
  case ROLE_thread_create:
  case ROLE_omp_fork:
  case ROLE_omp_join:
  case ROLE_omp_barrier:
  case ROLE_omp_task_end:
    directory_close_all(self);
    break;
  default:
    break;
  }
}

static void perturb(const struct hook *hook, bool is_leaving) {
  if (chaos_visit(hook->thread, (uintptr_t)hook->site ^ ((uintptr_t)hook->call << 1 | is_leaving) << 48))
    chaos_wait(hook->thread);
}

bool hook_enter(struct hook *hook, enum call_id call, const void *object, uint64_t argument) {
  struct thread *self = thread_self;
  if (!self || self->is_parked || mode_get() == MODE_OFF)
    return false;
  // The runtime's own slow paths call the C library while the thread counts as running.
  if (__partrace_tls.mark < __partrace_tls.resumed)
    return false;
  int saved_errno = errno;
  *hook = (struct hook){
      .call = call, .object = object, .argument = argument, .thread = self, .site = __partrace_tls.call_site};
  // Until the thread is parked, a handler may run inside any call of the C library, such as that for errno,
  // and move the mark.
  atomic_signal_fence(memory_order_seq_cst);
  position_park(self, __partrace_tls.mark);
  if (chaos_is_on)
    perturb(hook, false);
  if (hook_replaying())
    follow_catch_up(self);
  else if (self->has_deferred_signals)
    signals_deliver_parked(self);
  if (self->closable_count && mode_get() == MODE_RECORD)
    close_shared_memory(self, call_descriptions[call].role);
  self->open_call = CALL_IS_UNLOGGED;
  if (call_descriptions[call].support == SUPPORT_UNSUPPORTED)
    unsupported_note(call_descriptions[call].name);
  _pthread_cleanup_push(&hook->cleanup, abandon, hook);
  hook->is_guarded = true;
  errno = saved_errno;
  return true;
}

void hook_drop_guard(struct hook *hook) {
  if (hook->is_guarded)
    _pthread_cleanup_pop(&hook->cleanup, false);
  hook->is_guarded = false;
}

void hook_leave(struct hook *hook) {
  struct thread *self = hook->thread;
  if (!hook->has_ended && hook->is_guarded && self == thread_self && hook_replaying())
    expect_cancellation(hook);
  hook_drop_guard(hook);
  self->open_call = CALL_IS_NONE;
  __partrace_tls.call_site = hook->site;
  if (self != thread_self)
    return;
  int saved_errno = errno;
  // Gives each call its own position, even if it logged nothing and foreign code makes the next one.
  position_advance(self);
  if (hook_replaying()) {
    signals_replay_due(self);
    follow_unpark(self);
  } else {
    if (chaos_is_on)
      perturb(hook, true);
    if (self->has_deferred_signals)
      signals_deliver_parked(self);
    position_unpark(self);
  }
  errno = saved_errno;
}

void hook_end_process(struct hook *hook, enum process_ending how, int status) {
  (void)hook;
  ending_finish((struct event_process_end){.how = how, .status = status});
}
