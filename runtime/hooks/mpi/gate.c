// The exported MPI functions, and the bodies that the call table alone defines.
#include "runtime/hooks/mpi/gate.h"

#include "runtime/hooks/mpi/alone/capture.h"
#include "runtime/hooks/mpi/alone/playback.h"
#include "runtime/hooks/mpi/alone/tape.h"
#include "runtime/hooks/mpi/audit/audit.h"
#include "runtime/hooks/mpi/call.h"

#define PARAMETERS                                                                                           \
  long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, long l, long m
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m

typedef long function(PARAMETERS);

enum treatment { HAS_BODY, IS_FORWARDED, IS_SHIELDED };

struct entry {
  function *function; // the body, or else the real function
  const char *signature;
  enum call_id call;
  enum treatment treatment;
};

static inline long invoke(function *callee, const long *v) {
  return callee(v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7], v[8], v[9], v[10], v[11], v[12]);
}

static inline long run_body(const struct entry *entry, const long *arguments) {
  struct hook hook;
  if (entry->treatment == IS_FORWARDED && library_begin(&hook, entry->call, 0))
    return library_end(&hook, (int)invoke(entry->function, arguments));
  if (entry->treatment != IS_SHIELDED || !library_enter(&hook, entry->call, 0))
    return invoke(entry->function, arguments);
  long result = invoke(entry->function, arguments);
  audit_return((int)result);
  capture_return(result);
  library_leave(&hook);
  return result;
}

static inline long run(const struct entry *entry, const struct gate_call *call) {
  if (thread_self && !thread_self->is_parked) {
    audit_open(call);
    return run_body(entry, call->arguments);
  }
  audit_overlook(call, false);
  long result = run_body(entry, call->arguments);
  if ((int)result == 0)
    audit_overlook(call, true);
  return result;
}

__attribute__((noinline)) static long run_captured(const struct entry *entry, struct gate_call *call) {
  struct capture capture;
  capture_open(&capture, call);
  bool is_nested = thread_self->is_parked;
  capture_current = &capture;
  long result = run(entry, call);
  if (is_nested)
    capture_return(result);
  capture_current = NULL;
  return result;
}

static inline long dispatch(const struct entry *entry, struct gate_call *call) {
  switch (tape_mode()) {
  case TAPE_WRITING:
    return run_captured(entry, call);
  case TAPE_READING:
    return playback_call(call);
  default:
    capture_current = NULL;
    return run(entry, call);
  }
}

__attribute__((noinline)) static long gate(PARAMETERS, const struct entry *entry) {
  struct gate_call call = {entry->call, entry->signature, entry->treatment != IS_SHIELDED, {ARGUMENTS}};
  const struct partrace_site *site = __partrace_tls.call_site;
  long result = dispatch(entry, &call);
  // Code that names no sites may call MPI next, with other buffers. The next site has the same line.
  if (site && site->kind == PARTRACE_SITE_CALL && site->buffers)
    __partrace_tls.call_site = site + 1;
  return result;
}

#define DEFINE(name, callee, signature, treatment)                                                           \
  WRAPPER long name(PARAMETERS) {                                                                            \
    static const struct entry entry = {callee, signature, CALL_##name, treatment};                           \
    return gate(ARGUMENTS, &entry);                                                                          \
  }

// The real function is weak because builds of Open MPI may leave out extensions and removed functions.
#define DEFINE_WITHOUT_BODY(name, signature, treatment)                                                      \
  __attribute__((weak, visibility("default"))) function P##name;                                             \
  DEFINE(name, P##name, signature, treatment)

#define CALL(name, support, role)
#define WRAPPED(name, support, role, signature)                                                              \
  function body_##name;                                                                                      \
  DEFINE(name, body_##name, signature, HAS_BODY)
#define FORWARDED(name, support, role, signature) DEFINE_WITHOUT_BODY(name, signature, IS_FORWARDED)
#define SHIELDED(name, signature) DEFINE_WITHOUT_BODY(name, signature, IS_SHIELDED)
#include "runtime/log/calls/mpi.def"
