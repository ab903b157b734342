// Stores on the tape what an MPI call gives the program. Most of that follows from the call's signature.
// The bodies tell the rest with the last group of functions, which do nothing unless the tape is written.
#ifndef PARTRACE_HOOKS_MPI_ALONE_CAPTURE_H
#define PARTRACE_HOOKS_MPI_ALONE_CAPTURE_H

#include "runtime/hooks/mpi/gate.h"
#include "runtime/order/thread.h"

#include <stddef.h>

struct delivery;

struct capture {
  struct gate_call call;
  int64_t lengths[GATE_ARGUMENTS]; // what T, P and Q found before the call
  struct delivery *delivery;
  uint64_t received_bytes;
  bool is_complete;
  bool is_unsupported;
};

// The call that the thread is in; null unless it is captured.
extern RUNTIME_DATA RUNTIME_TLS struct capture *capture_current;

// Before the hook. Changes `call` into what the body is to get.
void capture_open(struct capture *capture, struct gate_call *call);
// Inside the hook: after `begin`, and before `end`, so that the tape is never behind the log.
void capture_begin(void);
void capture_return(long result);

// The size of what an argument with this letter points at; 0 if that is not one value or text.
size_t capture_size_of(char letter, const void *pointer);

// The call's buffer gets no more than this.
void capture_received(uint64_t bytes);
// The buffer is full, although it would usually wait for a later call.
void capture_complete(void);
// The wrapper has read its buffer with checks before the hook, or will write it so afterwards.
void capture_staged_read(const void *buffer, size_t size);
void capture_staged_write(const void *buffer, const void *data, size_t size);
// The call sends data that must repeat. A null `data` stands for what it has staged.
void capture_sent(const void *data, uint64_t size, uint64_t digest);
// The call's buffer, to which the caller adds a layout; null if the call is not captured.
struct delivery *capture_delivery(const void *buffer);
// An earlier call's buffer, or null, has got these bytes.
void capture_deliver(const struct delivery *delivery, uint64_t bytes);

#endif
