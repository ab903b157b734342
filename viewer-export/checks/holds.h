// The locks that a thread holds.
#ifndef PARTRACE_CHECKS_HOLDS_H
#define PARTRACE_CHECKS_HOLDS_H

#include "viewer-export/checks/calls.h"

struct hold {
  uint64_t lock;
  struct place place;
  bool is_shared;
  uint64_t identity; // differs between locks that have the same address in turn
};

// These take arrays of struct hold. Null if the lock is not among them.
static inline const struct hold *holds_find(const GArray *holds, uint64_t lock) {
  for (guint i = holds->len; i-- > 0;)
    if (g_array_index(holds, struct hold, i).lock == lock)
      return &g_array_index(holds, struct hold, i);
  return NULL;
}

// Whether two threads cannot hold these at the same time.
static inline bool holds_exclude(const GArray *first, const GArray *second) {
  for (guint i = 0; i < first->len; i++) {
    const struct hold *own = &g_array_index(first, struct hold, i);
    const struct hold *other = holds_find(second, own->lock);
    if (other && !(own->is_shared && other->is_shared))
      return true;
  }
  return false;
}

#endif
