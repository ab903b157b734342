// Cycles in the order in which one process's threads take locks. A cycle counts if different threads make its
// steps, and no two of them hold the same lock meanwhile.
#ifndef PARTRACE_CHECKS_LOCK_ORDER_H
#define PARTRACE_CHECKS_LOCK_ORDER_H

#include "viewer-export/checks/holds.h"

struct lock_order *lock_order_new(void);
// The thread has waited, or could have, for `taken` while it held `holds`.
void lock_order_add(struct lock_order *order, const struct seen_thread *thread, const GArray *holds,
                    const struct hold *taken);
// Reports, and frees.
void lock_order_finish(struct lock_order *order, struct findings *findings);

#endif
