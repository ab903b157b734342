// Stages what joins threads, for formats that name both ends of a message, or leave a collective's members
// open.
#ifndef PARTRACE_IMPORT_RELATIONS_H
#define PARTRACE_IMPORT_RELATIONS_H

#include "viewer-export/import/staging.h"

struct import_arrow {
  struct import_point from;
  struct import_point to;
  int64_t posted; // when a message's receive began
  uint64_t communicator;
  int64_t tag;
  uint64_t bytes;
};

void relations_add_message(struct staging *staging, struct import_arrow arrow);
// `category` may be one of our exports', which then has its own meaning again.
void relations_add_link(struct staging *staging, struct import_arrow arrow, const char *name,
                        const char *category);
// A process's collectives must come in order. A null root may be filled in by another member.
void relations_add_collective(struct staging *staging, struct import_point point, uint64_t communicator,
                              const struct import_process *root, uint64_t sent_bytes,
                              uint64_t received_bytes);

#endif
