// Chooses a topology's members, fits its shape to their number, and keeps its edges.
#include "viewer-export/spec/topology/topology.h"

#include "viewer-export/spec/file/nodes.h"

static void *pair_key(uint32_t first, uint32_t second) {
  // GLib's direct hash keeps only the low half.
  return GSIZE_TO_POINTER((gsize)first << 32 | (uint32_t)(second + first * 0x9e3779b1U));
}

static bool agrees_with_mpi(const struct shape *shape, const struct mpi_topology *mpi) {
  if (!mpi || shape->members || shape->edges)
    return false;
  if (shape->kind == SHAPE_NONE || shape->kind == SHAPE_GRAPH)
    return true;
  guint dimensions = shape->kind <= SHAPE_LINE ? 1 : shape->lattice.dimensions;
  if (!shape_is_lattice(shape->kind) || !mpi->lattice.dimensions ||
      (dimensions && dimensions != mpi->lattice.dimensions))
    return false;
  for (guint i = 0; i < shape->lattice.dimensions; i++)
    if (shape->lattice.sizes[i] && shape->lattice.sizes[i] != mpi->lattice.sizes[i])
      return false;
  return true;
}

static void adopt_lattice(struct topology *topology, const struct lattice *lattice) {
  bool has_kind = shape_is_lattice(topology->kind);
  if (has_kind) {
    topology->lattice.dimensions = lattice->dimensions;
    memcpy(topology->lattice.sizes, lattice->sizes, sizeof lattice->sizes);
    return;
  }
  topology->lattice = *lattice;
  bool wraps = !memchr(lattice->is_periodic, false, lattice->dimensions);
  if (lattice->dimensions == 1)
    topology->kind = wraps ? SHAPE_RING : SHAPE_LINE;
  else if (lattice->dimensions)
    topology->kind = wraps ? SHAPE_TORUS : SHAPE_GRID;
  else
    topology->kind = SHAPE_GRAPH;
}

static bool gather_members(struct topology *topology, const struct shape *shape, const GArray *population,
                           const struct mpi_topology *mpi, GError **error) {
  g_autoptr(GArray) chosen = NULL;
  if (topology->is_from_mpi)
    chosen = g_array_ref(mpi->ranks);
  else if (shape->members && !(chosen = members_choose(population, NULL, shape->members, error)))
    return false;
  // A graph's edges choose among all threads, if the file numbers threads.
  bool takes_all = shape->edges && shape->over == SHAPE_OVER_THREADS;
  for (guint i = 0; i < (chosen ? chosen->len : population->len); i++) {
    struct member member =
        g_array_index(population, struct member, chosen ? g_array_index(chosen, int, i) : (int)i);
    if (!chosen && !member.is_active && !takes_all)
      continue;
    if (topology->is_over_threads && shape->over != SHAPE_OVER_THREADS)
      member.number = topology->members->len;
    g_array_append_val(topology->members, member);
    g_hash_table_insert(topology->positions, pair_key(member.rank, (uint32_t)member.thread),
                        GUINT_TO_POINTER(topology->members->len));
  }
  return true;
}

static guint64 raise_to(guint64 base, guint exponent) {
  guint64 power = 1;
  while (exponent-- && power <= SHAPE_MAX_SIZE)
    power *= base;
  return power;
}

// Makes the open sides nearly equal, the longest first. Returns how many places there are.
static guint64 complete_lattice(struct lattice *lattice, guint count) {
  guint64 places = 1;
  guint open = 0;
  for (guint i = 0; i < lattice->dimensions; i++) {
    open += !lattice->sizes[i];
    places = MIN(places * MAX(lattice->sizes[i], 1), G_MAXUINT32);
  }
  for (guint i = lattice->dimensions; i-- > 0;) {
    if (lattice->sizes[i])
      continue;
    guint rest = MAX((guint)(count / places), 1);
    guint side = open == 1 ? rest : 1;
    for (guint each = 2; open > 1 && raise_to(each, open) <= rest; each++)
      side = rest % each ? side : each;
    lattice->sizes[i] = side;
    places *= side;
    open--;
  }
  return places;
}

static void fit(struct topology *topology, const struct shape *shape) {
  guint count = topology->members->len;
  const char *unit = topology->is_over_threads ? "threads" : "ranks";
  guint64 places = count;
  if (shape_is_lattice(topology->kind)) {
    if (!topology->lattice.dimensions)
      topology->lattice.dimensions = topology->kind <= SHAPE_LINE ? 1 : 2;
    places = complete_lattice(&topology->lattice, count);
  }
  places = shape->size && shape->size != count ? shape->size : places;
  if (spec_count(shape->members) > count)
    topology->misfit =
        g_strdup_printf("the topology lists %u members, but they are only %u different %s of the run",
                        spec_count(shape->members), count, unit);
  else if (places != count)
    topology->misfit = g_strdup_printf(
        "the topology has %" G_GUINT64_FORMAT " places, but the run has %u %s for them", places, count, unit);
  else if (topology->kind == SHAPE_HYPERCUBE && count & (count - 1))
    topology->misfit =
        g_strdup_printf("a hypercube needs a power of two, but the run has %u %s", count, unit);
  else if (!topology->is_from_mpi && !shape->edges &&
           (shape->kind == SHAPE_GRAPH || (shape->kind == SHAPE_NONE && shape->node && !shape->over &&
                                           !shape->members && !shape->roles && !shape->neighbours)))
    topology->misfit =
        g_strdup("the topology needs a kind or edges, since the run made no Cartesian or graph communicator");
  if (topology->misfit)
    topology->kind = SHAPE_NONE;
}

