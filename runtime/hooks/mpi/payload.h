// The data that a call moves: its size, and a digest with which replay notices that it differs.
// Arguments that MPI would reject give an empty payload, and raise no error here.
#ifndef PARTRACE_HOOKS_MPI_PAYLOAD_H
#define PARTRACE_HOOKS_MPI_PAYLOAD_H

#include "runtime/hooks/mpi/library.h"

struct payload {
  void *buffer;
  int64_t count;
  MPI_Datatype type;
  uint64_t bytes;
  bool is_valid;
  bool is_predefined; // then the type outlives any request
  bool is_dense;      // `bytes` consecutive bytes at `buffer`
  uintptr_t home;     // where the program keeps the first byte, even if `buffer` is a copy
};

struct payload payload_of(const void *buffer, int64_t count, MPI_Datatype type);
// The same, `index` elements into the buffer.
struct payload payload_at(const void *buffer, int64_t index, int64_t count, MPI_Datatype type);

uint64_t payload_type_size(MPI_Datatype type);

// Reads a bounded sample, and no gap or padding that the datatype declares.
uint32_t payload_digest(const struct payload *payload);

// For data that the call sends. Stops a replay in which the digests differ. If uninitialised bytes may be the
// reason, it only warns.
void payload_compare(struct hook *hook, const struct payload *payload, uint32_t digest, uint64_t recorded);

// The same for a rank that runs alone, which knows only dense data that must repeat.
void payload_require(struct hook *hook, const void *data, uint64_t size, uint64_t recorded);

// Logs, or compares, what a reduction or a read has given.
void payload_log_result(struct hook *hook, const struct payload *payload);

// Logs all of the data, which replay writes back. Does nothing past the 2 GiB that MPI can pack.
void payload_log_data(struct hook *hook, const struct payload *payload);

#endif
