#include "viewer-export/checks/lock_order.h"

#include "viewer-export/analysis/objects.h"

enum {
  MAX_NESTINGS = 1 << 21,
  MAX_SEARCH_STEPS = 5 * 1000 * 1000,
  MAX_CYCLE = 4096,
  SHORT_CYCLE = 3,
  MAX_CALLERS = 6,
  MAX_SHOWN_STEPS = 6,
  MAX_GUARDS = 64,
};

// A thread has taken one lock while it held another.
struct nesting {
  struct hold outer;
  struct hold inner;
  GArray *guards; // of struct hold: all that it held
  const struct trace_site *callers[MAX_CALLERS];
  struct node *to;
};

struct node {
  guint number;
  GHashTable *by_inner; // lock -> GPtrArray of struct nesting
  GPtrArray *nestings;  // owns them
  guint incoming;
  bool is_on_path;
};

struct lock_order {
  GHashTable *by_lock; // of struct node
  GPtrArray *nodes;
  guint nesting_count;
  bool is_cut_short;
  // For the search.
  struct findings *findings;
  GPtrArray *path; // of struct nesting
  struct object_names *names;
  uint64_t steps;
};

static void free_nesting(void *nesting) {
  g_array_unref(((struct nesting *)nesting)->guards);
  g_free(nesting);
}

static void free_node(void *untyped) {
  struct node *node = untyped;
  g_hash_table_unref(node->by_inner);
  g_ptr_array_unref(node->nestings);
  g_free(node);
}

struct lock_order *lock_order_new(void) {
  struct lock_order order = {g_hash_table_new(NULL, NULL), g_ptr_array_new_with_free_func(free_node),
                             .path = g_ptr_array_new(), .names = objects_new_names()};
  return g_memdup2(&order, sizeof order);
}

static struct node *node_of(struct lock_order *order, uint64_t lock) {
  struct node *node = g_hash_table_lookup(order->by_lock, GSIZE_TO_POINTER(lock));
  if (!node) {
    struct node fresh = {order->nodes->len,
                         g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
                         .nestings = g_ptr_array_new_with_free_func(free_nesting)};
    g_ptr_array_add(order->nodes, node = g_memdup2(&fresh, sizeof fresh));
    g_hash_table_insert(order->by_lock, GSIZE_TO_POINTER(lock), node);
  }
  return node;
}

// Whether whatever can deadlock with the new one can with the known one too.
static bool covers(const struct nesting *known, const GArray *holds, const struct hold *taken) {
  for (guint i = 0; i < known->guards->len; i++) {
    const struct hold *guard = &g_array_index(known->guards, struct hold, i);
    const struct hold *held = holds_find(holds, guard->lock);
    if (!held || (held->is_shared != guard->is_shared))
      return false;
  }
  return taken->is_shared || !known->inner.is_shared;
}

// A few threads stand for all that do the same.
static bool is_known(const GPtrArray *variants, const GArray *holds, const struct hold *taken) {
  enum { ENOUGH_THREADS = 4, MAX_VARIANTS = 64 };
  guint count = 0;
  for (guint i = 0; i < variants->len; i++) {
    const struct nesting *known = variants->pdata[i];
    if (covers(known, holds, taken) &&
        (known->inner.place.event.thread == taken->place.event.thread || ++count == ENOUGH_THREADS))
      return true;
  }
  return variants->len >= MAX_VARIANTS;
}

void lock_order_add(struct lock_order *order, const struct seen_thread *thread, const GArray *holds,
                    const struct hold *taken) {
  g_autoptr(GArray) guards = NULL;
  for (guint i = holds->len - MIN(holds->len, MAX_GUARDS); i < holds->len; i++) {
    const struct hold *outer = &g_array_index(holds, struct hold, i);
    if ((order->is_cut_short |= order->nesting_count == MAX_NESTINGS))
      return;
    struct node *from = node_of(order, outer->identity);
    GPtrArray *variants = g_hash_table_lookup(from->by_inner, GSIZE_TO_POINTER(taken->identity));
    if (!variants)
      g_hash_table_insert(from->by_inner, GSIZE_TO_POINTER(taken->identity), variants = g_ptr_array_new());
    if (is_known(variants, holds, taken))
      continue;
    // Of very many locks, the first are the likeliest guards.
    if (!guards)
      guards = g_array_append_vals(g_array_new(false, false, sizeof *outer), holds->data,
                                   MIN(holds->len, MAX_GUARDS));
    struct nesting *nesting = g_new(struct nesting, 1);
    *nesting = (struct nesting){*outer, *taken, g_array_ref(guards), .to = node_of(order, taken->identity)};
    for (guint k = 0; k < MIN(thread->functions->len, MAX_CALLERS); k++)
      nesting->callers[k] = thread->functions->pdata[thread->functions->len - 1 - k];
    g_ptr_array_add(variants, nesting);
    g_ptr_array_add(from->nestings, nesting);
    nesting->to->incoming++;
    order->nesting_count++;
  }
}

