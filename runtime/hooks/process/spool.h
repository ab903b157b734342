// What helpers have printed and no log holds yet. A rank, its forked children and their relays share it
// while recording. Its locks are the kernel's, so a process that is killed blocks no other.
#ifndef PARTRACE_HOOKS_PROCESS_SPOOL_H
#define PARTRACE_HOOKS_PROCESS_SPOOL_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum { SPOOL_SLOTS = 250, SPOOL_PIECE_SIZE = 64 << 10 };

// Why some output is not kept.
enum loss { LOSS_NONE, LOSS_DEVICE, LOSS_OUTLIVED, LOSS_LIMIT };

enum slot_state { SLOT_FREE, SLOT_STARTING, SLOT_RUNNING };

// One relay's.
struct spool_slot {
  _Atomic uint32_t state;
  _Atomic uint32_t asked;    // requests to catch up
  _Atomic uint32_t answered; // a futex
  _Atomic bool is_abandoned; // nobody will collect its output
};

struct spool {
  _Atomic uint64_t size; // of the pieces
  _Atomic uint32_t loss; // the first
  _Atomic bool is_loss_logged;
  _Atomic bool is_lock_wanted;
  _Atomic bool has_rank_ended;
  struct spool_slot slots[SPOOL_SLOTS];
};

// Followed by its bytes.
struct piece {
  uint32_t stream; // STDOUT_FILENO or STDERR_FILENO
  uint32_t size;
};

// Null until spool_open has worked.
extern __attribute__((visibility("hidden"))) struct spool *_Atomic spool;

// Before the first helper or fork.
void spool_open(void);
int spool_descriptor(void);
void spool_lose(enum loss loss);

// The lock is held from a write to the console until the spool reflects it. It excludes only other processes.
void spool_lock_for_relay(void);
// Gives up after a while, since the holder may be stopped.
bool spool_lock_for_program(void);
void spool_unlock(void);

// Under the lock. Reading advances `offset`, which starts at 0, and returns false at the end.
void spool_append(struct piece piece, const char *data);
bool spool_read(uint64_t *offset, struct piece *piece, char data[SPOOL_PIECE_SIZE]);
void spool_clear(void);

// The calling process holds the slot until it ends.
void spool_hold_slot(size_t index);
// 0 if there is none.
pid_t spool_slot_holder(size_t index);

#endif
