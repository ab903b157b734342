// Programs hash and sort by pointer, so code, libraries and the main stack get the same addresses in each
// run.
#ifndef PARTRACE_PROCESS_ADDRESSES_H
#define PARTRACE_PROCESS_ADDRESSES_H

#include "runtime/log/events.h"

#include <stdbool.h>
#include <stdint.h>

// Starts the program again without address randomisation, if that is on and may be turned off. Returns
// whether it is off. Programs that this one starts are randomised as usual.
bool addresses_fix(char **arguments, char **environment);

// Chooses where the main thread's frames begin, leaving room for a larger environment in replay.
uintptr_t addresses_choose_stack_start(void);
// Replay: takes that from the recording, and the arguments and environment as well.
void addresses_set_stack_start(uintptr_t address);

// Takes the pieces of each argument and then each variable, as they are logged. The program gets these
// copies.
void addresses_keep_string(enum event_kind kind, struct bytes piece, bool continues);

#endif
