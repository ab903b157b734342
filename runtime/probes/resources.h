// Logs the process's use of resources as counters. Only the monitor samples, and its own use is left out.
#ifndef PARTRACE_PROBES_RESOURCES_H
#define PARTRACE_PROBES_RESOURCES_H

#include <stdbool.h>

// At the start of each monitor.
void resources_open(void);
// Logs the counters that have changed, or all.
void resources_sample(bool logs_all);
// In a forked child.
void resources_forget(void);

// Whether the monitor is all that is left, since the program's last thread made the exit system call itself
// or was killed. `*status` is then the main thread's, as wait gives it.
bool resources_show_no_other_thread(int *status);

#endif
