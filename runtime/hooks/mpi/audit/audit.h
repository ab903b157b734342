// Checks each MPI call against the rules that one process can check, and logs remarks: what it breaks, and
// the facts from which `partrace check` compares ranks. The call itself always goes ahead unchanged.
//
// Replay does not repeat this work, whose outcome may depend on addresses. It steps over the logged remarks.
#ifndef PARTRACE_HOOKS_MPI_AUDIT_AUDIT_H
#define PARTRACE_HOOKS_MPI_AUDIT_AUDIT_H

#include "runtime/hooks/hook.h"
#include "runtime/hooks/mpi/gate.h"

// In this order, for a call that has a hook. `call` must last until the end.
void audit_open(const struct gate_call *call);
void audit_enter(struct hook *hook);
void audit_return(int result);
void audit_leave(struct hook *hook);

// Before and after a call that has no hook, as in a callback: the handles that it may change become unknown.
void audit_overlook(const struct gate_call *call, bool has_returned);

// The open call has completed a request, which a persistent one survives.
void audit_complete(const void *request, bool is_freed);

// Open MPI has replaced a persistent request as it started.
void audit_restart(const void *request, const void *successor);

// What events call the datatype's signature; 0 for a handle whose creation was not seen.
uint64_t audit_signature(const void *type);

#endif
