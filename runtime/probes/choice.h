// Which functions a recording times: the `functions` option, and after it each request of `partrace ctl`.
#ifndef PARTRACE_PROBES_CHOICE_H
#define PARTRACE_PROBES_CHOICE_H

#include "runtime/order/thread.h"

// Counts the changes of the choice.
extern RUNTIME_DATA _Atomic uint32_t choice_changes;

// At the start of a log: says what the choice is.
void choice_log(void);
// For a program with a model. Functions that have been called keep their timing.
void choice_default_to_none(void);
// Decides about a function that has no site number in its timing. Gives it one, or marks it as untimed.
// Returns the number, or 0. Needs a journal bracket.
uint64_t choice_introduce(const struct partrace_site *function);
// For the monitor: takes in the control file's new lines, and has every function introduced again.
void choice_follow_requests(void);

#endif
