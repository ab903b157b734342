// A launcher reads each rank's output from a channel of its own, and merges what it finds in no fixed order.
// It keeps the order of the writes only if it has read one channel before the next is written.
#ifndef PARTRACE_HOOKS_FILES_LAUNCHER_H
#define PARTRACE_HOOKS_FILES_LAUNCHER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Shared by a host's ranks, zeroed at first, and used by one at a time.
struct launcher_backlog {
  uint64_t channel;    // the last that was written
  uint64_t read_count; // the launcher has read it once it has read this many bytes in all
  int pid;
  uint8_t restless_waits; // in a row, in which it read and yet never slept
  bool is_deaf;           // it has let a writer wait in vain, so nobody waits for it again
};

// Comes before a write of `size` bytes to the descriptor.
void launcher_prepare_write(struct launcher_backlog *backlog, int descriptor, size_t size);

#endif
