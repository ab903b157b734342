// Ranks and coordinates that must lie inside a group or a topology.
#include "runtime/hooks/mpi/audit/rules.h"

#include <stdlib.h>

static int size_of(MPI_Group group) {
  int size = 0;
  PMPI_Group_size(group, &size);
  return size;
}

static bool check_once(struct audit *audit, bool *is_named, int rank, int size) {
  if (!arguments_check_rank(audit, 2, rank, size))
    return false;
  if (is_named[rank])
    return INVALID("argument 3 names the rank %d twice", rank);
  is_named[rank] = true;
  return true;
}

void groups_check_ranks(struct audit *audit) {
  if (audit->has_error)
    return;
  int size = size_of(ARGUMENT(MPI_Group, 0));
  bool *is_named = library_allocate(size + 1);
  for (int i = 0; i < ARGUMENT(int, 1) && !audit->has_error; i++)
    check_once(audit, is_named, ARGUMENT(const int *, 2)[i], size);
  free(is_named);
}

void groups_check_ranges(struct audit *audit) {
  if (audit->has_error)
    return;
  int size = size_of(ARGUMENT(MPI_Group, 0));
  bool *is_named = library_allocate(size + 1);
  for (int i = 0; i < ARGUMENT(int, 1) && !audit->has_error; i++) {
    const int *range = &ARGUMENT(const int *, 2)[3 * (size_t)i];
    int last = range[1];
    int stride = range[2];
    if (!stride || (stride > 0 ? range[0] > last : range[0] < last))
      INVALID("range %d does not get from %d to %d in steps of %d", i, range[0], last, stride);
    for (int64_t rank = range[0]; !audit->has_error && (stride > 0 ? rank <= last : rank >= last);
         rank += stride)
      check_once(audit, is_named, (int)rank, size);
  }
  free(is_named);
}

void groups_check_translation(struct audit *audit) {
  int size = audit->has_error ? 0 : size_of(ARGUMENT(MPI_Group, 0));
  for (int i = 0; i < ARGUMENT(int, 1) && !audit->has_error; i++) {
    int rank = ARGUMENT(const int *, 2)[i];
    if (rank != MPI_PROC_NULL)
      arguments_check_rank(audit, 2, rank, size);
  }
}

static bool can_check(const struct audit *audit) { return !audit->has_error && audit->communicator->id; }

void groups_check_subset(struct audit *audit) {
  if (!can_check(audit))
    return;
  MPI_Group whole;
  MPI_Group outside;
  PMPI_Comm_group(audit->comm, &whole);
  PMPI_Group_difference(ARGUMENT(MPI_Group, 1), whole, &outside);
  if (size_of(outside))
    INVALID("argument 2, the group, has members that the communicator lacks");
  PMPI_Group_free(&outside);
  PMPI_Group_free(&whole);
}

void groups_check_member(struct audit *audit) {
  if (can_check(audit))
    arguments_check_rank(audit, 1, ARGUMENT(int, 1), audit->communicator->size);
}

static int count_dimensions(const struct audit *audit) {
  int count = 0;
  PMPI_Cartdim_get(audit->comm, &count);
  return count;
}

void groups_check_coordinate_room(struct audit *audit) {
  groups_check_member(audit);
  if (can_check(audit) && ARGUMENT(int, 2) < count_dimensions(audit))
    INVALID("argument 3 leaves room for %d of %d coordinates", ARGUMENT(int, 2), count_dimensions(audit));
}

void groups_check_coordinates(struct audit *audit) {
  int count = can_check(audit) ? count_dimensions(audit) : 0;
  if (!count || !arguments_check_array(audit, 1, count))
    return;
  int *sizes = library_allocate(3 * sizeof *sizes * count);
  int *periods = sizes + count;
  PMPI_Cart_get(audit->comm, count, sizes, periods, periods + count);
  for (int i = 0; i < count && !audit->has_error; i++) {
    int coordinate = ARGUMENT(const int *, 1)[i];
    if (!periods[i] && (coordinate < 0 || coordinate >= sizes[i]))
      INVALID("coordinate %d is %d, outside a dimension of %d that is not periodic", i, coordinate, sizes[i]);
  }
  free(sizes);
}

void groups_check_direction(struct audit *audit) {
  int direction = ARGUMENT(int, 1);
  if (can_check(audit) && (direction < 0 || direction >= count_dimensions(audit)))
    INVALID("argument 2, the direction, is %d in a grid of %d dimensions", direction,
            count_dimensions(audit));
}

void groups_check_dims(struct audit *audit) {
  int left = ARGUMENT(int, 0);
  for (int i = 0; i < ARGUMENT(int, 1) && !audit->has_error; i++) {
    int size = ARGUMENT(const int *, 2)[i];
    if (size && left % size)
      INVALID("the given dimensions do not divide %d nodes", ARGUMENT(int, 0));
    left /= size ? size : 1;
  }
}
