// Brings what the workers of a reading find to the leader, as parcels.
#ifndef PARTRACE_PERFORMANCE_COURIER_H
#define PARTRACE_PERFORMANCE_COURIER_H

#include "viewer-export/model/model.h"

enum parcel_kind {
  PARCEL_PROFILE, // one thread's, packed
  PARCEL_TIMES,   // one thread's struct thread_times
  PARCEL_DELAYS,  // some of one thread's
  PARCEL_TRAFFIC, // the entries of a tally, like all below
  PARCEL_LOCKS,
  PARCEL_ADDRESSES,
  PARCEL_LINES,
};

struct parcel {
  enum parcel_kind kind;
  uint32_t thread;
  const void *contents; // without pointers
  size_t size;
};

// The first member of a sink's context, which its callbacks get too.
struct courier {
  void (*finish)(void *context);                            // in each worker, to send what remains
  void (*take)(void *context, const struct parcel *parcel); // in the leader
  GByteArray *outbox;                                       // private; null in the leader
};

// Reads the model with as many workers as there are.
void courier_read(struct courier *courier, struct model *model, struct model_sink sink, GError **error);
void courier_send(struct courier *courier, struct parcel parcel);

#endif
