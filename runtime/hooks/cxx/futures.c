// set_value_at_thread_exit and its kin. When the thread ends, the library would change the future's state and
// its reference counts unchecked, so a checked callback takes the place of its own.
#include "runtime/hooks/cxx/library.h"
#include "runtime/hooks/threads/futex.h"

struct control_block {
  const struct {
    void *destructors[2];
    void (*dispose)(struct control_block *);
    void (*destroy)(struct control_block *);
  } *vtable;
  int uses;
  int weak_uses;
};

struct future_state {
  const void *vtable;
  void *result;
  uint32_t status;
};

#define STATUS_READY 1U
#define STATUS_AWAITED 0x80000000U

// std::__future_base::_State_baseV2::_Make_ready; it holds a weak_ptr.
struct exit_task {
  struct exit_task *next;
  void (*run)(struct exit_task *);
  struct future_state *state;
  struct control_block *control;
};

static void (*_Atomic library_callback)(struct exit_task *);

static bool release_last(int *count) {
  return AS_ONE_WRITE(count, __atomic_sub_fetch(count, 1, __ATOMIC_ACQ_REL)) == 0;
}

static void release_weakly(struct control_block *control) {
  if (release_last(&control->weak_uses))
    control->vtable->destroy(control);
}

static void make_ready(struct exit_task *task) {
  struct control_block *control = task->control;
  if (library_retain_if_shared(&control->uses, 0)) {
    uint32_t *status = &task->state->status;
    if (AS_ONE_WRITE(status, __atomic_exchange_n(status, STATUS_READY, __ATOMIC_RELEASE)) & STATUS_AWAITED)
      futex_wake_all(status);
    if (release_last(&control->uses)) {
      control->vtable->dispose(control);
      release_weakly(control);
    }
  }
  // The library's callback, which would free the task, now finds an empty pointer.
  release_weakly(control);
  task->state = NULL;
  task->control = NULL;
  library_callback(task);
}

LIBRARY_WRAPPER(void, add_exit_task, "_ZNSt13__future_base13_State_baseV211_Make_ready6_M_setEv",
                (struct exit_task * task)) {
  HIDDEN(add_exit_task)(task);
  library_callback = task->run;
  task->run = make_ready;
}
