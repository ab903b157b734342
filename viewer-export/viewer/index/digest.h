// Makes a coarser copy of a run of records. Neighbours that fit into a stretch of `scale` nanoseconds become
// digests, which keep each category's total time, or a counter's extremes. Longer records stay as they are.
#ifndef PARTRACE_VIEWER_DIGEST_H
#define PARTRACE_VIEWER_DIGEST_H

#include "viewer-export/viewer/index/catalog.h"
#include "viewer-export/viewer/index/record.h"

enum { DIGEST_MAX_STRETCHES = 128 };

// The records are in order of time. Returns a small scale, at least `least`, that leaves no more than
// DIGEST_MAX_STRETCHES.
uint64_t digest_choose_scale(const struct record *records, size_t count, uint64_t least);

// These work in place, and return the new count.
size_t digest_states(struct record *records, size_t count, uint64_t scale, const struct catalog *catalog);
size_t digest_values(struct record *records, size_t count, uint64_t scale);

#endif
