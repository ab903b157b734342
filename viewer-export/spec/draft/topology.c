// Finds the topology of a run's messages: MPI's if it holds them, else a named shape with just their edges,
// else a graph.
#include "viewer-export/spec/draft/draft.h"

struct search {
  struct run *run;
  GArray *edges; // of int: pairs of positions, the lower first
  char *found;
};

static void take_edge(void *context, sqlite3_stmt *row) {
  const struct search *search = context;
  int ends[2];
  for (int i = 0; i < 2; i++)
    ends[i] = run_position(search->run, (struct party){(int32_t)row_integer_or(row, 2 * i, -1),
                                                       (int32_t)row_integer_or(row, 2 * i + 1, -1)});
  if (ends[0] >= 0 && ends[1] >= 0 && ends[0] != ends[1])
    g_array_append_vals(search->edges, (int[]){MIN(ends[0], ends[1]), MAX(ends[0], ends[1])}, 2);
}

static int compare_edges(const void *first, const void *second) {
  const int *a = first;
  const int *b = second;
  return a[0] != b[0] ? a[0] - b[0] : a[1] - b[1];
}

static bool read_edges(struct search *search, GError **error) {
  if (!run_query(search->run,
                 "SELECT rank, thread, receiver, receiver_thread FROM messages UNION "
                 "SELECT rank, thread, destination, NULL FROM calls WHERE destination >= 0",
                 NULL, take_edge, search, error))
    return false;
  int *all = (void *)search->edges->data;
  if (search->edges->len)
    qsort(all, search->edges->len / 2, 2 * sizeof *all, compare_edges);
  guint kept = 0;
  for (guint i = 0; i < search->edges->len; i += 2)
    if (!kept || compare_edges(&all[kept - 2], &all[i])) {
      all[kept++] = all[i];
      all[kept++] = all[i + 1];
    }
  g_array_set_size(search->edges, kept);
  return true;
}

static bool holds_edges(const struct search *search, const struct topology *topology) {
  for (guint i = 0; i < search->edges->len; i += 2) {
    int ends[2];
    for (guint k = 0; k < 2; k++) {
      const struct member *member =
          topology_member(search->run->topology, (guint)g_array_index(search->edges, int, i + k));
      ends[k] = topology_find(topology, member->rank, member->thread);
    }
    if (!topology_allows(topology, ends[0], ends[1]))
      return false;
  }
  g_autoptr(GArray) edges = topology_list_edges(topology);
  return topology->is_from_mpi || edges->len == search->edges->len;
}

static void G_GNUC_PRINTF(2, 3) consider(struct search *search, const char *format, ...) {
  if (search->found)
    return;
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  struct spec_document *document = spec_parse("draft", text, strlen(text), NULL);
  g_autoptr(GError) error = NULL;
  struct shape shape;
  struct topology *topology = document && shape_read(&shape, document->root, &error)
                                  ? topology_new(&shape, search->run->population, search->run->mpi, &error)
                                  : NULL;
  if (topology && topology->kind && holds_edges(search, topology)) {
    topology_free(search->run->topology);
    search->run->topology = g_steal_pointer(&topology);
    search->found = g_steal_pointer(&text);
  }
  g_clear_pointer(&topology, topology_free);
  g_clear_pointer(&document, spec_free);
}

static void consider_mpi(struct search *search) {
  const struct topology *given = search->run->topology;
  if (given->is_from_mpi && given->kind != SHAPE_GRID)
    consider(search, "  kind: %s # its members and edges come from the MPI communicator\n",
             shape_kind_name(given->kind));
  else if (given->is_from_mpi && !memchr(given->lattice.is_periodic, true, given->lattice.dimensions))
    consider(search, "  kind: grid # its sides and members come from MPI_Cart_create\n");
  else if (given->is_from_mpi)
    consider(search, "  kind: mpi # a grid that wraps in some dimensions, from MPI_Cart_create\n");
}

static void consider_lattices(struct search *search, guint count) {
  static const char *const kinds[] = {"torus", "grid", "grid\n  periodic: [true, false]",
                                      "grid\n  periodic: [false, true]"};
  for (size_t kind = 0; kind < G_N_ELEMENTS(kinds); kind++)
    for (guint rows = 2; rows <= count / 2; rows++)
      if (count % rows == 0)
        consider(search, "  kind: %s\n  dims: [%u, %u]\n", kinds[kind], rows, count / rows);
  if (count > 4)
    consider(search, "  kind: hypercube\n");
  for (size_t kind = 0; kind < 2; kind++)
    for (guint rows = 2; rows <= count / 4; rows++)
      for (guint columns = 2; count % rows == 0 && columns <= count / rows / 2; columns++)
        if (count / rows % columns == 0)
          consider(search, "  kind: %s\n  dims: [%u, %u, %u]\n", kinds[kind], rows, columns,
                   count / rows / columns);
}

static void consider_shapes(struct search *search) {
  enum { WIDEST_TREE = 8 };
  const struct topology *topology = search->run->topology;
  guint count = topology->members->len;
  const int *ends = (const void *)search->edges->data;
  int hub = search->edges->len > 2 && ends[0] != ends[2] ? ends[1] : ends[0];
  guint hub_number = topology_member(topology, (guint)hub)->number;
  consider(search, "  kind: ring\n");
  consider(search, "  kind: line\n");
  consider(search, "  kind: star\n  center: %u\n", hub_number);
  for (guint arity = 2; arity <= WIDEST_TREE; arity++)
    consider(search, "  kind: tree\n  arity: %u\n", arity);
  consider_lattices(search, count);
  g_autoptr(GString) list = g_string_new(NULL);
  for (guint i = 0; !search->found && i < search->edges->len; i += 2)
    g_string_append_printf(list, "%s%s[%u, %u]", i ? "," : "", i % 20 ? " " : "\n    ",
                           topology_member(topology, (guint)ends[i])->number,
                           topology_member(topology, (guint)ends[i + 1])->number);
  consider(search, "  kind: graph\n  edges: [%s]\n", list->str);
}

// Its members are all the ranks, whatever MPI's topology has.
static void forget_mpi(struct run *run, GError **error) {
  topology_free(run->topology);
  run->topology = topology_new(&run->specification->shape, run->population, NULL, error);
}

bool draft_topology(struct run *run, GString *text, GError **error) {
  g_autoptr(GArray) edges = g_array_new(false, false, sizeof(int));
  struct search search = {run, edges, NULL};
  if (!read_edges(&search, error))
    return false;
  if (run->topology->members->len == run->population->len)
    consider_mpi(&search);
  bool has_other_mpi = !search.found && run->topology->is_from_mpi;
  if (has_other_mpi) {
    forget_mpi(run, error);
    g_clear_pointer(&run->mpi, mpi_topology_free);
    g_array_set_size(edges, 0);
    if (!read_edges(&search, error))
      return false;
  }
  if (edges->len && !search.found)
    consider_shapes(&search);
  if (search.found || has_other_mpi)
    g_string_append_printf(text, "topology:\n%s%s", search.found ? search.found : "",
                           has_other_mpi ? "  members: all\n" : "");
  g_free(search.found);
  return true;
}
