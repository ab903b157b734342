// Locks that other processes can reach. Nothing orders those processes' steps, so each kind is warned of.
#include "runtime/hooks/threads/process_shared.h"

#include "runtime/heap/heap.h"
#include "runtime/hooks/hook.h"
#include "runtime/hooks/threads/lock_births.h"
#include "runtime/order/thread.h"
#include "runtime/process/modules.h"

#include <fcntl.h>
#include <semaphore.h>
#include <stdarg.h>

// Programs often ask for sharing where no other process could use it.
bool process_shared_is_private(const volatile void *object) {
  enum { NEAR_THE_STACK = 8 << 20 };
  uintptr_t address = (uintptr_t)object;
  return heap_owns((const void *)address) || modules_is_program(address) ||
         address - (uintptr_t)__builtin_frame_address(0) < NEAR_THE_STACK;
}

static void warn_if_reachable(const volatile void *object, bool is_shared, const char *name) {
  if (is_shared && thread_self && !thread_self->is_parked && !process_shared_is_private(object))
    hook_unsupported(name);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists
#define LIST(...) __VA_ARGS__
#define INITIALISER(kind, name, is_lock, parameters, arguments)                                              \
  WRAPPER int pthread_##kind##_init(pthread_##kind##_t *object,                                              \
                                    const pthread_##kind##attr_t *attributes LIST parameters) {              \
    int sharing = PTHREAD_PROCESS_PRIVATE;                                                                   \
    if (attributes)                                                                                          \
      pthread_##kind##attr_getpshared(attributes, &sharing);                                                 \
    warn_if_reachable(object, sharing == PTHREAD_PROCESS_SHARED, "a process-shared " name);                  \
    if (is_lock)                                                                                             \
      lock_births_note(object);                                                                              \
    return REAL(pthread_##kind##_init)(object, attributes LIST arguments);                                   \
  }
// NOLINTEND(bugprone-macro-parentheses)

INITIALISER(mutex, "mutex", true, (), ())
INITIALISER(cond, "condition variable", false, (), ())
INITIALISER(rwlock, "read-write lock", true, (), ())
INITIALISER(barrier, "barrier", false, (, unsigned count), (, count))

WRAPPER int pthread_spin_init(pthread_spinlock_t *object, int sharing) {
  warn_if_reachable(object, sharing == PTHREAD_PROCESS_SHARED, "a process-shared spin lock");
  lock_births_note(object);
  return REAL(pthread_spin_init)(object, sharing);
}

WRAPPER int sem_init(sem_t *object, int is_shared, unsigned value) {
  warn_if_reachable(object, is_shared, "a process-shared semaphore");
  return REAL(sem_init)(object, is_shared, value);
}

WRAPPER sem_t *sem_open(const char *name, int flags, ...) {
  va_list list;
  va_start(list, flags);
  mode_t mode = flags & O_CREAT ? va_arg(list, mode_t) : 0;
  unsigned value = flags & O_CREAT ? va_arg(list, unsigned) : 0;
  va_end(list);
  warn_if_reachable(NULL, true, "a named semaphore (sem_open)");
  return REAL(sem_open)(name, flags, mode, value);
}
