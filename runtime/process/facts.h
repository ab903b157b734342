// What the log says about a process at its start.
#ifndef PARTRACE_PROCESS_FACTS_H
#define PARTRACE_PROCESS_FACTS_H

#include "runtime/process/job.h"

#include <stdbool.h>

void facts_log(const struct job *job, char **arguments, char **environment, bool are_addresses_fixed);
// The same for a forked child, without the environment, which its parent's log has.
void facts_log_child(void);

// The job that was logged; zeroed before that.
const struct job *facts_job(void);

#endif
