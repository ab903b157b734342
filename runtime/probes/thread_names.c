// The names that a program gives its threads, through <partrace.h> or the C library.
#include "runtime/order/access.h"
#include "runtime/order/journal.h"
#include "runtime/order/lanes.h"
#include "runtime/probes/annotation.h"

#include <string.h>

// The kernel's limit, with the NUL.
enum { NAME_SIZE = 16 };

static void log_name(struct hook *hook, const struct thread *named, const char *name) {
  if (mode_get() != MODE_RECORD || !named)
    return;
  journal_open(hook->thread);
  writer_append_process(EVENT_thread_name,
                        &(struct event_thread_name){.thread = named->id, .name = labels_trim(name)});
  journal_close(hook->thread);
}

void __partrace_thread_name(const char *name) {
  struct hook hook;
  if (!annotation_enter(&hook))
    return;
  log_name(&hook, hook.thread, name);
  hook_leave(&hook);
}

// A replay names the thread too, for debuggers, as far as it may.
WRAPPER int pthread_setname_np(pthread_t handle, const char *name) {
  struct hook hook;
  if (!hook_enter(&hook, CALL_pthread_setname_np, NULL, 0))
    return REAL(pthread_setname_np)(handle, name);
  int error = hook_replaying() ? (int)hook_await(&hook) : REAL(pthread_setname_np)(handle, name);
  const struct thread *named = error ? NULL : lanes_find(handle);
  if (named && hook_replaying())
    REAL(pthread_setname_np)(handle, name);
  log_name(&hook, named, name);
  hook_end(&hook, NULL, error);
  hook_leave(&hook);
  return error;
}

WRAPPER int pthread_getname_np(pthread_t handle, char *name, size_t size) {
  struct hook hook;
  if (size < NAME_SIZE || !hook_enter(&hook, CALL_pthread_getname_np, NULL, 0))
    return REAL(pthread_getname_np)(handle, name, size);
  char found[NAME_SIZE] = "";
  int error = hook_replaying() ? 0 : REAL(pthread_getname_np)(handle, found, sizeof found);
  error = (int)hook_end_with_data(&hook, NULL, error, found, sizeof found);
  hook_leave(&hook);
  if (!error)
    access_copy_out(name, found, strlen(found) + 1);
  return error;
}
