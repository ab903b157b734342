#include "runtime/hooks/mpi/alone/layout.h"

#include "runtime/hooks/mpi/datatype.h"
#include "runtime/hooks/mpi/library.h"

#include <stdlib.h>
#include <string.h>

static void add_run(struct layout *layout, int64_t offset, int64_t size) {
  struct run *last = layout->count ? &layout->runs[layout->count - 1] : NULL;
  if (last && last->offset + last->size == offset) {
    last->size += size;
    return;
  }
  if (!last || layout->count == layout->capacity)
    layout->runs = library_grow(layout->runs, &layout->capacity, sizeof *layout->runs);
  layout->runs[layout->count++] = (struct run){offset, size};
}

int64_t layout_extent(MPI_Datatype type) {
  MPI_Count start;
  MPI_Count extent;
  PMPI_Type_get_extent_x(type, &start, &extent);
  return extent;
}

// One element's layout, ready to be repeated.
struct element {
  struct layout layout;
  int64_t extent;
};

static struct element element_of(MPI_Datatype type);

static void repeat(struct layout *layout, int64_t offset, int64_t count, const struct element *element) {
  const struct run *runs = element->layout.runs;
  if (element->layout.count == 1 && runs->size == element->extent && count > 0) {
    add_run(layout, offset + runs->offset, count * runs->size);
    return;
  }
  for (int64_t i = 0; i < count; i++)
    for (size_t k = 0; k < element->layout.count; k++)
      add_run(layout, offset + (i * element->extent) + runs[k].offset, runs[k].size);
}

void layout_add(struct layout *layout, int64_t offset, int64_t count, MPI_Datatype type) {
  if (count <= 0)
    return;
  struct element element = element_of(type);
  repeat(layout, offset, count, &element);
  free(element.layout.runs);
}

// For types whose bytes ascend: lets MPI unpack ones into zeroes.
static void add_by_trial(struct layout *layout, MPI_Datatype type) {
  MPI_Count size;
  MPI_Count start;
  MPI_Count span;
  PMPI_Type_size_x(type, &size);
  PMPI_Type_get_true_extent_x(type, &start, &span);
  if (size == span || size == 0) {
    add_run(layout, start, size);
    return;
  }
  char *ones = memset(library_allocate(size), 1, size);
  char *marks = library_allocate(span);
  PMPI_Type_commit(&type);
  PMPI_Unpack(ones, (int)size, &(int){0}, marks - start, 1, type, MPI_COMM_WORLD);
  for (int64_t i = 0; i < span; i++)
    if (marks[i])
      add_run(layout, start + i, 1);
  free(ones);
  free(marks);
}

// The integers are the number of dimensions, then their sizes, subsizes and starts, and the order.
static void add_subarray(struct layout *layout, const int *integers, int depth, int64_t index,
                         const struct element *element) {
  int dimensions = integers[0];
  int dimension = integers[1 + (3 * dimensions)] == MPI_ORDER_C ? depth : dimensions - 1 - depth;
  const int *sizes = &integers[1];
  const int *subsizes = sizes + dimensions;
  const int *starts = subsizes + dimensions;
  index = (index * sizes[dimension]) + starts[dimension];
  if (depth == dimensions - 1)
    repeat(layout, index * element->extent, subsizes[dimension], element);
  for (int i = 0; depth < dimensions - 1 && i < subsizes[dimension]; i++)
    add_subarray(layout, integers, depth + 1, index + i, element);
}

// False if the type is not made of blocks of one other type.
static bool add_blocks(struct layout *layout, const struct datatype *parts, const struct element *element) {
  const int *integers = parts->integers;
  switch (parts->combiner) {
  case MPI_COMBINER_DUP:
  case MPI_COMBINER_RESIZED:
    repeat(layout, 0, 1, element);
    return true;
  case MPI_COMBINER_CONTIGUOUS:
    repeat(layout, 0, integers[0], element);
    return true;
  case MPI_COMBINER_SUBARRAY:
    add_subarray(layout, integers, 0, 0, element);
    return true;
  case MPI_COMBINER_DARRAY:
    return false;
  default:
    break;
  }
  for (int64_t i = 0, count = integers[0]; i < count; i++) {
    if (parts->combiner == MPI_COMBINER_VECTOR)
      repeat(layout, i * integers[2] * element->extent, integers[1], element);
    else if (parts->combiner == MPI_COMBINER_HVECTOR)
      repeat(layout, i * parts->addresses[0], integers[1], element);
    else if (parts->combiner == MPI_COMBINER_INDEXED)
      repeat(layout, integers[1 + count + i] * element->extent, integers[1 + i], element);
    else if (parts->combiner == MPI_COMBINER_HINDEXED)
      repeat(layout, parts->addresses[i], integers[1 + i], element);
    else if (parts->combiner == MPI_COMBINER_INDEXED_BLOCK)
      repeat(layout, integers[2 + i] * element->extent, integers[1], element);
    else if (parts->combiner == MPI_COMBINER_HINDEXED_BLOCK)
      repeat(layout, parts->addresses[i], integers[1], element);
    else
      return false;
  }
  return true;
}

static struct element element_of(MPI_Datatype type) {
  struct element element = {.extent = layout_extent(type)};
  struct datatype parts = datatype_open(type);
  if (parts.combiner == MPI_COMBINER_STRUCT) {
    for (int i = 0; i < parts.type_count; i++)
      layout_add(&element.layout, parts.addresses[i], parts.integers[1 + i], parts.types[i]);
  } else if (parts.type_count == 1) {
    struct element part = element_of(parts.types[0]);
    if (!add_blocks(&element.layout, &parts, &part))
      add_by_trial(&element.layout, type);
    free(part.layout.runs);
  } else {
    add_by_trial(&element.layout, type);
  }
  datatype_close(&parts);
  return element;
}
