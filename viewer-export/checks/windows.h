// One-sided communication: epochs, and what accesses do at their targets.
#ifndef PARTRACE_CHECKS_WINDOWS_H
#define PARTRACE_CHECKS_WINDOWS_H

#include "viewer-export/checks/order.h"

// Also fills in how each access is protected, and which call completes it.
void epochs_check(const struct history *history);
// Sizes, signatures and bounds; and conflicts, unless `order` is null.
void accesses_check(const struct history *history, const struct order *order);

#endif
