// What threads synchronise through: the clocks of locks, atomics, barriers and dependences, by address.
#ifndef PARTRACE_RACES_OBJECTS_H
#define PARTRACE_RACES_OBJECTS_H

#include "runtime/os/lock.h"
#include "runtime/races/vector_clock.h"

#include <stddef.h>

// Most kinds use only the first clock.
enum { RELEASED, GATHERED, FORKED, REDUCED, OBJECT_CLOCKS };

struct object {
  uintptr_t address;
  struct object_set *set;
  struct object *next_in_bucket;
  struct object *next_in_set;
  uint64_t detail; // a barrier's generation; who runs a once, or last released an atomic
  struct vector_clock clocks[OBJECT_CLOCKS];
};

// Objects with addresses of their own. The others go with the program's memory. A zeroed set is empty.
struct object_set {
  struct object *_Atomic first;
};

void objects_init(void);

// The caller has the object to itself until it unlocks it, and must lock no other. `set` may be null.
struct object *objects_lock(struct object_set *set, uintptr_t address);
// Null if there is none yet.
struct object *objects_lock_if_known(struct object_set *set, uintptr_t address);
void objects_unlock(const struct object *object);

// Joins one of the object's clocks into `clock`, or the other way round.
void objects_read(struct object_set *set, uintptr_t address, int which, struct vector_clock *clock);
struct checker;
void objects_publish(struct object_set *set, uintptr_t address, int which, const struct checker *checker);
// Reads RELEASED of all that begin in the range's part of its first granule. It leaves the vector registers
// alone.
void objects_read_range(uintptr_t address, size_t size, struct vector_clock *clock);

void objects_drop_granule(uintptr_t address);
void objects_drop_set(struct object_set *set);

#endif