static void sort_relations(const struct topology *topology) {
  for (guint i = 0; i < topology->relations->len; i++) {
    const struct relation *relation = topology->relations->pdata[i];
    if (relation->holders)
      g_array_sort(relation->holders, positions_compare);
    for (guint member = 0; relation->peers && member < topology->members->len; member++) {
      GArray *peers = relation->peers[member];
      if (!peers)
        continue;
      g_array_sort(peers, positions_compare);
      int *all = (void *)peers->data;
      guint kept = 1;
      for (guint k = 1; k < peers->len; k++)
        if (all[k] != all[kept - 1])
          all[kept++] = all[k];
      g_array_set_size(peers, kept);
    }
  }
}

struct topology *topology_new(const struct shape *shape, const GArray *population,
                              const struct mpi_topology *mpi, GError **error) {
  struct topology *topology = g_new(struct topology, 1);
  bool is_over_threads = population->len && g_array_index(population, struct member, 0).thread >= 0;
  *topology = (struct topology){shape->kind,
                                is_over_threads,
                                !is_over_threads && agrees_with_mpi(shape, mpi),
                                shape->is_directed,
                                shape->lattice,
                                .members = g_array_new(false, false, sizeof(struct member)),
                                .relations = g_ptr_array_new(),
                                .by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                                .plurals = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                                .positions = g_hash_table_new(NULL, NULL),
                                .edges = g_hash_table_new(NULL, NULL)};
  if (topology->is_from_mpi)
    adopt_lattice(topology, &mpi->lattice);
  bool is_sound = gather_members(topology, shape, population, mpi, error);
  if (is_sound)
    fit(topology, shape);
  if (is_sound && (topology->misfit || topology_connect(topology, shape, mpi, error)))
    sort_relations(topology);
  else
    g_clear_pointer(&topology, topology_free);
  return topology;
}

void topology_free(struct topology *topology) {
  for (guint i = 0; i < topology->relations->len; i++) {
    struct relation *relation = topology->relations->pdata[i];
    for (guint member = 0; relation->peers && member < topology->members->len; member++)
      g_clear_pointer(&relation->peers[member], g_array_unref);
    g_clear_pointer(&relation->holders, g_array_unref);
    g_free((gpointer)relation->peers);
    g_free(relation->name);
    g_free(relation);
  }
  g_ptr_array_unref(topology->relations);
  g_array_unref(topology->members);
  g_hash_table_unref(topology->by_name);
  g_hash_table_unref(topology->plurals);
  g_hash_table_unref(topology->positions);
  g_hash_table_unref(topology->edges);
  g_free(topology->misfit);
  g_free(topology);
}

struct relation *topology_add_named(struct topology *topology, const char *name, bool is_role) {
  struct relation *relation = g_new0(struct relation, 1);
  if (is_role)
    relation->holders = g_array_new(false, false, sizeof(int));
  else
    relation->peers = g_new0(GArray *, topology->members->len + 1);
  relation->name = g_strdup(name);
  g_hash_table_remove(topology->plurals, name);
  g_hash_table_insert(topology->by_name, g_strdup(name), relation);
  g_ptr_array_add(topology->relations, relation);
  return relation;
}

struct relation *topology_add_relation(struct topology *topology, const char *names, bool is_role) {
  g_auto(GStrv) words = g_strsplit(names, "|", -1);
  struct relation *relation = topology_add_named(topology, words[0], is_role);
  for (char **word = words + 1; *word; word++) {
    g_hash_table_remove(topology->plurals, *word);
    if (g_str_has_suffix(*word, "+")) {
      (*word)[strlen(*word) - 1] = '\0';
      g_hash_table_add(topology->plurals, g_strdup(*word));
    }
    g_hash_table_insert(topology->by_name, g_strdup(*word), relation);
  }
  return relation;
}

void topology_link(struct topology *topology, struct relation *direction, int from, int to) {
  if (!direction->peers[from])
    direction->peers[from] = g_array_new(false, false, sizeof(int));
  g_array_append_val(direction->peers[from], to);
  // In a directed topology, the way back has a name but carries nothing.
  if (!topology->is_directed ||
      !g_strv_contains(SPEC_WORDS("left", "predecessor", "neighbour"), direction->name))
    g_hash_table_add(topology->edges, pair_key((uint32_t)from + 1, (uint32_t)to));
  if (!topology->is_directed)
    g_hash_table_add(topology->edges, pair_key((uint32_t)to + 1, (uint32_t)from));
}

int topology_find(const struct topology *topology, uint32_t rank, int64_t thread) {
  void *key = pair_key(rank, topology->is_over_threads ? (uint32_t)thread : UINT32_MAX);
  return (int)GPOINTER_TO_UINT(g_hash_table_lookup(topology->positions, key)) - 1;
}

bool topology_allows(const struct topology *topology, int from, int to) {
  return from >= 0 && to >= 0 &&
         g_hash_table_contains(topology->edges, pair_key((uint32_t)from + 1, (uint32_t)to));
}

GArray *topology_list_edges(const struct topology *topology) {
  GArray *edges = g_array_new(false, false, sizeof(int));
  const struct relation *all = topology_relation(topology, "neighbour", NULL);
  for (int from = 0; all && from < (int)topology->members->len; from++) {
    const GArray *peers = relation_peers(all, from);
    for (guint i = 0; peers && i < peers->len; i++) {
      int to = g_array_index(peers, int, i);
      if (topology->is_directed ? topology_allows(topology, from, to) : from < to)
        g_array_append_vals(edges, (int[]){from, to}, 2);
    }
  }
  return edges;
}
