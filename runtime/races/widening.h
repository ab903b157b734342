// In a long epoch a plain access counts for its whole line, which the thread's map then lets pass. A conflict
// with such a widened access proves nothing, and only puts the line in doubt. From then on that line is
// checked to the byte, and another replay makes up for what came before. All of this leaves the vector
// registers alone.
#ifndef PARTRACE_RACES_WIDENING_H
#define PARTRACE_RACES_WIDENING_H

#include "runtime/races/doubts.h"

// An epoch is long once it has checked so many lines. Short ones would gain nothing, and doubt much.
enum { EXACT_LINES = 256 };

// The site of every widened access.
extern RUNTIME_DATA const struct partrace_site widening_site;

static inline bool widening_made(const struct record *record) {
  return record->access.site == (uintptr_t)&widening_site;
}

// For an access within one line. True if it is sure to be checked exactly.
static inline bool widening_spares(struct checker *self, uintptr_t address) {
  return (!report->wants_doubts && self->checked_lines++ < EXACT_LINES) || doubts_include(address);
}

// For accesses with these flags somewhere in the range. Returns false if they must be checked exactly.
bool widening_absorbs(struct checker *self, uintptr_t address, size_t size, uint8_t flags);

// Before the range loses its past. A thread that has widened a neighbour would not see the new use.
void widening_note_reuse(struct checker *self, uintptr_t address, size_t size);

#endif
