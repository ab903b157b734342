#include "viewer-export/spec/topology/shape.h"

#include "viewer-export/spec/file/nodes.h"

#define SIZE_KEYS "dims", "size", "dimensions", "shape"
#define MEMBER_KEYS "members", "mapping", "ranks", "threads"
#define ROOT_KEYS "root", "center", "centre", "hub", "master"
#define ARITY_KEYS "arity", "degree", "fanout"
#define PERIOD_KEYS "periodic", "periods"

// The kinds in their order, and then other words for them.
static const char *const kind_names[] = {"mpi",   "ring",      "line",      "grid",  "torus",
                                         "tree",  "hypercube", "star",      "graph", "pipeline",
                                         "chain", "mesh",      "cartesian", NULL};
static const enum shape_kind synonyms[] = {SHAPE_LINE, SHAPE_LINE, SHAPE_GRID, SHAPE_NONE};

const char *shape_kind_name(enum shape_kind kind) { return kind == SHAPE_NONE ? NULL : kind_names[kind]; }

static bool read_kind(struct shape *shape, const struct spec_node *node, GError **error) {
  int index = shape->edges ? SHAPE_GRAPH : SHAPE_NONE;
  if (node)
    index = spec_choose(node, "topology", kind_names, error);
  shape->kind = index > SHAPE_GRAPH ? synonyms[index - SHAPE_GRAPH - 1] : (enum shape_kind)MAX(index, 0);
  return index >= 0;
}

static bool add_dimension(struct lattice *lattice, const struct spec_node *node, const char *text,
                          GError **error) {
  struct spec_node number = *node;
  number.text = text;
  gint64 size = 0;
  if (lattice->dimensions == SHAPE_MAX_DIMENSIONS)
    return spec_fail(node, error, "a topology may have at most %d dimensions", SHAPE_MAX_DIMENSIONS);
  if (!spec_read_integer(&number, 0, SHAPE_MAX_SIZE, &size, error))
    return false;
  lattice->sizes[lattice->dimensions++] = (guint)size;
  return true;
}

// Like 4, 2x3 or [2, 3].
static bool read_sizes(struct lattice *lattice, const struct spec_node *node, GError **error) {
  g_autoptr(GPtrArray) texts = spec_read_texts(node, "a size", error);
  for (guint i = 0; texts && i < texts->len; i++) {
    const struct spec_node *text = texts->pdata[i];
    g_auto(GStrv) factors = g_strsplit_set(text->text, "x,", SHAPE_MAX_DIMENSIONS + 1);
    for (char **factor = factors; *factor; factor++)
      if (!add_dimension(lattice, text, g_strstrip(*factor), error))
        return false;
  }
  return texts;
}

static bool read_extent(struct shape *shape, GError **error) {
  struct lattice *lattice = &shape->lattice;
  const struct spec_node *rows = spec_get(shape->node, "rows");
  const struct spec_node *columns = spec_get_any(shape->node, SPEC_WORDS("columns", "cols"));
  if (rows || columns)
    return add_dimension(lattice, rows ? rows : columns, rows ? rows->text : "0", error) &&
           add_dimension(lattice, columns ? columns : rows, columns ? columns->text : "0", error);
  const struct spec_node *node = spec_get_any(shape->node, SPEC_WORDS(SIZE_KEYS));
  if (!read_sizes(lattice, node, error))
    return false;
  bool has_sides = shape->kind == SHAPE_GRID || shape->kind == SHAPE_TORUS;
  if (!node || (has_sides && (lattice->dimensions != 1 || node->shape == SPEC_LIST)))
    return true;
  if (lattice->dimensions != 1)
    return spec_fail(node, error, "only a grid or a torus has several dimensions");
  // A single number counts the members, or else the dimensions.
  guint number = lattice->sizes[0];
  bool counts_dimensions =
      node != spec_get(shape->node, "size") && (has_sides || shape->kind == SHAPE_HYPERCUBE);
  if (counts_dimensions && number > SHAPE_MAX_DIMENSIONS)
    return spec_fail(node, error, "a topology may have at most %d dimensions", SHAPE_MAX_DIMENSIONS);
  *lattice = (struct lattice){.dimensions = counts_dimensions && has_sides ? number : 0};
  if (!counts_dimensions || !has_sides)
    shape->size = counts_dimensions ? 1U << number : number;
  return true;
}

