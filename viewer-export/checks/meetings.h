// Checks that the members of each communicator and window make the same collective calls.
#ifndef PARTRACE_CHECKS_MEETINGS_H
#define PARTRACE_CHECKS_MEETINGS_H

#include "viewer-export/checks/history.h"

// Also sets `is_broken`.
void meetings_check(const struct history *history);
// Whether the two make the same call with the same root.
bool meetings_agree(const struct attendance *first, const struct attendance *second);

#endif
