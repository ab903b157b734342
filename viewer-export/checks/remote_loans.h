// When each one-sided call may use its target's memory, so that a replay can compare the target's own
// accesses.
#ifndef PARTRACE_CHECKS_REMOTE_LOANS_H
#define PARTRACE_CHECKS_REMOTE_LOANS_H

#include "runtime/log/remote_plan.h"
#include "viewer-export/checks/calls.h"

struct remote_loans {
  GArray *accesses;  // of struct place, by the number that a step gives
  GHashTable *plans; // private
};

struct remote_loans *remote_loans_new(void);
void remote_loans_free(struct remote_loans *loans);

// Null if the rank lends nothing. The caller frees it.
struct remote_plan *remote_loans_plan(const struct remote_loans *loans, uint32_t rank, size_t *size);

#endif
