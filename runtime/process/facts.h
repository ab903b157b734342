// What the log says about a process at its start.
#ifndef PARTRACE_PROCESS_FACTS_H
#define PARTRACE_PROCESS_FACTS_H

#include "runtime/process/job.h"

#include <stdbool.h>

void facts_log(const struct job *job, char **arguments, char **environment, bool has_fixed_addresses);

#endif
