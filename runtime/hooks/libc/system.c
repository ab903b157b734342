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
INPUT(int, getgroups, (int count, gid_t *groups), (count, groups), count,
      INPUT_COUNTED(groups, count, sizeof *groups))
INPUT(int, getrlimit, (int resource, struct rlimit *limit), (resource, limit), resource,
      INPUT_FILLS(limit, sizeof *limit))
WRAPPER_ALIAS(getrlimit64, getrlimit)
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
// clang-format on

DEFINE_WRAPPER(long, sysconf, (int name)) {
  struct input input;
  // Allocators ask for the page size, which is the same everywhere.
  if (name == _SC_PAGESIZE || !input_enter(&input, CALL_sysconf, name))
    return NEXT(sysconf)(name);
  return input_leave(&input, hook_replaying() ? 0 : NEXT(sysconf)(name));
}
WRAPPER_ALIAS(__sysconf, sysconf)

FORTIFIED(int, gethostname, (char *name, size_t size, size_t capacity), (name, size), size)
