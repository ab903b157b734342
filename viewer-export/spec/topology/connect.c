// The directions and roles of each kind of topology.
#include "viewer-export/spec/file/nodes.h"
#include "viewer-export/spec/topology/topology.h"

static int count_of(const struct topology *topology) { return (int)topology->members->len; }

static void add_holder(struct relation *role, int position, bool holds) {
  if (holds)
    g_array_append_val(role->holders, position);
}

static void connect_by_offset(struct topology *topology, struct relation *direction, const gint64 *offsets) {
  const struct lattice *lattice = &topology->lattice;
  for (int from = 0; from < count_of(topology); from++) {
    guint coordinates[SHAPE_MAX_DIMENSIONS] = {0};
    topology_coordinates(topology, (guint)from, coordinates);
    gint64 to = 0;
    for (guint i = 0; i < lattice->dimensions && to >= 0; i++) {
      gint64 size = lattice->sizes[i];
      gint64 moved = coordinates[i] + offsets[i];
      gint64 wrapped = (moved % size + size) % size;
      to = wrapped == moved || lattice->is_periodic[i] ? to * size + wrapped : -1;
    }
    if (to >= 0)
      topology_link(topology, direction, from, (int)to);
  }
}

static void connect_lattice(struct topology *topology) {
  // By the number of dimensions, and then by dimension and sense.
  static const char *const words[][3][2] = {
      {{"left|west|previous|prev|", "right|east|next|"}},
      {{"north|up|", "south|down|"}, {"west|left|", "east|right|"}},
      {{"north|", "south|"}, {"west|left|", "east|right|"}, {"down|front|", "up|back|"}}};
  const struct lattice *lattice = &topology->lattice;
  for (guint i = 0; i < 2 * lattice->dimensions; i++) {
    gint64 offsets[SHAPE_MAX_DIMENSIONS] = {0};
    offsets[i / 2] = i % 2 ? 1 : -1;
    g_autofree char *names =
        g_strdup_printf("%s%s%u", i / 2 < 3 ? words[MIN(lattice->dimensions, 3) - 1][i / 2][i % 2] : "",
                        i % 2 ? "plus" : "minus", i / 2);
    connect_by_offset(topology, topology_add_relation(topology, names, false), offsets);
  }
  struct relation *border = topology_add_relation(topology, "border", true);
  struct relation *inner = topology_add_relation(topology, "inner|interior|middle", true);
  for (int position = 0; position < count_of(topology); position++) {
    bool is_inner = true;
    for (guint i = 0; i < 2 * lattice->dimensions; i++)
      is_inner &= relation_peers(topology->relations->pdata[i], position) != NULL;
    add_holder(is_inner ? inner : border, position, true);
  }
}

static void connect_hypercube(struct topology *topology) {
  for (int bit = 0; 1 << bit < count_of(topology); bit++) {
    g_autofree char *name = g_strdup_printf("dim%d", bit);
    struct relation *direction = topology_add_relation(topology, name, false);
    for (int from = 0; from < count_of(topology); from++)
      topology_link(topology, direction, from, from ^ 1 << bit);
  }
}

// Returns -1 on failure.
static int choose_one(const struct topology *topology, const struct spec_node *node, GError **error) {
  g_autoptr(GArray) chosen = members_choose(topology->members, NULL, node, error);
  if (chosen && chosen->len != 1)
    spec_fail(node, error, "expected one of the topology's %d %s, but this names %u of them",
              count_of(topology), topology->is_over_threads ? "threads" : "ranks", chosen->len);
  return chosen && chosen->len == 1 ? g_array_index(chosen, int, 0) : -1;
}

static bool add_pair(const struct topology *topology, GArray *pairs, const struct spec_node *from,
                     const struct spec_node *to, GError **error) {
  int pair[] = {choose_one(topology, from, error), -1};
  if (pair[0] >= 0)
    pair[1] = choose_one(topology, to, error);
  g_array_append_vals(pairs, pair, 2);
  return pair[1] >= 0;
}

// Like [0, 1], 0-1 or 0 -> 1.
static bool add_edge(const struct topology *topology, GArray *pairs, const struct spec_node *edge,
                     GError **error) {
  if (edge->shape == SPEC_LIST && spec_count(edge) == 2)
    return add_pair(topology, pairs, edge->items->pdata[0], edge->items->pdata[1], error);
  const char *arrow = strstr(edge->text, "--") ? "--" : "-";
  g_auto(GStrv) ends = g_strsplit(edge->text, strstr(edge->text, "->") ? "->" : arrow, 3);
  if (g_strv_length(ends) != 2)
    return spec_fail(edge, error, "expected an edge, like [0, 1]");
  struct spec_node from = *edge;
  struct spec_node to = *edge;
  from.text = ends[0];
  to.text = ends[1];
  return add_pair(topology, pairs, &from, &to, error);
}

