// Buffers that MPI fills, from the call that names one until it is full and goes onto the tape.
#ifndef PARTRACE_HOOKS_MPI_ALONE_DELIVERY_H
#define PARTRACE_HOOKS_MPI_ALONE_DELIVERY_H

#include "runtime/hooks/mpi/alone/layout.h"
#include "runtime/hooks/mpi/handles.h"
#include "runtime/log/calls.h"

#include <stdbool.h>

#define DELIVERY_ALL UINT64_MAX
enum { DELIVERY_ANY_TARGET = INT32_MIN };

struct delivery {
  struct handle_entry entry;
  const char *base;
  struct layout layout;
  int target;            // of a one-sided access
  struct delivery *next; // under the same window or file
};

struct delivery *delivery_create(const void *base);
// All of these accept null.
void delivery_destroy(struct delivery *delivery);
// Stores the first `bytes` of it. `argument` holds the base, or is TAPE_NO_ARGUMENT.
void delivery_store(const struct delivery *delivery, enum call_id call, int argument, uint64_t bytes);

// Deliveries that a request completes. Find one before MPI can free its request and reuse the handle.
void delivery_await_request(struct delivery *delivery, MPI_Request request);
struct delivery *delivery_find(MPI_Request request);
// The program's request is gone; the delivery now belongs to the caller.
void delivery_detach(struct delivery *delivery);

// Deliveries that a later call on their window or file completes. The second stores and destroys them.
void delivery_await_call(struct delivery *delivery, const void *handle);
void delivery_complete(const void *handle, int target, enum call_id call);

#endif
