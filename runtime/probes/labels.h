// The names of regions, marks and counters. A log defines each once, and events give its number.
#ifndef PARTRACE_PROBES_LABELS_H
#define PARTRACE_PROBES_LABELS_H

#include "runtime/log/events.h"

enum label_category { LABEL_USER, LABEL_ACTIVITY, LABEL_RESOURCE };

// What is kept of a name that the program gives, which may be null.
struct bytes labels_trim(const char *name);
// While recording, inside a journal bracket. Past the limit, all new names share one label.
uint64_t labels_number(enum label_category category, const char *name, const char *unit);
// In a forked child, whose log must define them again.
void labels_forget(void);

#endif