// A list of edges, or a map from members to their neighbours. Gives pairs of positions; null on failure.
static GArray *read_edges(const struct topology *topology, const struct spec_node *node, GError **error) {
  g_autoptr(GArray) pairs = g_array_new(false, false, sizeof(int));
  if (node->shape == SPEC_TEXT && !add_edge(topology, pairs, node, error))
    return NULL;
  for (guint i = 0; i < spec_count(node); i++) {
    const struct spec_node *item = node->items->pdata[i];
    if (node->shape == SPEC_LIST && !add_edge(topology, pairs, item, error))
      return NULL;
    for (guint k = 0; node->shape == SPEC_MAP && k < (item->shape == SPEC_TEXT ? 1 : spec_count(item)); k++)
      if (!add_pair(topology, pairs, node->keys->pdata[i],
                    item->shape == SPEC_TEXT ? item : item->items->pdata[k], error))
        return NULL;
  }
  return g_steal_pointer(&pairs);
}

static void link_pairs(struct topology *topology, const GArray *pairs, struct relation *forward,
                       const char *backward_names) {
  struct relation *backward = backward_names ? topology_add_relation(topology, backward_names, false) : NULL;
  for (const int *pair = (void *)pairs->data, *end = pairs->len ? pair + pairs->len : pair; pair != end;
       pair += 2) {
    topology_link(topology, forward, pair[0], pair[1]);
    if (backward)
      topology_link(topology, backward, pair[1], pair[0]);
  }
}

// The root comes first, and the others follow level by level.
static GArray *list_branches(const struct topology *topology, const struct shape *shape, GError **error) {
  int root = shape->root ? choose_one(topology, shape->root, error) : 0;
  int arity = topology->kind == SHAPE_STAR ? count_of(topology) : (int)shape->arity;
  GArray *pairs = root < 0 ? NULL : g_array_new(false, false, sizeof(int));
  for (int child = 1; pairs && child < count_of(topology); child++) {
    int parent = (child - 1) / arity;
    g_array_append_vals(pairs, (int[]){parent ? parent - (parent <= root) : root, child - (child <= root)},
                        2);
  }
  return pairs;
}

static void connect_tree(struct topology *topology, const GArray *branches) {
  bool is_star = topology->kind == SHAPE_STAR;
  struct relation *children = topology_add_relation(topology, "child|children+", false);
  link_pairs(topology, branches, children, "parent");
  const struct relation *parents = topology_relation(topology, "parent", NULL);
  struct relation *root =
      topology_add_relation(topology, is_star ? "center|centre|hub|master|root" : "root", true);
  struct relation *leaf = topology_add_relation(
      topology, is_star ? "leaf|leaves+|worker|workers|spoke|spokes+" : "leaf|leaves+", true);
  struct relation *inner = topology_add_relation(topology, "inner|interior", true);
  struct relation *sides[] = {is_star ? NULL : topology_add_relation(topology, "left", false),
                              is_star ? NULL : topology_add_relation(topology, "right", false)};
  children->side_count = is_star ? 0 : G_N_ELEMENTS(sides);
  children->first_side = topology->relations->len - children->side_count;
  root->is_shown = leaf->is_shown = inner->is_shown = true;
  for (int position = 0; position < count_of(topology); position++) {
    const GArray *below = relation_peers(children, position);
    add_holder(root, position, !relation_peers(parents, position));
    add_holder(below ? inner : leaf, position, relation_peers(parents, position));
    for (guint i = 0; !is_star && below && i < MIN(below->len, 2); i++)
      topology_link(topology, sides[i], position, g_array_index(below, int, i));
  }
}

static GArray *list_mpi_edges(const struct topology *topology, const struct mpi_topology *mpi) {
  GArray *pairs = g_array_new(false, false, sizeof(int));
  for (guint i = 0; i + 1 < mpi->edges->len; i += 2) {
    int pair[] = {topology_find(topology, (uint32_t)g_array_index(mpi->edges, int, i), -1),
                  topology_find(topology, (uint32_t)g_array_index(mpi->edges, int, i + 1), -1)};
    if (pair[0] >= 0 && pair[1] >= 0)
      g_array_append_vals(pairs, pair, 2);
  }
  return pairs;
}

static bool connect_kind(struct topology *topology, const struct shape *shape, const struct mpi_topology *mpi,
                         GError **error) {
  if (shape_is_lattice(topology->kind))
    connect_lattice(topology);
  else if (topology->kind == SHAPE_HYPERCUBE)
    connect_hypercube(topology);
  if (topology->kind != SHAPE_GRAPH && topology->kind != SHAPE_TREE && topology->kind != SHAPE_STAR)
    return true;
  g_autoptr(GArray) pairs = NULL;
  if (shape->edges)
    pairs = read_edges(topology, shape->edges, error);
  else
    pairs = topology->is_from_mpi ? list_mpi_edges(topology, mpi) : list_branches(topology, shape, error);
  if (pairs && topology->kind == SHAPE_GRAPH)
    link_pairs(topology, pairs, topology_add_relation(topology, "successor|successors+|next", false),
               "predecessor|predecessors+|previous|prev");
  else if (pairs)
    connect_tree(topology, pairs);
  return pairs;
}

