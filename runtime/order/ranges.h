// Checks of more than a line: groups, and the strips of loops. abi.h gives the compiler's side.
#ifndef PARTRACE_ORDER_RANGES_H
#define PARTRACE_ORDER_RANGES_H

#include "runtime/order/slow_paths.h"

#include <stddef.h>

// Returns holding every range, with the tick to go on from. For use after a check has failed.
uint64_t ranges_acquire(uint64_t tick, const struct partrace_site *site, const struct partrace_range *ranges,
                        size_t count);

uint64_t __partrace_check_group(uint64_t tick, const struct partrace_site *site,
                                const struct partrace_range *ranges, size_t count);

// POLL, and a MISS that is not recorded, while `tls.strip` is set. They may park, so they return holding the
// strip's areas again.
void ranges_poll_in_strip(struct slow_arguments *arguments);
uint64_t ranges_miss_in_strip(uint64_t tick, const struct partrace_site *site,
                              const struct partrace_range *range);

#endif
