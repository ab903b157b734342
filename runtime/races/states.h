// A state says who has accessed the 8 bytes of a granule. States never change, so granules with the same past
// share one, and the shadow holds only its number. Those that no granule has are collected.
// All of this leaves the vector registers alone.
#ifndef PARTRACE_RACES_STATES_H
#define PARTRACE_RACES_STATES_H

#include "runtime/order/thread.h"

enum { MOST_RECORDS = 16, STATE_ALIGNMENT = 8 };
#define HASH_FACTOR 0x9e3779b97f4a7c15

// An access in one word.
union access_word {
  uint64_t word;
  struct {
    uint64_t site : 48;
    uint64_t bytes : 8; // a bit for each
    uint64_t flags : 8; // of `enum race_flag`
  };
};

struct record {
  union access_word access;
  union {
    struct {
      uint32_t epoch;
      uint16_t slot;
      uint16_t token; // of a loan or a plain section
    };
    uint64_t moment;
  };
};

// Number 0 is the state without a past.
struct state {
  uint32_t mark; // the last collection that found it in use
  uint16_t count;
  uint16_t owner; // one more than the lane that allocated the memory in a parallel region, or 0
  struct record records[];
};

// Where a thread takes new states from, by their number of records.
struct state_cursors {
  struct state_cursor {
    uint32_t next;
    uint32_t end;
  } by_count[MOST_RECORDS + 1];
};

extern RUNTIME_DATA char *states_base;
extern RUNTIME_DATA _Atomic bool states_need_collection;

void states_init(void);

static inline struct state *states_at(uint32_t number) {
  return (struct state *)(states_base + (size_t)number * STATE_ALIGNMENT);
}

// For a thread that is busy. The caller fills in the records.
uint32_t states_allocate(struct state_cursors *cursors, uint32_t count, uint16_t owner);
// For one that is not. Returns when the collection is over, whoever has made it.
void states_collect(void *unused);

#endif
