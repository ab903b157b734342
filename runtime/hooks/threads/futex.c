// A futex only puts threads to sleep: its word is ordinary shared memory, whose accesses are ordered already.
// So replay returns from a wait at once, with the recorded result.
#include "runtime/hooks/threads/futex.h"

#include "runtime/hooks/hook.h"
#include "runtime/hooks/threads/process_shared.h"
#include "runtime/os/system.h"
#include "runtime/races/races.h"

#include <linux/futex.h>

static long call_kernel(const long arguments[6]) {
  return os_syscall(SYS_futex, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
                    arguments[5]);
}

// Whether only a thread of this process can end the wait.
static bool is_endless(const long arguments[6]) {
  return !arguments[3] &&
         (arguments[1] & FUTEX_PRIVATE_FLAG || process_shared_is_private((const void *)arguments[0]));
}

// Replay wakes too, since code that is not instrumented may really be waiting.
static long call_logged(enum call_id call, const long arguments[6], bool has_no_end) {
  struct hook hook;
  if (!hook_enter(&hook, call, (const void *)arguments[0], has_no_end ? FUTEX_WITHOUT_TIMEOUT : 0))
    return call_kernel(arguments);
  bool waits = call != CALL_futex_wake;
  if (waits)
    hook_begin(&hook, NULL);
  long result = hook_end(&hook, NULL, waits && hook_replaying() ? 0 : call_kernel(arguments));
  hook_leave(&hook);
  return result;
}

long futex_call(const long arguments[6]) {
  switch ((int)arguments[1] & FUTEX_CMD_MASK) {
  case FUTEX_WAIT:
  case FUTEX_WAIT_BITSET:
    return call_logged(CALL_futex_wait, arguments, is_endless(arguments));
  case FUTEX_WAKE:
  case FUTEX_WAKE_BITSET:
  case FUTEX_REQUEUE:
  case FUTEX_CMP_REQUEUE:
    return call_logged(CALL_futex_wake, arguments, false);
  default:
    hook_unsupported("a futex operation in which the kernel writes a word (FUTEX_WAKE_OP, FUTEX_*_PI)");
    return call_kernel(arguments);
  }
}

void futex_wait(enum call_id call, uint32_t *word, uint32_t expected) {
  call_logged(call, (long[6]){(long)word, FUTEX_WAIT, expected}, call == CALL_futex_wait);
}

void futex_wake_all(uint32_t *word) {
  call_logged(CALL_futex_wake, (long[6]){(long)word, FUTEX_WAKE, INT32_MAX}, false);
}

struct access futex_claim(const void *object, size_t size) {
  struct access access = access_begin();
  RACES(expect_atomic());
  access_piece(&access, &(struct partrace_range){object, (uint32_t)size, true}, 1);
  return access;
}

enum { FREE, HELD, AWAITED };

void futex_lock_acquire(struct futex_lock *lock) {
  uint32_t *word = &lock->word;
  if (AS_ONE_WRITE(word, __sync_bool_compare_and_swap(word, FREE, HELD)))
    return;
  while (AS_ONE_WRITE(word, __atomic_exchange_n(word, AWAITED, __ATOMIC_ACQUIRE)) != FREE)
    futex_wait(CALL_futex_wait, word, AWAITED);
}

void futex_lock_release(struct futex_lock *lock) {
  uint32_t *word = &lock->word;
  if (AS_ONE_WRITE(word, __atomic_exchange_n(word, FREE, __ATOMIC_RELEASE)) == AWAITED)
    futex_wake_all(word);
}
