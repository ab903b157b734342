// dlopen. In replay, a library that has been rebuilt since comes from the trace.
#include "runtime/hooks/hook.h"
#include "runtime/os/system.h"
#include "runtime/replay/recording.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char *replayed_path(const char *path) {
  static _Thread_local __attribute__((tls_model("local-exec"))) char kept[512];
  const char *slash = path && hook_replaying() ? strrchr(path, '/') : NULL;
  if (!slash)
    return path;
  (void)snprintf(kept, sizeof kept, "%s/" SESSION_LIBRARY_FOLDER "%s", recording.session_folder, slash);
  return OS_CALL(access, kept, F_OK) == 0 ? kept : path;
}

// The loader searches the paths of whoever its return address belongs to.
WRAPPER void *dlopen(const char *path, int flags) {
  __attribute__((musttail)) return REAL(dlopen)(replayed_path(path), flags);
}
