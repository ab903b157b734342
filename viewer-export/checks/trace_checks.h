// All the checks that need nothing but the trace.
#ifndef PARTRACE_CHECKS_TRACE_CHECKS_H
#define PARTRACE_CHECKS_TRACE_CHECKS_H

#include "viewer-export/checks/remote_loans.h"

#define TRACE_CHECKS_MPI_KINDS                                                                               \
  (FINDING_BIT(message_race) | FINDING_BIT(size_mismatch) | FINDING_BIT(type_mismatch) |                     \
   FINDING_BIT(unmatched_message) | FINDING_BIT(collective_mismatch) | FINDING_BIT(buffer_race) |            \
   FINDING_BIT(leak) | FINDING_BIT(invalid_argument) | FINDING_BIT(call_order) | FINDING_BIT(thread_level) | \
   FINDING_BIT(epoch))
#define TRACE_CHECKS_KINDS (TRACE_CHECKS_MPI_KINDS | FINDING_BIT(deadlock) | FINDING_BIT(lock_order))

// It may also find kinds that are not wanted. Sets `error` if the trace is damaged. Adds to `loans` what
// only a replay can check.
void trace_checks_run(const struct trace *trace, uint32_t kinds, struct findings *findings,
                      struct remote_loans *loans, GError **error);

#endif
