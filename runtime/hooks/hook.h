// What a wrapper uses to record and replay its call, in one body:
//
//   struct hook hook;
//   if (!hook_enter(&hook, CALL_sem_wait, semaphore, 0))
//     return REAL(sem_wait)(semaphore);
//   hook_begin(&hook, NULL);                          only if the call may wait or has details
//   int result = hook_replaying() ? (int)hook_await(&hook) : REAL(sem_wait)(semaphore);
//   hook_end(&hook, semaphore, result);
//   hook_leave(&hook);
//
// Between hook_enter and hook_leave the thread is parked: others take its memory without asking, further
// wrappers pass straight through, malloc is the C library's, and compiled code that a library calls back
// runs unchecked and does not tick. So touch the program's memory before and after, with order/access.h.
//
// A real call may be cancelled. Replay then unwinds from the first of these functions that meets the event.
//
// In replay every function that logs instead checks the next event, stops the process if it differs, and
// waits for the event's edges. If the thread's log has ended, it never returns. All of them keep errno.
#ifndef PARTRACE_HOOKS_HOOK_H
#define PARTRACE_HOOKS_HOOK_H

#include "runtime/hooks/real.h"
#include "runtime/log/calls.h"
#include "runtime/log/events.h"
#include "runtime/os/lock.h"
#include "runtime/os/mode.h"

#include <pthread.h>
#include <stdbool.h>

struct hook {
  enum call_id call;
  const void *object;
  uint64_t argument; // may be set until the first event is logged
  // Private.
  struct thread *thread;
  const struct partrace_site *site;
  bool begun;
  bool awaited;
  bool keeps_errno;
  bool has_received; // a message, which ends the call
  bool has_ended;
  bool is_guarded;
  bool is_abandoned;
  uint32_t locks_held;
  int cancel_state; // from before the first lock
  struct _pthread_cleanup_buffer cleanup;
};

// False if the call must pass through: it comes from inside another wrapper or an unrecorded thread, or
// nothing is being recorded. Replay compares `argument` but not `object`. Logs nothing by itself, so
// enter and leave alone just shield a deterministic call.
bool hook_enter(struct hook *hook, enum call_id call, const void *object, uint64_t argument);
void hook_leave(struct hook *hook);

// A cancellation or a jump that unwinds the wrapper leaves the hook. That guard nests with the C library's
// own, so drop it before a real call inside which the hook will be left.
void hook_drop_guard(struct hook *hook);

// True from the first constructor on, in a process that is being replayed.
static inline bool hook_replaying(void) { return mode_get() == MODE_REPLAY; }

// Logs `begin`. Steps that give the same non-null `key` replay in their recorded order.
void hook_begin(struct hook *hook, const void *key);

// Replay only: waits until the call may end and returns its recorded result. Skips a `begin` that only the
// recording needed. If the recording kept errno, sets it.
int64_t hook_await(struct hook *hook);

// Logs `end`, or `call` if there was no `begin`. Returns the recorded result. In replay the threads that
// follow this step go on only now, so effects made after hook_await come before theirs.
int64_t hook_end(struct hook *hook, const void *key, int64_t result);
// The same, and logs `size` bytes at `data`, which replay fills in. At most LOG_MAX_BYTES.
int64_t hook_end_with_data(struct hook *hook, const void *key, int64_t result, void *data, size_t size);
// Before hook_end: the call failed, so errno is part of its outcome.
void hook_keep_errno(struct hook *hook);

// Details between begin and end; they are no steps, and wait for nothing.
// Logs bytes of any length, which replay fills in. Both runs must give the same size.
void hook_data(struct hook *hook, void *data, size_t size);
// Logs the kind's struct. Replay overwrites `fields` with the recorded ones, whose bytes and lists last
// until the thread's next event is read.
void hook_detail(struct hook *hook, enum event_kind kind, void *fields);
// Replay only: the next event, not consumed; null if the thread's log has ended.
const struct event *hook_peek(struct hook *hook);

// Polls. A poll that finds nothing calls hook_poll_missed in place of begin and end, in both modes. Only the
// first of a run is logged. Replay asks hook_poll_will_miss first.
bool hook_poll_will_miss(struct hook *hook);
void hook_poll_missed(struct hook *hook);

// Turns: effects that the recording makes under some real lock, and that replay makes in the same order.
// Holding that lock, call hook_follow; then log a step (begin, step or end), which waits for the turn in
// replay; make the effect; call hook_pass; unlock. Replay must take the real lock only after the step.
struct turn {
  uint64_t last; // zeroed at first
};
void hook_follow(struct hook *hook, struct turn *turn);
void hook_step(struct hook *hook);
void hook_pass(struct hook *hook, struct turn *turn);

// A turn with its own lock; hook_lock logs a `step`, so the call must have begun. Cancellation
// waits while one is held.
struct recorded_lock {
  struct lock lock;
  struct turn turn;
};
void hook_lock(struct hook *hook, struct recorded_lock *lock);
void hook_unlock(struct hook *hook, struct recorded_lock *lock);

// Record only: the next step follows all that this lane has done.
void hook_follow_lane(struct hook *hook, const struct thread *lane);

// Warns once for each name, and notes it in the trace. hook_enter does so for an UNSUPPORTED call.
void hook_unsupported(const char *name);

// Replay only: reports that the open call differs from the recording, and ends the process with status 67.
_Noreturn void hook_diverge(struct hook *hook, const char *expected, const char *actual, const char *cause);

// Replay only: the recording has no more for this thread, so it waits here for the process's end.
_Noreturn void hook_halt(struct hook *hook);
// Replay only: a thread that is halted, or has long waited for an edge, calls `progress` now and then.
void hook_set_idle_work(void (*progress)(void));

// The open call ends the process. Stops the other threads and closes the log; in replay, waits until they
// and the other ranks have come as far as they did. The wrapper then makes the real call, and no other hook.
void hook_end_process(struct hook *hook, enum process_ending how, int status);

// In a forked child, where no earlier step needs following.
void hook_forget_keys(void);

// The hash that `argument` holds for data.
uint64_t hook_hash(const void *data, size_t size);

#endif
