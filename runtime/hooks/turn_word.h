// How a turn names the step that the next one must follow.
#ifndef PARTRACE_HOOKS_TURN_WORD_H
#define PARTRACE_HOOKS_TURN_WORD_H

#include "runtime/order/journal.h"

// A turn's word is the lane and position of the last step, and for keyed turns a lock bit.
enum { TURN_LOCKED = 1, TURN_LANE_SHIFT = 1, TURN_POSITION_SHIFT = 13 };
_Static_assert(LOG_MAX_LANES == 1 << (TURN_POSITION_SHIFT - TURN_LANE_SHIFT), "a turn holds every lane");

static inline uint64_t turn_word(const struct thread *self, uint64_t position) {
  return position << TURN_POSITION_SHIFT | (uint64_t)self->lane << TURN_LANE_SHIFT;
}

static inline void follow_word(struct thread *self, uint64_t word) {
  journal_follow(self, (word >> TURN_LANE_SHIFT) % LOG_MAX_LANES, word >> TURN_POSITION_SHIFT);
}

#endif
