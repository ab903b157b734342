// What helpers print on the program's standard output and error. Before each write of its own, after waiting
// for a child and at its end, the program moves that from the spool to its log, and replay prints it there.
#ifndef PARTRACE_HOOKS_PROCESS_HELPER_OUTPUT_H
#define PARTRACE_HOOKS_PROCESS_HELPER_OUTPUT_H

#include "runtime/hooks/hook.h"

// Held for each write to the console.
extern __attribute__((visibility("hidden"))) struct recorded_lock console_lock;

// In the begun call that starts a helper. Every later write to the console looks for its output.
void helper_output_expect(struct hook *hook);

// Within a turn at the console. No helper's output reaches the console between the two.
void helper_output_begin_turn(struct hook *hook);
void helper_output_end_turn(void);

// Outside hooks: after a child has been waited for, and before the process exits or execs.
void helper_output_collect(void);
void helper_output_conclude(void);

// The log is about to close. Warns if output has not been collected, as after a crash.
void helper_output_note_rest(void);

#endif