static void add_callers(struct finding_location *location, const struct nesting *nesting) {
  const GArray *frames = location->frames;
  for (guint i = 0; i < MAX_CALLERS && nesting->callers[i]; i++) {
    const char *last =
        frames->len ? g_array_index(frames, struct symbols_frame, frames->len - 1).function : NULL;
    if (!nesting->callers[i]->id || (!i && g_strcmp0(last, nesting->callers[i]->function) == 0))
      continue;
    finding_add_site(location, nesting->callers[i]);
    g_array_index(frames, struct symbols_frame, frames->len - 1).is_definition = true;
  }
}

static const char *name_of(const struct lock_order *order, const struct hold *hold) {
  return objects_name(order->names, hold->place.event.thread->process, hold->lock);
}

static void report(struct lock_order *order) {
  enum { COST = 100 };
  const GPtrArray *path = order->path;
  struct finding *finding = finding_new(
      FINDING_lock_order, "%u threads take %u locks in a cycle, and could deadlock", path->len, path->len);
  for (guint i = 0; i < MIN(path->len, MAX_SHOWN_STEPS); i++) {
    const struct nesting *step = path->pdata[i];
    add_callers(place_add(finding, &step->inner.place, "takes the lock %s", name_of(order, &step->inner)),
                step);
    place_add(finding, &step->outer.place, "holds the lock %s meanwhile, since",
              name_of(order, &step->outer));
  }
  findings_add(order->findings, finding);
  order->steps += COST;
}

static bool blocks(const struct nesting *waiter, const struct nesting *holder) {
  return !waiter->inner.is_shared || !holder->outer.is_shared;
}

static bool can_extend(struct lock_order *order, const struct nesting *next) {
  const GPtrArray *path = order->path;
  order->steps += path->len + 1;
  for (guint i = 0; i < path->len; i++) {
    const struct nesting *step = path->pdata[i];
    if (step->inner.place.event.thread == next->inner.place.event.thread ||
        holds_exclude(step->guards, next->guards))
      return false;
  }
  return !path->len || blocks(path->pdata[path->len - 1], next);
}

// Finds the cycles of `least` to `most` steps in which `start` has the lowest number.
static void search(struct lock_order *order, const struct node *start, struct node *node, guint least,
                   guint most) {
  GPtrArray *path = order->path;
  node->is_on_path = true;
  for (guint i = 0; i < node->nestings->len && order->steps < MAX_SEARCH_STEPS; i++) {
    struct nesting *next = node->nestings->pdata[i];
    bool closes = next->to == start;
    bool leads_on = next->to->number > start->number && !next->to->is_on_path && path->len + 1 < most;
    order->steps++;
    if (!(closes || leads_on) || !can_extend(order, next))
      continue;
    g_ptr_array_add(path, next);
    if (!closes)
      search(order, start, next->to, least, most);
    else if (path->len >= least && blocks(next, path->pdata[0]))
      report(order);
    g_ptr_array_set_size(path, (gint)path->len - 1);
  }
  node->is_on_path = false;
}

// Takes away the locks that no cycle leads to, which in an orderly program is all of them.
static void prune(const struct lock_order *order) {
  GQueue sources = G_QUEUE_INIT;
  for (guint i = 0; i < order->nodes->len; i++)
    if (!((struct node *)order->nodes->pdata[i])->incoming)
      g_queue_push_tail(&sources, order->nodes->pdata[i]);
  for (struct node *node; (node = g_queue_pop_head(&sources));) {
    for (guint i = 0; i < node->nestings->len; i++) {
      struct node *to = ((struct nesting *)node->nestings->pdata[i])->to;
      if (!--to->incoming)
        g_queue_push_tail(&sources, to);
    }
  }
}

void lock_order_finish(struct lock_order *order, struct findings *findings) {
  order->findings = findings;
  prune(order);
  for (guint length = 2; length <= SHORT_CYCLE + 1; length++) {
    for (guint i = 0; i < order->nodes->len; i++) {
      struct node *start = order->nodes->pdata[i];
      if (start->incoming)
        search(order, start, start, length, length > SHORT_CYCLE ? MAX_CYCLE : length);
    }
  }
  if (order->is_cut_short || order->steps >= MAX_SEARCH_STEPS)
    findings_skip(findings, FINDING_BIT(lock_order), "too many locks are nested to search all cycles");
  g_hash_table_unref(order->by_lock);
  g_ptr_array_unref(order->nodes);
  g_ptr_array_unref(order->path);
  objects_free_names(order->names);
  g_free(order);
}
