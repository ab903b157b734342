// The bytes that elements of a datatype cover, in the order in which a message fills them.
#ifndef PARTRACE_HOOKS_MPI_ALONE_LAYOUT_H
#define PARTRACE_HOOKS_MPI_ALONE_LAYOUT_H

#include <mpi.h>
#include <stdint.h>

struct run {
  int64_t offset;
  int64_t size;
};

// Empty when zeroed. The caller frees `runs`.
struct layout {
  struct run *runs;
  size_t count;
  size_t capacity;
};

// Appends `count` elements, the first of which is at `offset`. The type must be valid.
void layout_add(struct layout *layout, int64_t offset, int64_t count, MPI_Datatype type);

int64_t layout_extent(MPI_Datatype type);

#endif
