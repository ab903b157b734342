// The environment. A replay starts with the recorded one, but for the variables that its launcher sets anew
// for the MPI library. So the program's own questions are answered from the log.
#include "runtime/hooks/libc/input.h"
#include "runtime/os/mode.h"
#include "runtime/process/modules.h"
#include "runtime/process/options.h"

#include <stdlib.h>
#include <string.h>

enum { IS_UNSET = -1, IS_WITHHELD = -2 };

// A recorded value that the present environment does not have. It lasts for ever.
struct value {
  struct value *next;
  char text[];
};

static char *recall(struct hook *hook, size_t length, char *present) {
  static _Atomic(struct value *) values;
  struct value *value = calloc(1, sizeof *value + length + 1);
  if (!value)
    abort();
  hook_data(hook, value->text, length);
  char *same = present && strcmp(present, value->text) == 0 ? present : NULL;
  for (struct value *other = values; other && !same; other = other->next)
    same = strcmp(other->text, value->text) == 0 ? other->text : NULL;
  if (same) {
    free(value);
    return same;
  }
  while (!atomic_compare_exchange_weak(&values, &value->next, value)) {
  }
  return value->text;
}

static bool is_withheld(const char *name) {
  static struct lock lock;
  if (!*options.env_exclude)
    return false;
  lock_acquire(&lock);
  bool matches = options_list_matches(options.env_exclude, name);
  lock_release(&lock);
  return matches;
}

// Other libraries ask lazily, on whichever thread comes first, and libmpi must see the new launcher's values.
static char *look_up(const char *name, const void *caller) {
  struct hook hook;
  char *value = REAL(getenv)(name);
  if (!modules_is_instrumented((uintptr_t)caller) || !hook_enter(&hook, CALL_getenv, NULL, 0))
    return value;
  hook.argument = hook_hash(name, strlen(name));
  hook_begin(&hook, NULL);
  int32_t length = hook_replaying() || is_withheld(name) ? IS_WITHHELD
                   : value                               ? (int32_t)strlen(value)
                                                         : IS_UNSET;
  hook_data(&hook, &length, sizeof length);
  if (length == IS_UNSET)
    value = NULL;
  else if (length >= 0 && hook_replaying())
    value = recall(&hook, length, value);
  else if (length >= 0)
    hook_data(&hook, value, length);
  hook_end(&hook, NULL, 0);
  hook_leave(&hook);
  return value;
}

DEFINE_WRAPPER(char *, getenv, (const char *name)) { return look_up(name, __builtin_return_address(0)); }

// A program with raised privileges is not recorded.
DEFINE_WRAPPER(char *, secure_getenv, (const char *name)) {
  return mode_get() == MODE_OFF ? NEXT(secure_getenv)(name) : look_up(name, __builtin_return_address(0));
}
