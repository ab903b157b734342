#include "runtime/process/addresses.h"

#include "runtime/hooks/real.h"
#include "runtime/os/system.h"
#include "runtime/process/job.h"

#include <limits.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/personality.h>
#include <sys/stat.h>

// A personality flag without any effect, which tells the second start from the first.
#define RESTARTED WHOLE_SECONDS

enum { ENVIRONMENT_ROOM = 16 * 1024, LARGEST_STACK_GAP = 1024 * 1024 };

static uintptr_t stack_start;

// Running the executable again would leave the loader or valgrind that the user chose.
static bool may_restart(char **environment) {
  const char *preloaded = job_variable(environment, "LD_PRELOAD");
  return getauxval(AT_BASE) && !(preloaded && strstr(preloaded, "vgpreload"));
}

// The name that the program was started by, unless that is a script's.
static const char *executable_path(char *buffer) {
  struct stat named = {0};
  struct stat running = {0};
  const char *name = (const char *)getauxval(AT_EXECFN);
  if (OS_CALL(stat, name, &named) == 0 && OS_CALL(stat, "/proc/self/exe", &running) == 0 &&
      named.st_dev == running.st_dev && named.st_ino == running.st_ino)
    return name;
  OS_CALL(readlink, "/proc/self/exe", buffer, PATH_MAX - 1);
  return buffer;
}

bool addresses_fix(char **arguments, char **environment) {
  long flags = OS_CALL(personality, UINT32_MAX);
  if (flags < 0)
    return false;
  if (flags & RESTARTED)
    OS_CALL(personality, flags & ~(RESTARTED | ADDR_NO_RANDOMIZE));
  if (flags & ADDR_NO_RANDOMIZE)
    return true;
  if (!(flags & RESTARTED) && may_restart(environment) &&
      OS_CALL(personality, flags | RESTARTED | ADDR_NO_RANDOMIZE) >= 0) {
    char buffer[PATH_MAX] = "";
    OS_CALL(execve, executable_path(buffer), arguments, environment);
    OS_CALL(personality, flags);
  }
  return false;
}

uintptr_t addresses_choose_stack_start(void) {
  stack_start = ((uintptr_t)__builtin_frame_address(0) - ENVIRONMENT_ROOM) / OS_PAGE_SIZE * OS_PAGE_SIZE;
  return stack_start;
}

void addresses_set_stack_start(uintptr_t address) { stack_start = address; }

int __libc_start_main(void *main, int count, char **arguments, void *init, void *fini, void *loader_fini,
                      void *stack_end);

// Constructors and main run below this call.
WRAPPER int __libc_start_main(void *main, int count, char **arguments, void *init, void *fini,
                              void *loader_fini, void *stack_end) {
  uintptr_t gap = (uintptr_t)__builtin_frame_address(0) - stack_start;
  void *room = __builtin_alloca(gap < LARGEST_STACK_GAP ? gap : 0);
  __asm__ volatile("" : : "r"(room) : "memory");
  int status = REAL(__libc_start_main)(main, count, arguments, init, fini, loader_fini, stack_end);
  __asm__ volatile("" : : "r"(room) : "memory");
  return status;
}
