// The race check of a replay; docs/races.md explains it. The rest of the runtime tells it what the program
// does, through `RACES(on_allocate(block, size))` and the like, which cost any other run one test.
#ifndef PARTRACE_RACES_RACES_H
#define PARTRACE_RACES_RACES_H

#include "runtime/order/thread.h"

extern RUNTIME_DATA bool races_are_checked;
#define RACES(call) (__builtin_expect(races_are_checked, false) ? (void)races_##call : (void)0)

// Starts the check if the session asks for it. A forked child closes it.
void races_open(const char *session_folder, uint32_t rank);
void races_close(void);

// Threads. The creator calls the first, and says beforehand if the thread is to be OpenMP's.
void races_on_create(const struct thread *lane);
void races_expect_worker(void);
void races_on_thread_start(struct thread *thread);
void races_on_thread_end(bool is_last);

// A step of a wrapped call has come to its turn, and no other thread follows it yet.
struct hook;
void races_on_begin(const struct hook *hook);
void races_on_end(const struct hook *hook, int64_t result);

// While muted, the calling thread's accesses and locks are not the program's.
void races_mute(bool is_muted);
void races_fence(void);
// The runtime's next check stands for an atomic update that acquires and releases.
void races_expect_atomic(void);
// It stands for no access of the program's.
void races_expect_stand_in(void);

// Memory. What is allocated or forgotten has no past. `caller` is the address that called free.
void races_on_allocate(const void *block, size_t size);
void races_on_free(const void *block, size_t size, uintptr_t caller);
void races_on_library_free(void *block);
void races_forget(const void *memory, size_t size);

// A comparison has read up to the first difference, or the end of a string.
void races_on_comparison(const char *first, const char *second, size_t limit, bool is_string);

// These three may be called in any mode, and blame the current call site.
// An access that the runtime or a library makes for the program. The runtime's checks count only where they
// write, since those of a scan take more than it reads.
void races_touch(uintptr_t address, size_t size, bool is_write);
// Inside a hook: until it is taken back, any access to the memory that conflicts with the borrower's is a
// race, whichever thread makes it. Both calls must give the same pieces and the same token.
void races_lend(uintptr_t address, size_t size, bool is_written, uint32_t token);
// The same for a one-sided call at its target. These do not race with each other. Returns the loan's epoch.
uint32_t races_lend_to_rank(uintptr_t address, size_t size, bool is_written, uint32_t token);
void races_take_back(uintptr_t address, size_t size, uint32_t token);

#endif