static bool read_periods(struct shape *shape, GError **error) {
  const struct spec_node *node = spec_get_any(shape->node, SPEC_WORDS(PERIOD_KEYS));
  g_autoptr(GPtrArray) texts = spec_read_texts(node, "`periodic`", error);
  if (!texts)
    return false;
  if (texts->len > 1 && shape->lattice.dimensions && texts->len != shape->lattice.dimensions)
    return spec_fail(node, error, "expected one value for each of the %u dimensions",
                     shape->lattice.dimensions);
  bool is_periodic = shape->kind == SHAPE_RING || shape->kind == SHAPE_TORUS;
  for (guint i = 0; i < SHAPE_MAX_DIMENSIONS; i++) {
    const struct spec_node *text = i < texts->len ? texts->pdata[i] : NULL;
    if (text && g_strv_contains(SPEC_WORDS("0", "1"), text->text))
      is_periodic = *text->text == '1';
    else if (!spec_read_boolean(text, &is_periodic, error))
      return false;
    shape->lattice.is_periodic[i] = is_periodic;
  }
  return true;
}

static bool restrict_keys(const struct shape *shape, const char *const *keys, bool is_allowed,
                          const char *owner, GError **error) {
  const struct spec_node *node = spec_get_any(shape->node, keys);
  return is_allowed || !node ||
         spec_fail(node, error, "only a topology of kind %s takes `%s`", owner, keys[0]);
}

static bool check_names(const struct spec_node *node, const char *what, GError **error) {
  return spec_expect_map(node, what, NULL, error) &&
         (spec_count(node) <= SHAPE_MAX_NAMES ||
          spec_fail(node, error, "%s may have at most %d entries", what, SHAPE_MAX_NAMES));
}

bool shape_read(struct shape *shape, const struct spec_node *node, GError **error) {
  *shape = (struct shape){node, .arity = 2};
  bool is_bare = node && node->shape == SPEC_TEXT;
  if (!is_bare && !spec_expect_map(node, "the topology",
                                   SPEC_WORDS("kind", "type", "over", SIZE_KEYS, "rows", "columns", "cols",
                                              PERIOD_KEYS, MEMBER_KEYS, ROOT_KEYS, ARITY_KEYS, "edges",
                                              "directed", "neighbours", "neighbors", "roles", "where"),
                                   error))
    return false;
  const char *const *alike[] = {SPEC_WORDS(MEMBER_KEYS),       SPEC_WORDS(ROOT_KEYS),
                                SPEC_WORDS(ARITY_KEYS),        SPEC_WORDS(PERIOD_KEYS),
                                SPEC_WORDS("columns", "cols"), SPEC_WORDS("neighbours", "neighbors"),
                                SPEC_WORDS("kind", "type")};
  for (size_t i = 0; i < G_N_ELEMENTS(alike); i++)
    if (!spec_expect_one(node, alike[i], error))
      return false;
  shape->members = spec_get_any(node, SPEC_WORDS(MEMBER_KEYS));
  shape->root = spec_get_any(node, SPEC_WORDS(ROOT_KEYS));
  shape->edges = spec_get(node, "edges");
  shape->neighbours = spec_get_any(node, SPEC_WORDS("neighbours", "neighbors"));
  shape->roles = spec_get(node, "roles");
  shape->where = spec_get(node, "where");
  const struct spec_node *over = spec_get(node, "over");
  int over_index = spec_get(node, "threads") ? SHAPE_OVER_THREADS - 1 : -1;
  if (over && (over_index = spec_choose(over, "value", SPEC_WORDS("ranks", "threads"), error)) < 0)
    return false;
  shape->over = (enum shape_over)(over_index + 1);
  gint64 arity = shape->arity;
  if (!read_kind(shape, is_bare ? node : spec_get_any(node, SPEC_WORDS("kind", "type")), error) ||
      !read_extent(shape, error) || !read_periods(shape, error) ||
      !spec_read_integer(spec_get_any(node, SPEC_WORDS(ARITY_KEYS)), 1, SHAPE_MAX_SIZE, &arity, error))
    return false;
  shape->arity = (guint)arity;
  enum shape_kind kind = shape->kind;
  return spec_read_boolean(spec_get(node, "directed"), &shape->is_directed, error) &&
         check_names(shape->neighbours, "`neighbours`", error) &&
         check_names(shape->roles, "`roles`", error) &&
         restrict_keys(shape, SPEC_WORDS("edges"), kind == SHAPE_GRAPH || kind == SHAPE_TREE, "graph or tree",
                       error) &&
         restrict_keys(shape, SPEC_WORDS(ARITY_KEYS), kind == SHAPE_TREE, "tree", error) &&
         restrict_keys(shape, SPEC_WORDS(ROOT_KEYS), kind == SHAPE_TREE || kind == SHAPE_STAR, "tree or star",
                       error) &&
         restrict_keys(shape, SPEC_WORDS(PERIOD_KEYS), shape_is_lattice(kind), "grid, torus, ring or line",
                       error) &&
         restrict_keys(shape, SPEC_WORDS("rows", "columns", "cols"),
                       kind == SHAPE_GRID || kind == SHAPE_TORUS, "grid or torus", error) &&
         restrict_keys(shape, SPEC_WORDS("directed"),
                       kind == SHAPE_GRAPH || kind == SHAPE_RING || kind == SHAPE_LINE, "graph, ring or line",
                       error);
}
