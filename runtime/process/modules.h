// The executable and the libraries that are loaded.
#ifndef PARTRACE_PROCESS_MODULES_H
#define PARTRACE_PROCESS_MODULES_H

#include <stdbool.h>
#include <stdint.h>

#define CALLER ((uintptr_t)__builtin_return_address(0))

void modules_connect_executable(void);

// Takes in the modules that are new: connects and numbers the instrumented ones, and while recording, logs
// each and keeps a copy of the instrumented ones.
void modules_scan(void);
// In a forked child.
void modules_log_again(void);
void modules_forget(const void *address_inside);

// The runtime itself counts as instrumented.
bool modules_is_instrumented(uintptr_t address);
bool modules_is_executable(uintptr_t address);
// Also true for the C++ library, which allocates on the program's behalf.
bool modules_is_program(uintptr_t address);

#endif
