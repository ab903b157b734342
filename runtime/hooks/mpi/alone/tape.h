// A rank's payload file: all that MPI did to the rank, as records that need no MPI to be applied again.
//
// A recording with the `payload` option writes it, or a full replay; a replay of the rank alone reads it.
// Each thread reads its own records, in their order. The file is mapped, so it survives a crash or a kill.
//
// Addresses in records are those of the run that wrote them. Memory that a library has allocated lies
// elsewhere in another run, so records name memory by an argument of the call, or by a base with an alias.
#ifndef PARTRACE_HOOKS_MPI_ALONE_TAPE_H
#define PARTRACE_HOOKS_MPI_ALONE_TAPE_H

#include "runtime/log/calls.h"

#include <stdbool.h>
#include <stdint.h>

enum { TAPE_NO_ARGUMENT = 0xff, TAPE_BLOCK_SIZE = 256 };

// "The place" is `offset` bytes after the call's `argument`, or with TAPE_NO_ARGUMENT after `base`.
enum record_kind {
  RECORD_NONE,
  RECORD_WRITE,        // the data goes to the place
  RECORD_STAGED_READ,  // before the hook, the wrapper reads `offset` bytes at `argument` with checks
  RECORD_STAGED_WRITE, // after the hook, it writes the data there with checks
  RECORD_SENT,         // the data is the digest of `offset` bytes at `base`, or for null of the staged read
  RECORD_ALIAS,        // from now on, `base` stands for `argument`
  RECORD_ALLOCATE,     // from now on, `base` stands for `offset` bytes of MPI's own memory
  RECORD_RELEASE,      // that memory is gone
  RECORD_POINTER,      // `argument` points at a pointer, which becomes `base` plus `offset`
  RECORD_CHANGE,       // the data is a `struct change` for the place, which is in a window
  RECORD_AWAIT,        // goes on once the windows have had `offset` rounds of changes
  RECORD_ADVANCE,      // ends such a round
  RECORD_CALLBACK,     // MPI calls the function `base`; the data is a `struct callback_call`
  RECORD_REFERENT,     // the callback's `argument` points `offset` bytes before a copy of the data
  RECORD_INVOKE,       // the records of the callback's own MPI calls follow
  RECORD_CALLBACK_END, // if `argument` is valid, `base` now stands for the pointer that it put there
  RECORD_UNSUPPORTED,  // the call's results were not stored
  RECORD_RETURN,       // the call gives `offset`
};

// Followed by `size` bytes of data, padded to a multiple of 8.
struct record {
  uint8_t kind; // stored last
  uint8_t argument;
  uint16_t call; // CALL_COUNT if it belongs to a callback
  uint32_t thread;
  uint64_t base;
  int64_t offset;
  uint64_t size;
};

struct change {
  uint8_t bytes[TAPE_BLOCK_SIZE];
  uint8_t is_changed[TAPE_BLOCK_SIZE / 8]; // a bit for each
};

enum tape_mode { TAPE_UNUSED, TAPE_WRITING, TAPE_READING };

// For the calling thread, now. The first call opens the file.
enum tape_mode tape_mode(void);

// Sets `thread`.
void tape_append(struct record record, const void *data);

// The thread's record after `record`, or for null its next unread one. Null at the end.
const struct record *tape_after(const struct record *record);
const struct record *tape_read(void);

static inline const void *tape_data(const struct record *record) { return record + 1; }

#endif
