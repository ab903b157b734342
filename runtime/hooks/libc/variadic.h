// The body of a variadic function that hands its arguments on.
#ifndef PARTRACE_HOOKS_LIBC_VARIADIC_H
#define PARTRACE_HOOKS_LIBC_VARIADIC_H

#include <stdarg.h>

// `call` finds what follows the parameter `last` in the va_list `arguments`.
#define WITH_ARGUMENTS(last, call)                                                                           \
  va_list arguments;                                                                                         \
  va_start(arguments, last);                                                                                 \
  call;                                                                                                      \
  va_end(arguments)

#define RETURN_WITH_ARGUMENTS(last, call)                                                                    \
  WITH_ARGUMENTS(last, __auto_type result = (call));                                                         \
  return result

#endif
