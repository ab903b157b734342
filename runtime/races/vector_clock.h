// For each slot, the last epoch that happens before some point of the run. A zeroed clock is empty.
#ifndef PARTRACE_RACES_VECTOR_CLOCK_H
#define PARTRACE_RACES_VECTOR_CLOCK_H

#include <stdint.h>

struct vector_clock {
  uint32_t *epochs;
  uint32_t count;
  uint32_t capacity;
};

static inline uint32_t vector_clock_get(const struct vector_clock *clock, uint32_t slot) {
  return slot < clock->count ? clock->epochs[slot] : 0;
}

static inline void vector_clock_clear(struct vector_clock *clock) { clock->count = 0; }
void vector_clock_raise(struct vector_clock *clock, uint32_t slot, uint32_t epoch);
void vector_clock_join(struct vector_clock *clock, const struct vector_clock *other);
void vector_clock_free(struct vector_clock *clock);

#endif
