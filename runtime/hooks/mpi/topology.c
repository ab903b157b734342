#include "runtime/hooks/mpi/topology.h"

#include "runtime/order/journal.h"

#include <stdlib.h>

enum { MOST_DIMENSIONS = 64, NEIGHBOURS_PER_EVENT = 256 };

static void append(const struct hook *hook, enum event_kind kind, const void *fields) {
  journal_open(hook->thread);
  writer_append_process(kind, fields);
  journal_close(hook->thread);
}

static void log_cart(const struct hook *hook, MPI_Comm comm, const struct communicator *communicator) {
  int count = 0;
  int sides[MOST_DIMENSIONS];
  int periods[MOST_DIMENSIONS];
  int coordinates[MOST_DIMENSIONS];
  int64_t items[MOST_DIMENSIONS];
  PMPI_Cartdim_get(comm, &count);
  if (count < 1 || count > MOST_DIMENSIONS)
    return;
  PMPI_Cart_get(comm, count, sides, periods, coordinates);
  struct event_mpi_cart event = {communicator->id, communicator->size, communicator->rank,
                                 .sides = {items, count}};
  for (int i = 0; i < count; i++) {
    items[i] = sides[i];
    event.periods |= (uint64_t)(periods[i] != 0) << i;
  }
  append(hook, EVENT_mpi_cart, &event);
}

// The caller frees them.
static int *list_targets(MPI_Comm comm, int kind, int rank, int *count) {
  int sources = 0;
  int is_weighted = 0;
  if (kind == MPI_GRAPH)
    PMPI_Graph_neighbors_count(comm, rank, count);
  else
    PMPI_Dist_graph_neighbors_count(comm, &sources, count, &is_weighted);
  // Then come their weights, the sources, and theirs.
  int *targets = library_allocate((2 * ((size_t)*count + sources) + 1) * sizeof *targets);
  int *others = targets + 2 * (size_t)*count;
  if (kind == MPI_GRAPH)
    PMPI_Graph_neighbors(comm, rank, *count, targets);
  else
    PMPI_Dist_graph_neighbors(comm, sources, others, others + sources, *count, targets, targets + *count);
  return targets;
}

static void log_graph(const struct hook *hook, MPI_Comm comm, int kind,
                      const struct communicator *communicator) {
  int count = 0;
  int *targets = list_targets(comm, kind, communicator->rank, &count);
  for (int next = 0; next < count || !next;) {
    int64_t items[NEIGHBOURS_PER_EVENT];
    struct event_mpi_graph event = {communicator->id, communicator->size, communicator->rank,
                                    .neighbours = {items, 0}};
    for (; event.neighbours.count < NEIGHBOURS_PER_EVENT && next < count; next++)
      items[event.neighbours.count++] = communicator_world_rank(communicator, targets[next]);
    append(hook, EVENT_mpi_graph, &event);
    next += !count;
  }
  free(targets);
}

void topology_log(struct hook *hook, MPI_Comm comm) {
  if (comm == MPI_COMM_NULL || mode_get() != MODE_RECORD)
    return;
  struct communicator *communicator = communicator_acquire(comm);
  int kind = MPI_UNDEFINED;
  if (communicator->id)
    PMPI_Topo_test(comm, &kind);
  if (kind == MPI_CART)
    log_cart(hook, comm, communicator);
  else if (kind != MPI_UNDEFINED)
    log_graph(hook, comm, kind, communicator);
  communicator_release(communicator);
}
