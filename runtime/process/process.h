// Facts about this process that wrappers need.
#ifndef PARTRACE_PROCESS_PROCESS_H
#define PARTRACE_PROCESS_PROCESS_H

#include <stdbool.h>
#include <stdint.h>

// Absolute paths. The second exists only in replay, and takes what the program writes.
const char *process_trace_folder(void);
const char *process_output_folder(void);

// The process id that the program saw when it was recorded.
uint32_t process_recorded_pid(void);
// False in a child that still shares the process's memory.
bool process_is_original(void);
// In a forked child that is recorded or replayed in its own right.
void process_become_child(void);

#endif
