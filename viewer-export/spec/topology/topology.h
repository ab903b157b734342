// A shape laid over the ranks or threads of a run. Its members have positions from 0, and lists of positions
// are arrays of int.
#ifndef PARTRACE_SPEC_TOPOLOGY_TOPOLOGY_H
#define PARTRACE_SPEC_TOPOLOGY_TOPOLOGY_H

#include "viewer-export/spec/topology/shape.h"

#include <stdint.h>

struct member {
  uint32_t rank;
  int64_t thread;   // -1 for a whole rank
  const char *name; // a thread's; may be empty
  bool is_active;   // it belongs to a topology that does not list its members
  // What the file calls it: its rank, or its thread's number. In a file that is for ranks and threads alike,
  // a thread goes by its position.
  uint32_t number;
};

// What MPI_Cart_create or a graph's constructor was told.
struct mpi_topology {
  struct lattice lattice; // has no dimensions for a graph
  GArray *ranks;          // of int, in the communicator's order
  GArray *edges;          // of int: pairs of ranks
};

// A direction, like `north`, or a role.
struct relation {
  char *name;
  GArray **peers;  // of a direction: a list for each member, or null
  GArray *holders; // of a role, in rising order; else null
  bool is_shown;   // of a role: labels have it
  // The directions in `relations` that it stands for, as a grid's `neighbours` do for all its sides.
  guint first_side;
  guint side_count;
};

struct topology {
  enum shape_kind kind;
  bool is_over_threads;
  bool is_from_mpi;
  bool is_directed;
  struct lattice lattice;
  char *misfit;         // why the shape does not fit the run, whose kind is then SHAPE_NONE; else null
  GArray *members;      // of struct member
  GPtrArray *relations; // of struct relation, the most telling first
  // Private.
  GHashTable *by_name;
  GHashTable *plurals;
  GHashTable *positions;
  GHashTable *edges;
};

// `population` has all ranks, or all threads, as `struct member`. `mpi` may be null. Null on failure.
struct topology *topology_new(const struct shape *shape, const GArray *population,
                              const struct mpi_topology *mpi, GError **error);
void topology_free(struct topology *topology);

static inline const struct member *topology_member(const struct topology *topology, guint position) {
  return &g_array_index(topology->members, struct member, position);
}

// -1 if it is no member.
int topology_find(const struct topology *topology, uint32_t rank, int64_t thread);
bool topology_allows(const struct topology *topology, int from, int to);
// Each edge as two positions, in order; one that goes both ways comes once. The caller frees the array.
GArray *topology_list_edges(const struct topology *topology);

// Null if no direction or role has the name. `is_plural` tells `children` from `child`, and may be null.
const struct relation *topology_relation(const struct topology *topology, const char *name, bool *is_plural);
// The names of directions and roles, or of roles alone. The caller frees the list, but not the words.
const char **topology_list_names(const struct topology *topology, bool only_roles);
// Null for none. The position may be -1.
const GArray *relation_peers(const struct relation *relation, int position);
// How many of the relation's sides lead nowhere. If `again` is not null, a peer is appended to it for each
// side but the first that leads to it.
guint topology_count_missing(const struct topology *topology, const struct relation *relation, int position,
                             GArray *again);
int positions_compare(const void *a, const void *b);
bool positions_contain(const GArray *sorted, int position);
// The direction in which `to` lies from `from`, or null.
const struct relation *topology_direction(const struct topology *topology, int from, int to);

// Like "(1,2)" or "worker"; may be empty. The caller frees it.
char *topology_label(const struct topology *topology, guint position);
// Like "2x3 torus". The caller frees it.
char *topology_describe(const struct topology *topology);
void topology_coordinates(const struct topology *topology, guint position, guint *coordinates);

// The positions among `members` that a text or list names, in its order: numbers, ranges like 2-5 or 2-,
// threads as RANK.THREAD or by name, `all`, `even`, `odd`, and the roles of `topology`, which may be null.
// The caller frees the array. Null on failure.
GArray *members_choose(const GArray *members, const struct topology *topology, const struct spec_node *node,
                       GError **error);
// A false for each of so many members, events or others. The caller frees them.
bool *flags_new(size_t count);
// Like "rank 2", "thread 3" or "thread 1.3". The caller frees it.
char *member_name(uint32_t rank, int64_t thread, bool has_ranks);

// Where a member stands in a drawing of the topology, from 0 to 1.
struct spot {
  double x;
  double y;
};

// One for each member. The caller frees them.
struct spot *topology_lay_out(const struct topology *topology);

// For building. `names` are words between '|'; the first is the usual one, and a final '+' marks a plural. A
// name that is taken already passes to the new relation.
struct relation *topology_add_relation(struct topology *topology, const char *names, bool is_role);
// With one name, which may hold any sign.
struct relation *topology_add_named(struct topology *topology, const char *name, bool is_role);
void topology_link(struct topology *topology, struct relation *direction, int from, int to);
// Adds the directions and roles of the topology's kind, and then the file's own.
bool topology_connect(struct topology *topology, const struct shape *shape, const struct mpi_topology *mpi,
                      GError **error);

#endif
