// Brings communicators from the parts to the assembly, as records whose keys lie below 2^64.
#ifndef PARTRACE_EXPORT_COMMUNICATORS_H
#define PARTRACE_EXPORT_COMMUNICATORS_H

#include "viewer-export/export/parts.h"

struct communicator {
  uint64_t id;
  uint32_t number;  // from 0, in order of id
  GArray *members;  // of uint32_t
  GHashTable *seat; // each member's place plus 1
};

struct communicators {
  GPtrArray *list; // of struct communicator *, by number
  GHashTable *by_id;
};

// Leaves out one with a member outside the job.
void communicators_encode(struct part *part, const struct model_communicator *communicator);
// Reads the leading records. Returns the one after them.
const struct sorter_record *communicators_decode(struct communicators *communicators, struct sorter *records);
// An empty one, at the list's end.
struct communicator *communicators_add(struct communicators *communicators, uint64_t id);
void communicators_add_member(struct communicator *communicator, uint32_t rank);
// Null if there is none.
struct communicator *communicators_find(const struct communicators *communicators, uint64_t id);
void communicators_free(struct communicators *communicators);

#endif
