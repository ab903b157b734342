// The wrappers that the call table alone defines.
//
// MPI functions take at most 13 arguments, all of them integers or pointers, and the caller removes them
// from the stack. So one signature serves all: it passes on what lies where further arguments would be.
#include "runtime/hooks/mpi/call.h"

#define PARAMETERS                                                                                           \
  long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, long l, long m
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m

typedef long function(PARAMETERS);

static long forward(PARAMETERS, function *real, enum call_id call) {
  struct hook hook;
  if (!library_begin(&hook, call, 0))
    return real(ARGUMENTS);
  return library_end(&hook, (int)real(ARGUMENTS));
}

__attribute__((noinline)) static long shield(PARAMETERS, function *real, enum call_id call) {
  struct hook hook;
  if (!library_enter(&hook, call, 0))
    return real(ARGUMENTS);
  long result = real(ARGUMENTS);
  library_leave(&hook);
  return result;
}

// The real function is weak because builds of Open MPI may leave out extensions and removed functions.
#define DEFINE(name, body)                                                                                   \
  __attribute__((weak, visibility("default"))) function P##name;                                             \
  WRAPPER long name(PARAMETERS) { return body(ARGUMENTS, P##name, CALL_##name); }

#define CALL(name, support, role)
#define FORWARDED(name, support, role) DEFINE(name, forward)
#define SHIELDED(name) DEFINE(name, shield)
#include "runtime/log/calls/mpi.def"
