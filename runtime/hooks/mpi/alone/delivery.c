#include "runtime/hooks/mpi/alone/delivery.h"

#include "runtime/hooks/mpi/alone/tape.h"
#include "runtime/hooks/mpi/library.h"

#include <stdlib.h>

static struct lock lock;
static struct handles by_request;
// Those that a call completes, oldest first.
static struct delivery *waiting;
static struct delivery **waiting_end = &waiting;

struct delivery *delivery_create(const void *base) {
  struct delivery *delivery = library_allocate(sizeof *delivery);
  delivery->base = base;
  delivery->target = DELIVERY_ANY_TARGET;
  return delivery;
}

void delivery_destroy(struct delivery *delivery) {
  if (delivery)
    free(delivery->layout.runs);
  free(delivery);
}

void delivery_store(const struct delivery *delivery, enum call_id call, int argument, uint64_t bytes) {
  for (size_t i = 0; delivery && bytes && i < delivery->layout.count; i++) {
    struct run run = delivery->layout.runs[i];
    uint64_t size = (uint64_t)run.size < bytes ? (uint64_t)run.size : bytes;
    uintptr_t base = (uintptr_t)delivery->base;
    tape_append(
        (struct record){RECORD_WRITE, argument, call, .base = base, .offset = run.offset, .size = size},
        (const void *)(base + run.offset));
    bytes -= size;
  }
}

void delivery_await_request(struct delivery *delivery, MPI_Request request) {
  lock_acquire(&lock);
  handles_add(&by_request, &delivery->entry, request);
  lock_release(&lock);
}

struct delivery *delivery_find(MPI_Request request) {
  if (tape_mode() != TAPE_WRITING)
    return NULL;
  lock_acquire(&lock);
  struct delivery *delivery = handles_find(&by_request, request);
  lock_release(&lock);
  return delivery;
}

void delivery_detach(struct delivery *delivery) {
  if (!delivery)
    return;
  lock_acquire(&lock);
  handles_remove(&by_request, &delivery->entry);
  lock_release(&lock);
}

void delivery_await_call(struct delivery *delivery, const void *handle) {
  delivery->entry.handle = handle;
  lock_acquire(&lock);
  *waiting_end = delivery;
  waiting_end = &delivery->next;
  lock_release(&lock);
}

void delivery_complete(const void *handle, int target, enum call_id call) {
  lock_acquire(&lock);
  for (waiting_end = &waiting; *waiting_end;) {
    struct delivery *delivery = *waiting_end;
    if (delivery->entry.handle != handle || (target != DELIVERY_ANY_TARGET && target != delivery->target)) {
      waiting_end = &delivery->next;
      continue;
    }
    *waiting_end = delivery->next;
    delivery_store(delivery, call, TAPE_NO_ARGUMENT, DELIVERY_ALL);
    delivery_destroy(delivery);
  }
  lock_release(&lock);
}
