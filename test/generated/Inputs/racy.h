// What generated programs are made of: the state that their threads share, and the operations too long to
// generate. A program defines `program`; racy.c holds main.
#ifndef RACY_H
#define RACY_H

#include <errno.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

enum { ARENA = 1024, ELEMENTS = 512, TEXT = 200, SLOTS = 4, LOCKS = 10, ONCES = 16, MAX_THREADS = 8 };

// Private to one thread. The hash covers all that the thread has seen, and steers what it does next.
struct worker {
  uint64_t hash;
  unsigned calls_left; // in this round; bounds the run time
  unsigned index;      // among the threads that main starts
  unsigned generation; // 0 for the threads that main starts
  jmp_buf *escape;
};

typedef void routine(struct worker *self);

struct program {
  unsigned threads, rounds;
  routine *round[MAX_THREADS];
  routine *leaves[SLOTS];
  void (*meet)(struct worker *self, unsigned round);
};

struct small {
  uint32_t words[3];
};
struct medium {
  uint64_t words[7];
};
struct large {
  uint64_t words[41];
};

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef unsigned __int128 u128;

// Any of these may be read or written by any thread at any time.
struct shared {
  _Alignas(64) u8 arena[ARENA];
  u8 u8s[2][ELEMENTS];
  u32 u32s[2][ELEMENTS];
  u64 u64s[2][ELEMENTS];
  double doubles[2][ELEMENTS];
  struct small smalls[SLOTS];
  struct medium mediums[SLOTS];
  struct large larges[SLOTS];
  char texts[2][TEXT + 1]; // the last byte is never written
  routine *volatile leaves[SLOTS];
};

extern const struct program program;
extern struct shared shared;
extern pthread_mutex_t mutexes[LOCKS]; // recursive at odd indices
extern pthread_rwlock_t rwlocks[LOCKS];
extern pthread_spinlock_t spinlocks[LOCKS];
extern sem_t semaphores[LOCKS], tokens;
extern pthread_cond_t conditions[LOCKS];
extern int futexes[LOCKS];

static inline void see(struct worker *self, uint64_t value) {
  self->hash = (self->hash ^ value) * 0x9e3779b97f4a7c15U + 1;
  self->hash ^= self->hash >> 29;
}

// A number below `bound` that depends on every race so far.
static inline unsigned pick(struct worker *self, unsigned bound) {
  see(self, bound);
  return (self->hash >> 16) % bound;
}

// Hashes the status of a trying or timed call.
static inline bool succeeds(struct worker *self, int status) {
  see(self, status);
  return status == 0;
}

static inline bool may_call(struct worker *self) { return self->calls_left && self->calls_left--; }

void see_bytes(struct worker *self, const void *bytes, size_t size);

// A deadline a moment from now, valid until this thread's next call.
const struct timespec *soon(clockid_t clock);

// Calls `leaf` on the way down and up. With `escape`, the deepest call leaves by longjmp.
void recurse(struct worker *self, routine *leaf, unsigned depth, bool escape);
void recurse_and_escape(struct worker *self, routine *leaf, unsigned depth);
void sort_with_callback(struct worker *self);
void run_once(struct worker *self);
// Does what a C++ compiler makes of a function-local static, whose initialiser sometimes fails.
void initialize_static(struct worker *self);

// Always succeeds.
int futex_lock(struct worker *self, int *word);
void futex_unlock(int *word);

// Puts a new heap block in a mailbox, and frees the one that some thread had left there.
void trade_block(struct worker *self, size_t size, bool hash_address);

enum ending {
  JOIN,
  TRY_JOIN,
  TIMED_JOIN,
  EXIT_AND_JOIN,
  SPIN_AND_JOIN,
  POLL_AND_JOIN,
  DETACH,
  CANCEL,
  CANCEL_AT_ONCE
};

// Runs `child` in a new thread and `meanwhile` in this one. The caller must hold no lock.
void spawn(struct worker *self, routine *child, routine *meanwhile, enum ending ending);

// Ways for the threads that main starts to meet after a round.
void meet_at_barrier(struct worker *self, unsigned round);
void meet_at_condition(struct worker *self, unsigned round);
void meet_in_ring(struct worker *self, unsigned round);

#endif
