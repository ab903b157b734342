// Takes accesses to the shadow. All of this leaves the vector registers alone.
#ifndef PARTRACE_RACES_ACCESSES_H
#define PARTRACE_RACES_ACCESSES_H

#include "runtime/races/checker.h"

// `count` accesses of `size` bytes, each `period` after the one before.
struct run {
  const struct partrace_site *site;
  uintptr_t address;
  size_t size;
  uint8_t flags; // of `enum race_flag`
  size_t count;
  size_t period;
};

void accesses_check(struct checker *self, const struct run *run);
// The same for one access, but granules without a past get none.
void accesses_check_used(struct checker *self, const struct run *run);
void accesses_end_loan(struct checker *self, uintptr_t address, size_t size);
// The memory has no past, and belongs to the thread.
void accesses_claim(struct checker *self, uintptr_t address, size_t size);

// Where lines are seldom covered, it pays to remember single accesses that repeat.
void accesses_choose_shortcut(struct checker *self);
// An atomic load. Until the thread follows another edge, it can read nothing new.
void accesses_note_load(struct checker *self, uintptr_t address, const struct partrace_site *site);
// The check of a READ or WRITE site, with its members. Always true.
bool accesses_check_site(struct checker *self, uintptr_t address, const struct partrace_site *site);
// An observer's on_quick_access.
bool accesses_check_quickly(uintptr_t address, const struct partrace_site *site);

#endif
