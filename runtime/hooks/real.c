#include "runtime/hooks/real.h"

#include "runtime/os/system.h"

#include <dlfcn.h>
#include <errno.h>

// dlsym discards the thread's dlerror message, which the program may be about to print. The first lookup
// comes before there is any, and finds where the C library keeps it.
static void *look_up_quietly(const char *name) {
  static _Atomic intptr_t offset;
  char *thread = __builtin_thread_pointer();
  char *found = offset ? thread + offset : dlsym(RTLD_NEXT, "__libc_dlerror_result");
  if (!found)
    return dlsym(RTLD_NEXT, name);
  offset = found - thread;
  void **message = (void **)found;
  void *kept = *message;
  *message = NULL;
  void *address = dlsym(RTLD_NEXT, name);
  *message = kept;
  return address;
}

void *real_lookup(const char *name) {
  int saved_errno = errno;
  void *address = look_up_quietly(name);
  if (!address) {
    enum { STATUS_MISSING_SYMBOL = 127 }; // as from the dynamic linker
    os_message("no library defines %s", name);
    os_exit(STATUS_MISSING_SYMBOL);
  }
  errno = saved_errno;
  return address;
}
