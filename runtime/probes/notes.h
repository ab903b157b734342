// Writes the files of log/refinement.h. Notes go to a shared mapping, so they outlast a kill. Any failure
// ends the replay with a message.
#ifndef PARTRACE_PROBES_NOTES_H
#define PARTRACE_PROBES_NOTES_H

#include "runtime/abi.h"
#include "runtime/log/refinement.h"

#include <stddef.h>

// One thread's. Zeroed at first, but for the thread.
struct notes {
  uint32_t thread;
  struct refinement_note *chunk;
  size_t size;
  size_t count;
};

void notes_add(struct notes *notes, enum refinement_note_kind kind, uint64_t value, uint64_t clock);
void notes_close(struct notes *notes);

// One thread at a time may call this.
void notes_define(const struct partrace_site *function, uint64_t number);
// Makes what is written visible to other hosts.
void notes_publish(void);

#endif
