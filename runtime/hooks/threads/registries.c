// Keys and exit handlers. Their destructors run in the order of registration, for which threads may race. A
// stand-in for each of the C library's tables is treated as shared memory.
#include "runtime/hooks/real.h"
#include "runtime/hooks/threads/futex.h"
#include "runtime/process/modules.h"

#include <pthread.h>
#include <stdlib.h>

int __cxa_atexit(void (*handler)(void *), void *argument, void *module);
int __cxa_at_quick_exit(void (*handler)(void *), void *module);

static struct {
  _Alignas(PARTRACE_LINE_SIZE) char byte;
} keys, exit_handlers;

// `is_ordered` picks the callers whose calls do not depend on a race of their own. The C++ library registers
// the destructors of its statics in such a race, but makes its keys under pthread_once.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists
#define REGISTRATION(name, parameters, arguments, table, is_ordered)                                         \
  WRAPPER int name parameters {                                                                              \
    __auto_type real = REAL(name);                                                                           \
    return is_ordered((uintptr_t)__builtin_return_address(0)) ? AS_ONE_WRITE(&table, real arguments)         \
                                                              : real arguments;                              \
  }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
REGISTRATION(pthread_key_create, (pthread_key_t *key, void (*destroy)(void *)), (key, destroy), keys,
             modules_is_program)
REGISTRATION(pthread_key_delete, (pthread_key_t key), (key), keys, modules_is_program)
REGISTRATION(__cxa_atexit, (void (*handler)(void *), void *argument, void *module), (handler, argument, module),
             exit_handlers, modules_is_instrumented)
REGISTRATION(__cxa_at_quick_exit, (void (*handler)(void *), void *module), (handler, module), exit_handlers,
             modules_is_instrumented)
REGISTRATION(on_exit, (void (*handler)(int, void *), void *argument), (handler, argument), exit_handlers,
             modules_is_instrumented)
// clang-format on
