// What depends on when messages are sent: wildcards with a rival message, and ready sends that may be early.
#ifndef PARTRACE_CHECKS_MESSAGE_RACES_H
#define PARTRACE_CHECKS_MESSAGE_RACES_H

#include "viewer-export/checks/order.h"

// Whether the history has any wildcard or ready send.
bool message_races_are_possible(const struct history *history);
void message_races_check(const struct history *history, const struct order *order);

#endif
