// Lays a topology out in the plane.
#include "viewer-export/spec/topology/topology.h"

#include <math.h>

static void lay_out_circle(const struct topology *topology, struct spot *spots) {
  const struct relation *center =
      topology->kind == SHAPE_STAR ? topology_relation(topology, "center", NULL) : NULL;
  const GArray *middle = center ? center->holders : NULL;
  guint count = topology->members->len - (middle ? middle->len : 0);
  for (guint i = 0, step = 0; i < topology->members->len; i++) {
    if (positions_contain(middle, (int)i))
      continue;
    double angle = 2 * G_PI * step++ / count;
    spots[i] = (struct spot){sin(angle), -cos(angle)};
  }
}

// Further dimensions repeat the plane of those before, in turn to the right and below.
static void lay_out_lattice(const struct lattice *lattice, guint count, struct spot *spots) {
  for (guint position = 0; position < count; position++) {
    double strides[] = {1, 1};
    for (guint i = 0; i < lattice->dimensions; i++) {
      guint dimension = i < 2 && lattice->dimensions > 1 ? 1 - i : i;
      guint below = 1;
      for (guint k = dimension + 1; k < lattice->dimensions; k++)
        below *= lattice->sizes[k];
      *(i % 2 ? &spots[position].y : &spots[position].x) +=
          strides[i % 2] * (double)(guint)(position / below % lattice->sizes[dimension]);
      strides[i % 2] = strides[i % 2] * lattice->sizes[dimension] + 0.5;
    }
  }
}

static void lay_out_tree(const struct topology *topology, struct spot *spots) {
  guint count = topology->members->len;
  const struct relation *parents = topology_relation(topology, "parent", NULL);
  g_autofree guint *widths = g_new0(guint, count + 1);
  for (guint i = 0; i < count; i++) {
    guint depth = 0;
    for (const GArray *above = relation_peers(parents, (int)i); above && depth < count; depth++)
      above = relation_peers(parents, g_array_index(above, int, 0));
    spots[i] = (struct spot){widths[depth]++, depth};
  }
  for (guint i = 0; i < count; i++)
    spots[i].x = (spots[i].x + 0.5) / widths[(guint)spots[i].y];
}

static double scale(double value, double least, double most) {
  return most - least > 1e-9 ? (value - least) / (most - least) : 0.5;
}

struct spot *topology_lay_out(const struct topology *topology) {
  guint count = topology->members->len;
  struct spot *spots = g_new0(struct spot, count + 1);
  struct lattice cube = {0};
  while (1U << cube.dimensions < count && cube.dimensions < SHAPE_MAX_DIMENSIONS)
    cube.sizes[cube.dimensions++] = 2;
  if (topology->kind == SHAPE_HYPERCUBE)
    lay_out_lattice(&cube, count, spots);
  else if (shape_is_lattice(topology->kind) && topology->kind != SHAPE_RING)
    lay_out_lattice(&topology->lattice, count, spots);
  else if (topology->kind == SHAPE_TREE)
    lay_out_tree(topology, spots);
  else
    lay_out_circle(topology, spots);
  struct spot least = spots[0];
  struct spot most = spots[0];
  for (guint i = 0; i < count; i++) {
    least = (struct spot){MIN(least.x, spots[i].x), MIN(least.y, spots[i].y)};
    most = (struct spot){MAX(most.x, spots[i].x), MAX(most.y, spots[i].y)};
  }
  for (guint i = 0; i < count; i++)
    spots[i] = (struct spot){scale(spots[i].x, least.x, most.x), scale(spots[i].y, least.y, most.y)};
  return spots;
}
