// Changes to files replay in their recorded order: among threads by a recorded lock, and among the ranks of
// a host by tickets. One queue serves all names, one the console, and each other the contents of some files.
// Take the names' queue first, and at most one other. The call must have begun.
#ifndef PARTRACE_HOOKS_FILES_QUEUE_H
#define PARTRACE_HOOKS_FILES_QUEUE_H

#include "runtime/hooks/hook.h"

enum { QUEUE_OF_NAMES, QUEUE_OF_CONSOLE, FIRST_QUEUE_OF_CONTENTS };

unsigned queue_of_inode(uint64_t inode);
void queue_enter(struct hook *hook, unsigned queue);
void queue_leave(struct hook *hook, unsigned queue);

// For a caller that holds the console's lock, around a write of `size` bytes to the kernel's descriptor.
void queue_enter_console(struct hook *hook, int descriptor, size_t size);
void queue_leave_console(void);

#endif
