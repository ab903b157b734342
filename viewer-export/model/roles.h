// Families of the roles in runtime/log/roles.def, where those of MPI lie together.
#ifndef PARTRACE_MODEL_ROLES_H
#define PARTRACE_MODEL_ROLES_H

#include "runtime/log/calls.h"

#include <stdbool.h>

static inline bool role_is_mpi(enum call_role role) {
  return role >= ROLE_mpi_send && role <= ROLE_mpi_other;
}

// Sends, receives, probes, and waits for them.
static inline bool role_is_point_to_point(enum call_role role) {
  return role >= ROLE_mpi_send && role <= ROLE_mpi_wait;
}

#endif
