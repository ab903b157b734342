// Paces a wait for another thread: spin, then yield, then sleep for longer and longer.
#ifndef PARTRACE_OS_PATIENCE_H
#define PARTRACE_OS_PATIENCE_H

#include <stdbool.h>
#include <stdint.h>

struct patience {
  uint32_t rounds; // zeroed at first
};

// Learns whether there is a second core, without which spinning is useless.
void patience_init(void);
// The most threads that there have been at once. While they are few, a wait spins on before it yields.
void patience_note_threads(uint32_t count);

// Spins or yields once and returns 0, or returns for how long the caller should now sleep.
uint64_t patience_next(struct patience *patience);
// The same, and sleeps.
void patience_wait(struct patience *patience);
// True for the first microsecond or two.
bool patience_is_spinning(const struct patience *patience);

#endif
