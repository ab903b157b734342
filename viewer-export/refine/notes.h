// Reads the notes that a replayed rank has made; runtime/log/refinement.h describes them.
#ifndef PARTRACE_REFINE_NOTES_H
#define PARTRACE_REFINE_NOTES_H

#include "runtime/log/refinement.h"

#include <glib.h>

// A place in one thread's notes; a copy reads on by itself.
struct note_reader {
  const GPtrArray *chunks; // null if there are none
  guint chunk;
  size_t index;
};

// The chunks of each thread, by its number, as pointers into `file`.
GHashTable *notes_index(GBytes *file);
struct note_reader notes_of_thread(GHashTable *index, uint32_t thread);
// Null at the end.
const struct refinement_note *notes_peek(struct note_reader *reader);
const struct refinement_note *notes_take(struct note_reader *reader);

#endif
