// The two forms of `partrace stacks`.
#ifndef PARTRACE_DRIVER_STACKS_H
#define PARTRACE_DRIVER_STACKS_H

#include "viewer-export/analysis/whereabouts.h"

// Threads that do the same in the same place.
struct stacks_place {
  struct selection *threads; // of each rank
  GPtrArray *members;        // of const struct whereabouts *, by rank and thread
};

// Ranks whose threads are all in the same places.
struct stacks_group {
  struct selection *ranks;
  const struct trace_process *first;
  GPtrArray *places; // of struct stacks_place *, by their first thread
};

struct stacks {
  const struct trace *trace;
  GPtrArray *groups; // of struct stacks_group *, by their first rank
  uint64_t now;      // on the job's axis
  bool lists_everything;
};

// How long before now, or before its process ended, the thread's event was. False if that end is not known.
bool stacks_measure_age(const struct stacks *stacks, const struct whereabouts *member, uint64_t *age);

void stacks_print_text(const struct stacks *stacks);
void stacks_print_json(const struct stacks *stacks);

#endif
