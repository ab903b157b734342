// What recording cost, by source line.
#ifndef PARTRACE_ANALYSIS_COSTS_H
#define PARTRACE_ANALYSIS_COSTS_H

#include "viewer-export/trace/cursor.h"

struct line_cost {
  const struct trace_site *site; // one of the line's
  uint64_t events;
  uint64_t bytes;      // before compression
  uint64_t stall_time; // that its accesses waited for other threads
  uint64_t transfers;
  // Transfers of a cache line that another thread had last taken for a different address.
  uint64_t neighbour_transfers;
};

struct costs;

struct costs *costs_new(const struct trace *trace);
void costs_free(struct costs *costs);

// Each process's events must come in order of time.
void costs_add(struct costs *costs, const struct trace_event *event);

// Of struct line_cost: the `count` lines that stalled longest, then those others among the `count` that
// logged most.
GArray *costs_find_highest(const struct costs *costs, guint count);

static inline bool costs_suggest_false_sharing(const struct line_cost *cost) {
  enum { FEW_TRANSFERS = 20 };
  return cost->transfers > FEW_TRANSFERS && cost->neighbour_transfers > cost->transfers / 4 * 3;
}

#endif
