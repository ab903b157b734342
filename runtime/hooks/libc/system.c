// What a process learns about itself and its host. Replay answers from the log, so a recorded process id
// reaches the kernel through none of these calls.
#include "runtime/hooks/libc/input.h"
#include "runtime/hooks/libc/redirected.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

// clang-format off
INPUT(pid_t, getpid, (void), (), 0, )
INPUT(pid_t, getppid, (void), (), 0, )
INPUT(pid_t, gettid, (void), (), 0, )
INPUT(pid_t, getpgrp, (void), (), 0, )
INPUT(pid_t, getpgid, (pid_t process), (process), 0, )
INPUT(pid_t, getsid, (pid_t process), (process), 0, )
INPUT(uid_t, getuid, (void), (), 0, )
INPUT(uid_t, geteuid, (void), (), 0, )
INPUT(gid_t, getgid, (void), (), 0, )
INPUT(gid_t, getegid, (void), (), 0, )
INPUT_AS(getuid, int, getresuid, (uid_t *real, uid_t *effective, uid_t *saved), (real, effective, saved), 0,
         INPUT_FILLS(real, sizeof *real), INPUT_FILLS(effective, sizeof *real), INPUT_FILLS(saved, sizeof *real))
INPUT_AS(getgid, int, getresgid, (gid_t *real, gid_t *effective, gid_t *saved), (real, effective, saved), 0,
         INPUT_FILLS(real, sizeof *real), INPUT_FILLS(effective, sizeof *real), INPUT_FILLS(saved, sizeof *real))
INPUT(int, getgroups, (int count, gid_t *groups), (count, groups), count,
      INPUT_COUNTED(groups, count, sizeof *groups))
INPUT(int, getrlimit, (int resource, struct rlimit *limit), (resource, limit), resource,
      INPUT_FILLS(limit, sizeof *limit))
WRAPPER_ALIAS(getrlimit64, getrlimit)
INPUT_AS(getrlimit, int, getdtablesize, (void), (), 0, )
INPUT_AS(setpriority, int, nice, (int increment), (increment), 0, )
INPUT(int, getpriority, (int kind, id_t who), (kind, who), kind, )
INPUT(int, setpriority, (int kind, id_t who, int priority), (kind, who, priority), kind, )

INPUT(int, gethostname, (char *name, size_t size), (name, size), size, INPUT_STRING(name, size))
INPUT(int, getdomainname, (char *name, size_t size), (name, size), size, INPUT_STRING(name, size))
INPUT(long, gethostid, (void), (), 0, )
INPUT(int, uname, (struct utsname *names), (names), 0, INPUT_FILLS(names, sizeof *names))
INPUT(int, sysinfo, (struct sysinfo *state), (state), 0, INPUT_FILLS(state, sizeof *state))
INPUT(int, getloadavg, (double *loads, int count), (loads, count), count,
      INPUT_COUNTED(loads, count, sizeof *loads))
INPUT(int, get_nprocs, (void), (), 0, )
INPUT(int, get_nprocs_conf, (void), (), 0, )
INPUT(long, get_phys_pages, (void), (), 0, )
INPUT(long, get_avphys_pages, (void), (), 0, )

INPUT(int, sched_getcpu, (void), (), 0, )
INPUT(int, getcpu, (unsigned *cpu, unsigned *node), (cpu, node), 0,
      INPUT_FILLS(cpu, sizeof *cpu), INPUT_FILLS(node, sizeof *node))
INPUT(int, sched_getaffinity, (pid_t thread, size_t size, cpu_set_t *cpus), (thread, size, cpus), size,
      INPUT_FILLS(cpus, size))
INPUT(int, sched_setaffinity, (pid_t thread, size_t size, const cpu_set_t *cpus), (thread, size, cpus), size, )
INPUT(int, pthread_getaffinity_np, (pthread_t thread, size_t size, cpu_set_t *cpus), (thread, size, cpus), size,
      INPUT_FILLS(cpus, size))
INPUT(int, pthread_setaffinity_np, (pthread_t thread, size_t size, const cpu_set_t *cpus), (thread, size, cpus),
      size, )

// A replay may have other privileges, and real-time priorities would not help it.
INPUT(int, sched_getscheduler, (pid_t thread), (thread), 0, )
INPUT_AS(sched_getscheduler, int, sched_getparam, (pid_t thread, struct sched_param *priority), (thread, priority), 0,
         INPUT_FILLS(priority, sizeof *priority))
INPUT_AS(sched_getscheduler, int, pthread_getschedparam, (pthread_t thread, int *policy, struct sched_param *priority),
         (thread, policy, priority), 0, INPUT_UPDATES(policy, sizeof *policy), INPUT_UPDATES(priority, sizeof *priority))
INPUT(int, sched_setscheduler, (pid_t thread, int policy, const struct sched_param *priority),
      (thread, policy, priority), policy, )
INPUT_AS(sched_setscheduler, int, sched_setparam, (pid_t thread, const struct sched_param *priority),
         (thread, priority), 0, )
INPUT_AS(sched_setscheduler, int, pthread_setschedparam,
         (pthread_t thread, int policy, const struct sched_param *priority), (thread, policy, priority), policy, )
INPUT_AS(sched_setscheduler, int, pthread_setschedprio, (pthread_t thread, int priority), (thread, priority), 0, )
// clang-format on

// Replay sets only its own limits: another process's id means nothing there.
DEFINE_WRAPPER(int, prlimit, (pid_t process, int resource, const struct rlimit *wanted, struct rlimit *old)) {
  bool is_own = !process || process == wrapper_getpid();
  struct input input;
  if (!input_enter(&input, CALL_getrlimit, resource))
    return NEXT(prlimit)(process, resource, wanted, old);
  INPUT_FILLS(old, sizeof *old);
  bool is_made = is_own || !hook_replaying();
  return (int)input_leave(&input, is_made ? NEXT(prlimit)(is_own ? 0 : process, resource, wanted, old) : 0);
}
WRAPPER_ALIAS(prlimit64, prlimit)

DEFINE_WRAPPER(long, sysconf, (int name)) {
  struct input input;
  // Allocators ask for the page size, which is the same everywhere.
  if (name == _SC_PAGESIZE || !input_enter(&input, CALL_sysconf, name))
    return NEXT(sysconf)(name);
  return input_leave(&input, hook_replaying() ? 0 : NEXT(sysconf)(name));
}
WRAPPER_ALIAS(__sysconf, sysconf)

FORTIFIED(int, gethostname, (char *name, size_t size, size_t capacity), (name, size), size)
