#include "runtime/races/vector_clock.h"

#include "runtime/races/store.h"

#include <string.h>

enum { FIRST_CAPACITY = 8 };

static void extend(struct vector_clock *clock, uint32_t count) {
  if (count <= clock->count)
    return;
  if (count > clock->capacity) {
    struct vector_clock old = *clock;
    for (clock->capacity = FIRST_CAPACITY; clock->capacity < count;)
      clock->capacity *= 2;
    clock->epochs = store_allocate(clock->capacity * sizeof *clock->epochs);
    if (old.count)
      memcpy(clock->epochs, old.epochs, old.count * sizeof *old.epochs);
    vector_clock_free(&old);
  } else {
    memset(clock->epochs + clock->count, 0, (count - clock->count) * sizeof *clock->epochs);
  }
  clock->count = count;
}

void vector_clock_raise(struct vector_clock *clock, uint32_t slot, uint32_t epoch) {
  extend(clock, slot + 1);
  if (clock->epochs[slot] < epoch)
    clock->epochs[slot] = epoch;
}

void vector_clock_join(struct vector_clock *clock, const struct vector_clock *other) {
  extend(clock, other->count);
  uint32_t *restrict own = clock->epochs;
  const uint32_t *restrict given = other->epochs;
  for (uint32_t slot = 0, count = other->count; slot < count; slot++)
    own[slot] = own[slot] > given[slot] ? own[slot] : given[slot];
}

void vector_clock_free(struct vector_clock *clock) {
  store_free(clock->epochs, clock->capacity * sizeof *clock->epochs);
  *clock = (struct vector_clock){0};
}
