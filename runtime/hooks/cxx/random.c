// std::random_device, which may use an instruction and so call no wrapper.
#include "runtime/hooks/cxx/library.h"
#include "runtime/hooks/hook.h"

// The real call comes first, in replay too: it may throw, which no open hook would survive.
LIBRARY_WRAPPER(unsigned, draw_from_device, "_ZNSt13random_device9_M_getvalEv", (void *device)) {
  unsigned value = HIDDEN(draw_from_device)(device);
  struct hook hook;
  if (hook_enter(&hook, CALL_random_device, NULL, 0)) {
    value = (unsigned)hook_end(&hook, NULL, value);
    hook_leave(&hook);
  }
  return value;
}
