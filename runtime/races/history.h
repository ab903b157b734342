// What one access does to a state: whom it races with, and what is worth remembering after it.
// All of this leaves the vector registers alone.
#ifndef PARTRACE_RACES_HISTORY_H
#define PARTRACE_RACES_HISTORY_H

#include "runtime/races/checker.h"

void history_init(void);

// Whether the thread has made such an access in this epoch, from any site.
bool history_repeats(const struct checker *self, const struct state *state, union access_word access);

// These are for a thread that is busy, and return the granule's next state.
uint32_t history_add(struct checker *self, uint32_t state, union access_word access, uintptr_t granule);
// Ends the loan with the thread's token.
uint32_t history_end_loan(struct checker *self, uint32_t state, uint8_t bytes);

// Whether tasks may find data through thread-local variables.
bool history_has_thread_locals(void);

#endif
