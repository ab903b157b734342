// A relay is a process that passes one helper's output on to the console, and copies it to the spool. It
// lives as long as anything can write to it, whatever becomes of the program. Its end raises no SIGCHLD in
// the program, and `wait` does not see it.
#ifndef PARTRACE_HOOKS_PROCESS_RELAY_H
#define PARTRACE_HOOKS_PROCESS_RELAY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { RELAY_MAX_CHANNELS = 4 };

struct channel {
  int source; // does not block
  int destination;
  uint32_t stream;
};

// The caller keeps its own copies of the descriptors. `will_exec` says that it is about to give up its
// memory.
bool relay_start(const struct channel *channels, size_t count, bool will_exec);

// Waits until every relay has passed on what it had been given, or with `is_bounded` for at most 2 s.
void relay_catch_up(bool is_bounded);

// Writes until all is done or a write fails, and returns how much was written.
size_t relay_write(int descriptor, const char *data, size_t size);

#endif
