// The input is a spec file. Its topology is laid over a few ranks and threads, and its patterns take some
// steps.
#include "viewer-export/spec/matcher.h"
#include "viewer-export/spec/specification.h"
#include "viewer-export/spec/topology/topology.h"

enum { MEMBERS = 8, STEPS = 12 };

static bool accept_most(void *step, struct matcher_item item) {
  return (item.event->name + *(guint *)step) % 3 != 0;
}

static void follow(const struct pattern *pattern) {
  struct matcher *matcher = matcher_new(pattern, NULL);
  for (guint step = 0; step < STEPS && matcher_step(matcher, accept_most, &step) != MATCHER_TOO_AMBIGUOUS;)
    step++;
  bool begins_iteration = false;
  g_array_unref(matcher_expect(matcher, &begins_iteration));
  matcher_free(matcher);
}

// Every failure says where it is.
static void expect_cause(const void *result, GError **error) {
  g_assert(!result != !*error);
  g_assert(!*error || g_str_has_prefix((*error)->message, "input.yaml:"));
  g_clear_error(error);
}

static void lay_over(const struct specification *specification, bool has_threads) {
  g_autoptr(GArray) population = g_array_new(false, false, sizeof(struct member));
  for (uint32_t i = 0; i < MEMBERS; i++) {
    struct member member = {has_threads ? 0 : i, has_threads ? (int64_t)i : -1, i == 1 ? "reader" : "",
                            i || !has_threads, i};
    g_array_append_val(population, member);
  }
  GError *error = NULL;
  struct topology *topology = topology_new(&specification->shape, population, NULL, &error);
  expect_cause(topology, &error);
  if (!topology)
    return;
  for (guint i = 0; i < topology->members->len; i++)
    g_free(topology_label(topology, i));
  g_array_unref(topology_list_edges(topology));
  for (guint i = 0; i < specification->loops->len; i++) {
    const struct loop *loop = &g_array_index(specification->loops, struct loop, i);
    g_autoptr(GArray) chosen = members_choose(topology->members, topology, loop->ranks, &error);
    expect_cause(chosen, &error);
  }
  topology_free(topology);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  GError *error = NULL;
  struct specification *specification =
      specification_read(spec_parse("input.yaml", (const char *)data, size, &error), &error);
  expect_cause(specification, &error);
  if (!specification)
    return 0;
  lay_over(specification, false);
  lay_over(specification, true);
  for (guint i = 0; i < specification->loops->len; i++)
    follow(g_array_index(specification->loops, struct loop, i).pattern);
  if (specification->order)
    follow(specification->order);
  specification_free(specification);
  return 0;
}
