// pthread_once, and so std::call_once. Replay makes the real call too, once its turn has come: the C library
// then handles an initialiser that throws or is cancelled.
#include "runtime/hooks/hook.h"
#include "runtime/order/thread.h"
#include "runtime/process/modules.h"

#include <dlfcn.h>

enum { ONCE_WAS_DONE, ONCE_RUNS_HERE };

struct once_call {
  struct hook hook;
  pthread_once_t *control;
  void (*initialise)(void); // null if only its events are left to replay
  bool has_run;
};

static RUNTIME_TLS struct once_call *current_once;

// The initialiser is the program's own code, so it runs between two calls, inside the real pthread_once.
static void run_initialiser(void) {
  struct once_call *once = current_once;
  hook_end(&once->hook, once->control, ONCE_RUNS_HERE);
  hook_leave(&once->hook);
  if (once->initialise)
    once->initialise();
  once->has_run = true;
  if (hook_enter(&once->hook, CALL_pthread_once, once->control, 0)) {
    hook_end(&once->hook, once->control, ONCE_WAS_DONE);
    hook_leave(&once->hook);
  }
}

static bool is_done(const pthread_once_t *control) {
  enum { GLIBC_ONCE_DONE = 2 };
  return __atomic_load_n(control, __ATOMIC_ACQUIRE) & GLIBC_ONCE_DONE;
}

// The C++ library asks again for every string stream, and the unwinder for every exception. A library's
// static control stays done, so a thread logs only its first call.
static const pthread_once_t **memory_of(const pthread_once_t *control) {
  enum { REMEMBERED = 13 };
  static RUNTIME_TLS const pthread_once_t *controls[REMEMBERED];
  return &controls[(uintptr_t)control % REMEMBERED];
}

static void remember_if_static(pthread_once_t *control) {
  struct dl_find_object library;
  if (!modules_is_instrumented((uintptr_t)control) && _dl_find_object(control, &library) == 0)
    *memory_of(control) = control;
}

WRAPPER int pthread_once(pthread_once_t *control, void (*initialise)(void)) {
  if (*memory_of(control) == control && is_done(control))
    return 0;
  struct once_call once = {.control = control, .initialise = initialise};
  if (!hook_enter(&once.hook, CALL_pthread_once, control, 0))
    return REAL(pthread_once)(control, initialise);
  // An initialiser that ran first inside another wrapper never shows in the log, so even a call that found
  // the work done makes the real one.
  bool must_run_here = hook_replaying() && hook_await(&once.hook) == ONCE_RUNS_HERE;
  if (hook_replaying() && !must_run_here)
    REAL(pthread_once)(control, initialise);
  else if (!hook_replaying() && !is_done(control))
    hook_begin(&once.hook, NULL);
  hook_drop_guard(&once.hook);
  current_once = &once;
  int result = REAL(pthread_once)(control, run_initialiser);
  // The reverse: such a call came first only in the replay. Which thread ran a library's initialiser does not
  // show in the program. If it took steps, the replay diverges at the first.
  if (must_run_here && !once.has_run && !modules_is_instrumented((uintptr_t)initialise)) {
    once.initialise = NULL;
    run_initialiser();
  }
  current_once = NULL;
  if (!once.has_run) {
    if (hook_end(&once.hook, control, ONCE_WAS_DONE) != ONCE_WAS_DONE)
      hook_diverge(&once.hook, "to run the initialiser", "it has run already", NULL);
    hook_leave(&once.hook);
  }
  remember_if_static(control);
  return result;
}
