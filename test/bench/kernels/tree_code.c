// Gravity by a shared octree. All threads insert their bodies under a lock for each cell, then walk the tree.
#include "kernel.h"

#include <math.h>
#include <string.h>

enum { BODIES = 16384, CELLS = 4 * BODIES, STEPS = 32 };
static const double opening_angle = 0.8, softening = 1e-4, time_step = 1e-3, root_size = 8;

struct node {
  double position[3];
  double mass;
  int is_cell;
};

struct body {
  struct node node;
  double velocity[3];
};

struct cell {
  struct node node;
  struct node *children[8];
  pthread_mutex_t lock;
};

static struct body bodies[BODIES];
static struct cell *cells;
static struct cell *root;

static struct cell *make_cell(struct cell **pool) {
  struct cell *cell = (*pool)++;
  memset(cell, 0, sizeof *cell);
  cell->node.is_cell = 1;
  pthread_mutex_init(&cell->lock, NULL);
  return cell;
}

static int octant_of(const struct node *node, int level) {
  int octant = 0;
  for (int axis = 0; axis < 3; axis++)
    octant |= (int)((uint64_t)((node->position[axis] / root_size + 0.5) * (double)(2ULL << level)) & 1)
              << axis;
  return octant;
}

static void insert(struct body *body, struct cell **pool) {
  struct cell *cell = root;
  for (int level = 0;; level++) {
    struct node **slot = &cell->children[octant_of(&body->node, level)];
    struct node *child = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
    if (!child || !child->is_cell) {
      pthread_mutex_lock(&cell->lock);
      child = *slot;
      if (child && !child->is_cell) {
        struct cell *split = make_cell(pool);
        split->children[octant_of(child, level + 1)] = child;
        child = &split->node;
      }
      __atomic_store_n(slot, child ? child : &body->node, __ATOMIC_RELEASE);
      pthread_mutex_unlock(&cell->lock);
    }
    if (!child)
      return;
    cell = (struct cell *)child;
  }
}

static void weigh(struct cell *cell) {
  for (int i = 0; i < 8; i++) {
    struct node *child = cell->children[i];
    if (!child)
      continue;
    if (child->is_cell)
      weigh((struct cell *)child);
    cell->node.mass += child->mass;
    for (int axis = 0; axis < 3; axis++)
      cell->node.position[axis] += child->mass * child->position[axis];
  }
  for (int axis = 0; axis < 3; axis++)
    cell->node.position[axis] /= cell->node.mass;
}

static void attract(const struct body *body, const struct node *node, double size, double *acceleration) {
  double offset[3];
  double square = softening;
  for (int axis = 0; axis < 3; axis++) {
    offset[axis] = node->position[axis] - body->node.position[axis];
    square += offset[axis] * offset[axis];
  }
  if (node->is_cell && size * size > opening_angle * opening_angle * square) {
    for (int i = 0; i < 8; i++)
      if (((const struct cell *)node)->children[i])
        attract(body, ((const struct cell *)node)->children[i], size / 2, acceleration);
    return;
  }
  double pull = node->mass / (square * sqrt(square));
  for (int axis = 0; axis < 3; axis++)
    acceleration[axis] += pull * offset[axis];
}

static void work(int me) {
  struct body *first = bodies + share_start(BODIES, me);
  struct body *end = bodies + share_start(BODIES, me + 1);
  double(*accelerations)[3] = allocate((size_t)(end - first), sizeof *accelerations);
  for (long step = 0; step < scaled(STEPS); step++) {
    struct cell *pool = cells + share_start(CELLS, me);
    if (me == 0)
      root = make_cell(&pool);
    barrier();
    for (struct body *body = first; body < end; body++)
      insert(body, &pool);
    barrier();
    if (me == 0)
      weigh(root);
    barrier();
    memset(accelerations, 0, (size_t)(end - first) * sizeof *accelerations);
    for (struct body *body = first; body < end; body++)
      attract(body, &root->node, root_size, accelerations[body - first]);
    barrier();
    for (struct body *body = first; body < end; body++)
      for (int axis = 0; axis < 3; axis++) {
        body->velocity[axis] += time_step * accelerations[body - first][axis];
        body->node.position[axis] += time_step * body->velocity[axis];
      }
  }
  free(accelerations);
}

int main(int count, char **arguments) {
  read_arguments(count, arguments);
  cells = allocate(CELLS, sizeof *cells);
  uint64_t seed = 1;
  for (struct body *body = bodies; body < bodies + BODIES; body++) {
    body->node.mass = 1.0 / BODIES;
    for (int axis = 0; axis < 3; axis++)
      body->node.position[axis] = next_fraction(&seed) + next_fraction(&seed) - 1;
  }
  run_team(work);
  printf("first body at %.12f\n", bodies[0].node.position[0]);
}
