// syscall(), through which programs reach futexes and whatever their C library once had no function for.
// A number that has a function now goes to that function's wrapper.
#include "runtime/hooks/libc/input.h"
#include "runtime/hooks/threads/futex.h"
#include "runtime/order/thread.h"
#include "runtime/os/system.h"
#include "runtime/probes/monitor.h"
#include "runtime/process/modules.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

enum { ARGUMENT_COUNT = 6, MAX_ERROR = 4095, MAX_NUMBER = 512 };

static long as_library_result(long result) {
  if (result >= 0 || result < -MAX_ERROR)
    return result;
  errno = (int)-result;
  return -1;
}

static long call_kernel(long number, const long *a) {
  return as_library_result(monitor_system_call(number, a));
}

// For the calls that programs make most often, which they may also use to define a function of the same name.
static long call_as_input(long number, long *a) {
  struct input input;
  if (!input_enter(&input, CALL_syscall, (uint64_t)number))
    return call_kernel(number, a);
  if (number == SYS_getrandom) {
    a[0] = (long)input_buffer(&input, (void *)a[0], a[1], EXTENT_COUNTED, 1);
  } else if (number == SYS_sched_getaffinity) {
    a[2] = (long)input_buffer(&input, (void *)a[2], (unsigned)a[1], EXTENT_COUNTED, 1);
  } else if (number == SYS_getcpu) {
    for (size_t i = 0; i < 2; i++)
      a[i] = (long)input_buffer(&input, (void *)a[i], sizeof(unsigned), EXTENT_WHOLE, 1);
  }
  return input_leave(&input, hook_replaying() ? 0 : call_kernel(number, a));
}

// A program's own definition replaces a wrapper, and may well be the caller.
static bool is_wrapper(uintptr_t function) {
  extern RUNTIME_DATA const char __start_partrace_text[], __stop_partrace_text[];
  return function >= (uintptr_t)__start_partrace_text && function < (uintptr_t)__stop_partrace_text;
}

static void warn_of(long number) {
  static char names[MAX_NUMBER][sizeof "syscall(511)"];
  static _Atomic bool was_named[MAX_NUMBER];
  if (number < 0 || number >= MAX_NUMBER || atomic_exchange(&was_named[number], true))
    return;
  (void)snprintf(names[number], sizeof *names, "syscall(%ld)", number);
  hook_unsupported(names[number]);
}

// The functions that take and return just what their system calls do.
#define P(index) ((void *)a[index])
#define I(index) ((int)a[index])
// clang-format off
#define FUNCTIONS(X) \
  X(getpid, ) X(getppid, ) X(getpgrp, ) X(getuid, ) X(geteuid, ) X(getgid, ) X(getegid, ) \
  X(sched_setaffinity, I(0), a[1], P(2)) \
  X(uname, P(0)) X(sysinfo, P(0)) X(getrusage, I(0), P(1)) \
  X(clock_gettime, I(0), P(1)) X(clock_getres, I(0), P(1)) X(gettimeofday, P(0), P(1)) X(time, P(0)) \
  X(nanosleep, P(0), P(1)) X(kill, I(0), I(1)) X(tgkill, I(0), I(1), I(2)) \
  X(open, P(0), I(1), I(2)) X(openat, I(0), P(1), I(2), I(3)) X(close, I(0)) X(lseek, I(0), a[1], I(2)) \
  X(read, I(0), P(1), a[2]) X(write, I(0), P(1), a[2]) X(readv, I(0), P(1), I(2)) X(writev, I(0), P(1), I(2)) \
  X(pread64, I(0), P(1), a[2], a[3]) X(pwrite64, I(0), P(1), a[2], a[3]) X(poll, P(0), a[1], I(2)) \
  X(stat, P(0), P(1)) X(fstat, I(0), P(1)) X(statx, I(0), P(1), I(2), I(3), P(4)) X(pipe2, P(0), I(1)) \
  X(memfd_create, P(0), I(1)) X(renameat2, I(0), P(1), I(2), P(3), I(4)) \
  X(copy_file_range, I(0), P(1), I(2), P(3), a[4], I(5)) \
  X(mmap, P(0), a[1], I(2), I(3), I(4), a[5]) X(munmap, P(0), a[1])
// clang-format on

static long call_function(long number, long *a, uintptr_t caller) {
  switch (number) {
#define CASE(name, ...)                                                                                      \
  case SYS_##name:                                                                                           \
    if (is_wrapper((uintptr_t)(name)))                                                                       \
      return (long)name(__VA_ARGS__);                                                                        \
    break;
    FUNCTIONS(CASE)
  case SYS_gettid:
  case SYS_getrandom:
  case SYS_getcpu:
  case SYS_sched_getaffinity:
    return call_as_input(number, a);

  case SYS_exit_group:
    _exit(I(0));
  case SYS_sched_yield:
  case SYS_membarrier:
  case SYS_madvise:
  case SYS_mprotect:
  case SYS_mbind:
  case SYS_set_mempolicy:
    return call_kernel(number, a);
  default:
    break;
  }
  if (modules_is_instrumented(caller))
    warn_of(number);
  return call_kernel(number, a);
}

// Whether a library that is not instrumented waits on a futex depends on races that nothing records, so only
// the program's and the C++ library's waits are logged. No system call made here is a cancellation point.
WRAPPER long syscall(long number, ...) {
  long arguments[ARGUMENT_COUNT];
  va_list list;
  va_start(list, number);
  for (size_t i = 0; i < ARGUMENT_COUNT; i++)
    arguments[i] = va_arg(list, long);
  va_end(list);
  uintptr_t caller = (uintptr_t)__builtin_return_address(0);
  if (number == SYS_futex && modules_is_program(caller))
    return as_library_result(futex_call(arguments));
  if (number == SYS_futex || !thread_self || thread_self->is_parked)
    return call_kernel(number, arguments);
  int state = 0;
  REAL(pthread_setcancelstate)(PTHREAD_CANCEL_DISABLE, &state);
  long result = call_function(number, arguments, caller);
  REAL(pthread_setcancelstate)(state, NULL);
  return result;
}

// Parked, the thread need not be asked for its memory while it waits for a core.
WRAPPER int sched_yield(void) {
  struct hook hook;
  bool is_hooked = modules_is_instrumented((uintptr_t)__builtin_return_address(0)) &&
                   hook_enter(&hook, CALL_sched_yield, NULL, 0);
  OS_CALL(sched_yield);
  if (is_hooked)
    hook_leave(&hook);
  return 0;
}
