// fork. The child starts a log of its own from a copy of its parent's memory, which replay makes again by
// really forking. The other threads' accesses come wholly before or after that copy, the same in both runs.
#ifndef PARTRACE_PROCESS_FORK_H
#define PARTRACE_PROCESS_FORK_H

// Comes before any other fork handler is registered.
void fork_init(void);

#endif
