// What a topology's directions, roles and members are called.
#include "viewer-export/spec/topology/topology.h"

const struct relation *topology_relation(const struct topology *topology, const char *name, bool *is_plural) {
  if (is_plural)
    *is_plural = g_hash_table_contains(topology->plurals, name);
  return g_hash_table_lookup(topology->by_name, name);
}

static int compare_words(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char **topology_list_names(const struct topology *topology, bool only_roles) {
  guint count = 0;
  const char **names = (const char **)g_hash_table_get_keys_as_array(topology->by_name, &count);
  guint kept = 0;
  for (guint i = 0; i < count; i++)
    if (!only_roles || topology_relation(topology, names[i], NULL)->holders)
      names[kept++] = names[i];
  names[kept] = NULL;
  qsort((void *)names, kept, sizeof *names, compare_words);
  return names;
}

const GArray *relation_peers(const struct relation *relation, int position) {
  if (relation->holders)
    return relation->holders->len ? relation->holders : NULL;
  return position < 0 ? NULL : relation->peers[position];
}

guint topology_count_missing(const struct topology *topology, const struct relation *relation, int position,
                             GArray *again) {
  struct relation *const *sides = (struct relation **)topology->relations->pdata + relation->first_side;
  guint missing = 0;
  for (guint i = 0; i < relation->side_count; i++) {
    const GArray *peers = relation_peers(sides[i], position);
    missing += !peers;
    bool is_known = false;
    for (guint k = 0; again && peers && k < i; k++)
      is_known |= positions_contain(relation_peers(sides[k], position), g_array_index(peers, int, 0));
    if (is_known)
      g_array_append_vals(again, peers->data, 1);
  }
  return missing;
}

bool *flags_new(size_t count) { return g_new0(bool, count + 1); }

int positions_compare(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

bool positions_contain(const GArray *sorted, int position) {
  return sorted && sorted->len &&
         bsearch(&position, sorted->data, sorted->len, sizeof position, positions_compare);
}

const struct relation *topology_direction(const struct topology *topology, int from, int to) {
  for (guint i = 0; i < topology->relations->len; i++) {
    const struct relation *relation = topology->relations->pdata[i];
    if (relation->peers && positions_contain(relation_peers(relation, from), to))
      return relation;
  }
  return NULL;
}

void topology_coordinates(const struct topology *topology, guint position, guint *coordinates) {
  for (guint i = topology->lattice.dimensions; i-- > 0; position /= topology->lattice.sizes[i])
    coordinates[i] = position % topology->lattice.sizes[i];
}

char *topology_label(const struct topology *topology, guint position) {
  GString *label = g_string_new(NULL);
  if (shape_is_lattice(topology->kind)) {
    guint coordinates[SHAPE_MAX_DIMENSIONS] = {0};
    topology_coordinates(topology, position, coordinates);
    for (guint i = 0; i < topology->lattice.dimensions; i++)
      g_string_append_printf(label, "%c%u", i ? ',' : '(', coordinates[i]);
    g_string_append_c(label, ')');
  }
  for (guint bit = topology->members->len / 2; bit && topology->kind == SHAPE_HYPERCUBE; bit /= 2)
    g_string_append_c(label, position & bit ? '1' : '0');
  for (guint i = 0; i < topology->relations->len; i++) {
    const struct relation *role = topology->relations->pdata[i];
    if (role->is_shown && positions_contain(role->holders, (int)position))
      g_string_append_printf(label, "%s%s", label->len ? " " : "", role->name);
  }
  return g_string_free(label, false);
}

char *topology_describe(const struct topology *topology) {
  GString *text = g_string_new(NULL);
  guint dimensions = shape_is_lattice(topology->kind) ? topology->lattice.dimensions : 0;
  for (guint i = 0; dimensions > 1 && i < dimensions; i++)
    g_string_append_printf(text, "%u%c", topology->lattice.sizes[i], i + 1 < dimensions ? 'x' : ' ');
  g_string_append(text, topology->kind ? shape_kind_name(topology->kind) : "topology");
  return g_string_free(text, false);
}
