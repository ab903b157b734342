// clone. Its child may share anything with the program, so it can be neither recorded nor left out of a
// replay.
#include "runtime/hooks/libc/wrapper.h"

#include <sched.h>
#include <stdarg.h>

WRAPPER int clone(int (*function)(void *), void *stack, int flags, void *argument, ...) {
  va_list rest;
  va_start(rest, argument);
  pid_t *parents_tid = va_arg(rest, pid_t *);
  void *storage = va_arg(rest, void *);
  pid_t *childs_tid = va_arg(rest, pid_t *);
  va_end(rest);
  struct hook hook;
  if (hook_enter(&hook, CALL_clone, NULL, 0)) // warns
    hook_leave(&hook);
  return REAL(clone)(function, stack, flags, argument, parents_tid, storage, childs_tid);
}