// Another name for a direction, an offset in a lattice, or edges.
static bool add_own_direction(struct topology *topology, const char *name, const struct spec_node *node,
                              GError **error) {
  const struct relation *known = topology_relation(topology, node->text, NULL);
  if (known) {
    g_hash_table_insert(topology->by_name, g_strdup(name), (gpointer)known);
    return true;
  }
  const struct spec_node *first = spec_count(node) ? node->items->pdata[0] : node;
  if (node->shape == SPEC_TEXT && g_ascii_isalpha(*node->text)) {
    g_autofree const char **names = topology_list_names(topology, false);
    return spec_fail_unknown(node, 0, "neighbour", node->text, names, error);
  }
  if (!shape_is_lattice(topology->kind) || node->shape == SPEC_MAP || first->shape != SPEC_TEXT) {
    g_autoptr(GArray) pairs = read_edges(topology, node, error);
    if (pairs)
      link_pairs(topology, pairs, topology_add_named(topology, name, false), NULL);
    return pairs;
  }
  gint64 offsets[SHAPE_MAX_DIMENSIONS] = {0};
  if (MAX(spec_count(node), 1) != topology->lattice.dimensions)
    return spec_fail(node, error, "expected an offset for each of the %u dimensions",
                     topology->lattice.dimensions);
  for (guint i = 0; i < topology->lattice.dimensions; i++)
    if (!spec_read_integer(i ? node->items->pdata[i] : first, -SHAPE_MAX_SIZE, SHAPE_MAX_SIZE, &offsets[i],
                           error))
      return false;
  connect_by_offset(topology, topology_add_named(topology, name, false), offsets);
  return true;
}

static void gather_neighbours(struct topology *topology) {
  guint count = topology->relations->len;
  struct relation *all = topology_add_relation(topology, "neighbour|neighbor|neighbours+|neighbors+", false);
  all->side_count = shape_is_lattice(topology->kind) ? 2 * topology->lattice.dimensions : 0;
  for (guint i = 0; i < count; i++) {
    const struct relation *direction = topology->relations->pdata[i];
    for (int from = 0; direction->peers && from < count_of(topology); from++)
      for (guint k = 0; direction->peers[from] && k < direction->peers[from]->len; k++) {
        topology_link(topology, all, from, g_array_index(direction->peers[from], int, k));
        topology_link(topology, all, g_array_index(direction->peers[from], int, k), from);
      }
  }
}

static bool add_own_roles(struct topology *topology, const struct spec_node *roles, GError **error) {
  g_autofree bool *has_role = flags_new(topology->members->len);
  for (guint i = 0; spec_count(roles) && i < topology->relations->len; i++)
    ((struct relation *)topology->relations->pdata[i])->is_shown = false;
  for (guint i = 0; i < spec_count(roles); i++) {
    const struct spec_node *node = roles->items->pdata[i];
    bool is_rest = g_strv_contains(SPEC_WORDS("rest", "others"), node->text);
    g_autoptr(GArray) chosen = is_rest ? NULL : members_choose(topology->members, topology, node, error);
    if (!is_rest && !chosen)
      return false;
    struct relation *role =
        topology_add_named(topology, ((struct spec_node *)roles->keys->pdata[i])->text, true);
    role->is_shown = true;
    for (int position = 0; is_rest && position < count_of(topology); position++)
      add_holder(role, position, !has_role[position]);
    if (chosen)
      g_array_append_vals(role->holders, chosen->data, chosen->len);
    for (guint k = 0; k < role->holders->len; k++)
      has_role[g_array_index(role->holders, int, k)] = true;
  }
  return true;
}

bool topology_connect(struct topology *topology, const struct shape *shape, const struct mpi_topology *mpi,
                      GError **error) {
  if (!connect_kind(topology, shape, mpi, error))
    return false;
  for (guint i = 0; i < spec_count(shape->neighbours); i++)
    if (!add_own_direction(topology, ((const struct spec_node *)shape->neighbours->keys->pdata[i])->text,
                           shape->neighbours->items->pdata[i], error))
      return false;
  if (topology->kind != SHAPE_NONE || spec_count(shape->neighbours))
    gather_neighbours(topology);
  add_holder(topology_add_relation(topology, "first", true), 0, count_of(topology));
  add_holder(topology_add_relation(topology, "last", true), count_of(topology) - 1, count_of(topology));
  return add_own_roles(topology, shape->roles, error);
}
