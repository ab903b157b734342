// Who waits for whom at the end of the logs. A node can go on if, for each of its needs, one of that need's
// helpers can. What the trace leaves open counts as able to go on, so all that cannot is truly stuck.
#ifndef PARTRACE_CHECKS_WAIT_GRAPH_H
#define PARTRACE_CHECKS_WAIT_GRAPH_H

#include "viewer-export/analysis/whereabouts.h"
#include "viewer-export/checks/history.h"
#include "viewer-export/checks/threads.h"

struct need {
  GPtrArray *helpers; // of struct wait_node
  char *text;         // like "a message from rank 2 with tag 0 on MPI_COMM_WORLD"
  // What else to show, such as where the lock was taken; its thread may be null.
  struct place related;
  const char *related_deed;
};

// A thread, or else a set of threads of which any will do.
struct wait_node {
  const struct whereabouts *thread;
  GPtrArray *needs;
  bool needs_only_one;
  bool can_go_on;
  struct finding *finding; // for the user
  guint visit;             // likewise
};

struct wait_graph {
  GPtrArray *nodes;         // the threads come first, by rank
  struct wait_node **ranks; // those who could make each rank's next MPI call
};

// `ends` has an entry for each rank, which may be null; so may `history`.
struct wait_graph wait_graph_make(const struct trace *trace, const GArray *whereabouts, const GPtrArray *ends,
                                  const struct history *history);
void wait_graph_free(struct wait_graph *graph);

bool wait_graph_is_met(const struct need *need);

// For mpi_needs.c.
struct need *wait_graph_add_need(struct wait_node *node, const char *format, ...) G_GNUC_PRINTF(2, 3);
void mpi_needs_add(const struct wait_graph *graph, const struct history *history, struct wait_node *node);

#endif
