// The `topology` section: a shape, before it is laid over the ranks or threads of a run.
#ifndef PARTRACE_SPEC_TOPOLOGY_SHAPE_H
#define PARTRACE_SPEC_TOPOLOGY_SHAPE_H

#include "viewer-export/spec/file/document.h"

enum { SHAPE_MAX_DIMENSIONS = 20, SHAPE_MAX_SIZE = 1 << 20, SHAPE_MAX_NAMES = 64 };

// Rings, lines, grids and tori are lattices. Without a kind, MPI's topology counts, if there is one.
enum shape_kind {
  SHAPE_NONE,
  SHAPE_RING,
  SHAPE_LINE,
  SHAPE_GRID,
  SHAPE_TORUS,
  SHAPE_TREE,
  SHAPE_HYPERCUBE,
  SHAPE_STAR,
  SHAPE_GRAPH
};

// Null for SHAPE_NONE.
const char *shape_kind_name(enum shape_kind kind);
static inline bool shape_is_lattice(enum shape_kind kind) {
  return kind >= SHAPE_RING && kind <= SHAPE_TORUS;
}

enum shape_over { SHAPE_OVER_EITHER, SHAPE_OVER_RANKS, SHAPE_OVER_THREADS };

// The last dimension varies fastest, as in MPI.
struct lattice {
  guint dimensions;
  guint sizes[SHAPE_MAX_DIMENSIONS]; // 0 where the run decides
  bool is_periodic[SHAPE_MAX_DIMENSIONS];
};

// Nodes are null for absent keys.
struct shape {
  const struct spec_node *node;
  enum shape_kind kind;
  enum shape_over over;
  struct lattice lattice;
  guint size; // 0 for any
  guint arity;
  bool is_directed;
  const struct spec_node *members;
  const struct spec_node *root;
  const struct spec_node *edges;
  const struct spec_node *neighbours;
  const struct spec_node *roles;
  const struct spec_node *where;
};

bool shape_read(struct shape *shape, const struct spec_node *node, GError **error);

#endif
