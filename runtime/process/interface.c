// What the executable offers to the shims of instrumented libraries, and to its own objects.
#include "runtime/order/thread.h"
#include "runtime/process/modules.h"
#include "runtime/shim/note.h"

#include <string.h>

DEFINE_MODULE_NOTE("0");

// For objects that were compiled with -fPIC.
int64_t __partrace_tls_offset;

// Only their addresses matter here, so they get names that no header declares.
#define ENTRY_POINTS(X)                                                                                      \
  X(poll) X(miss) X(enter) X(leave) X(check_group) X(check_strip) X(processor_input) X(simd_access)
#define ANNOTATION REDIRECT
#define REDIRECT(name) extern char entry_##name[] __asm__("__partrace_" #name);
ENTRY_POINTS(REDIRECT)
#include "runtime/probes/annotations.def"
#include "runtime/redirected.def"
#undef REDIRECT

static const struct {
  const char *name;
  void *address;
} entry_points[] = {
#define REDIRECT(name) {#name, entry_##name},
    ENTRY_POINTS(REDIRECT)
#include "runtime/probes/annotations.def"
#include "runtime/redirected.def"
#undef REDIRECT
};

static void *find(const char *name) {
  for (size_t i = 0; i < sizeof entry_points / sizeof entry_points[0]; i++)
    if (strcmp(entry_points[i].name, name) == 0)
      return entry_points[i].address;
  return NULL;
}

static int64_t tls_offset(void) { return note_tls_offset(&__partrace_tls); }

__attribute__((visibility("default")))
const struct runtime_interface partrace_runtime_v1 = {find, tls_offset, modules_scan, modules_forget};

void modules_connect_executable(void) { __partrace_tls_offset = tls_offset(); }
