// The monitor is a thread of a recording process that samples resources and looks for requests of
// `partrace ctl`. It runs whatever the program does, and the program does not notice it: the C library does
// not know it, it takes no signal, and it has descriptors of its own. A replay has none.
#ifndef PARTRACE_PROBES_MONITOR_H
#define PARTRACE_PROBES_MONITOR_H

// At the start of a recording, also that of a forked child. If there can be no monitor, nothing is sampled.
void monitor_start(void);
// Has it take a last sample, and waits a bounded time until it is gone.
void monitor_stop(void);

// Makes any system call for the program, without the monitor if that must be. Returns what the kernel does.
long monitor_system_call(long number, const long arguments[6]);

#endif
