// One-sided communication: epochs, and what accesses do at their targets.
#ifndef PARTRACE_CHECKS_WINDOWS_H
#define PARTRACE_CHECKS_WINDOWS_H

#include "viewer-export/checks/order.h"
#include "viewer-export/checks/remote_loans.h"

// An access is compared with so many earlier ones at its target.
enum { WINDOWS_MAX_RIVALS = 256 };

// The bytes of an access. Of one with gaps, only the first is known.
struct span {
  const struct window_call *access;
  int64_t first;
  int64_t end;
  const struct mpi_call *seen_by; // an atomic fetch of the target's own that may have come after it; or null
};

// What is done to one rank's part of a window.
struct part_use {
  const struct scope *window;
  const struct rank_history *owner;
  const struct mpi_call *creation;
  GArray *spans;    // by time
  bool is_polled;   // the owner waits for a change with plain loads
  bool lacks_order; // what passive accesses tell each other is not known
};

// Also fills in how each access is protected, and which call completes it or ends a lock.
void epochs_check(const struct history *history);

// Checks sizes, signatures and bounds. Returns the parts that are accessed, as struct part_use *.
GPtrArray *accesses_check(const struct history *history);
// The call at whose begin the access counts as complete for those who learn of it; may be null.
const struct mpi_call *accesses_completion(const struct window_call *access);

// Makes calls follow those of other ranks that have told them something through a lock or a window's
// contents. From then on, a call completes requests that it has not waited for.
void window_order_link(struct history *history, GPtrArray *parts);

void conflicts_check(const struct history *history, const struct order *order, const struct part_use *part);

void remote_loans_add_part(struct remote_loans *loans, const struct history *history,
                           const struct order *order, const struct part_use *part);

static inline bool span_writes(const struct span *span) { return span->access->sent_bytes; }
static inline bool span_is_atomic(const struct span *span) { return *span->access->operation; }
static inline bool spans_overlap(const struct span *one, const struct span *other) {
  return one->first < other->end && other->first < one->end;
}

#endif
