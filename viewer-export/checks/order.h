// Which steps of different ranks come one after the other in every run, by vector clocks.
// A rank counts as one sequence of steps, even if several threads make them.
#ifndef PARTRACE_CHECKS_ORDER_H
#define PARTRACE_CHECKS_ORDER_H

#include "viewer-export/checks/history.h"

enum { ORDER_MAX_BYTES = 1 << 30 };

// Null if the clocks would take more than ORDER_MAX_BYTES.
struct order *order_new(struct history *history);
void order_free(struct order *order);

// Whether that step of the first call's rank comes before the second call begins.
bool order_precedes(const struct order *order, const struct mpi_call *first, uint32_t step,
                    const struct mpi_call *second);
// Of that rank's calls, the last to begin before `call` does; may be null. On its own rank, `call` itself.
const struct mpi_call *order_last_before(const struct order *order, const struct mpi_call *call,
                                         const struct rank_history *rank);
// The same for the first to return after `call` has begun.
const struct mpi_call *order_first_after(const struct order *order, const struct mpi_call *call,
                                         const struct rank_history *rank);

#endif
