// Turns one thread's items, in order of time, into events that nest as a recording's do.
#ifndef PARTRACE_IMPORT_NESTING_H
#define PARTRACE_IMPORT_NESTING_H

#include "viewer-export/import/staging.h"

enum { NESTING_MAX_DEPTH = 4096 };

struct nesting;

// The thread's process must have its composer.
struct nesting *nesting_start(struct staging *staging, struct import_thread *thread, uint64_t time);
void nesting_add(struct nesting *nesting, uint64_t time, const struct import_item *item);
// What is still open stays unfinished.
void nesting_finish(struct nesting *nesting);

#endif
