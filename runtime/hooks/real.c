#include "runtime/hooks/real.h"

#include "runtime/os/system.h"

#include <dlfcn.h>
#include <errno.h>

void *real_lookup(const char *name) {
  int saved_errno = errno;
  void *address = dlsym(RTLD_NEXT, name);
  if (!address) {
    enum { STATUS_MISSING_SYMBOL = 127 }; // as from the dynamic linker
    os_message("no library defines %s", name);
    os_exit(STATUS_MISSING_SYMBOL);
  }
  errno = saved_errno;
  return address;
}
