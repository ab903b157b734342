// A rank and the processes that it forks, directly or not. Each has a log of its own. They share a page that
// numbers them and orders their output.
#ifndef PARTRACE_PROCESS_FORK_FAMILY_H
#define PARTRACE_PROCESS_FORK_FAMILY_H

#include "runtime/hooks/hook.h"

#include <sys/types.h>

void family_init(void);
bool family_is_child(void);

// Around a write to the console, inside a begun hook. Replay repeats the order of the family's writes, and
// what helpers printed between them.
void family_begin_output(struct hook *hook);
void family_end_output(void);

// Before a fork. Recording gets the child's number; the replay does not end until the child has.
uint32_t family_expect_child(void);
// First thing in that child.
void family_become_child(void);
// Replay: the child starts to end by itself; it has replayed all its events, or could not be started.
void family_begin_leaving(void);
void family_release_child(void);

// Replay knows its children by their recorded ids, and waits for no other process.
void family_adopt(pid_t recorded, pid_t real);
void family_reap(pid_t recorded);

#endif
