#include "viewer-export/spec/matcher.h"

#include <stdint.h>

enum { MOST_WORK_IN_A_STEP = 1 << 20, FEWEST_TO_SWEEP = 1 << 16 };

// Equal terms are one object. The null term matches only the empty series.
struct term {
  enum pattern_kind kind;
  struct matcher_item item;
  struct term *left; // a repetition's body
  struct term *right;
  guint least;
  guint most;
  bool is_main_loop;
  // These follow from the rest.
  bool may_be_empty;
  guint64 visit;
};

// One way to read the events so far. Of two with the same rest the earlier is kept, which is the one that
// stays longest in each repetition.
struct reading {
  struct term *rest;
  guint64 iterations;
  const struct pattern_part *last;
};

struct matcher {
  const struct pattern *pattern;
  GHashTable *terms;
  guint sweep_size;
  guint64 visit;
  GArray *readings;
  // Of the step under way.
  GArray *next;
  matcher_test *test;
  void *context;
  guint work;
};

static guint hash_term(const void *data) {
  const struct term *term = data;
  guint64 fields[] = {term->kind,
                      (uintptr_t)term->item.event,
                      (guint64)term->item.peer,
                      (uintptr_t)term->left,
                      (uintptr_t)term->right,
                      term->least,
                      term->most};
  guint64 hash = 0;
  for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
    hash = (hash + fields[i]) * 0x9e3779b97f4a7c15;
  return (guint)(hash >> 32);
}

static gboolean are_equal(const void *first, const void *second) {
  const struct term *a = first;
  const struct term *b = second;
  return a->kind == b->kind && a->item.event == b->item.event && a->item.peer == b->item.peer &&
         a->left == b->left && a->right == b->right && a->least == b->least && a->most == b->most &&
         a->is_main_loop == b->is_main_loop;
}

static bool may_be_empty(const struct term *term) { return !term || term->may_be_empty; }

static struct term *intern(struct matcher *matcher, struct term term) {
  struct term *known = g_hash_table_lookup(matcher->terms, &term);
  if (!known)
    g_hash_table_add(matcher->terms, known = g_memdup2(&term, sizeof term));
  return known;
}

static struct term *combine(struct matcher *matcher, enum pattern_kind kind, struct term *left,
                            struct term *right) {
  if (kind != PATTERN_CHOICE && (!left || !right))
    return left ? left : right;
  bool is_optional = kind == PATTERN_CHOICE ? may_be_empty(left) || may_be_empty(right)
                                            : may_be_empty(left) && may_be_empty(right);
  return intern(matcher, (struct term){kind, .left = left, .right = right, .may_be_empty = is_optional});
}

static struct term *repeat(struct matcher *matcher, struct term *body, guint least, guint most,
                           bool is_main) {
  least = may_be_empty(body) ? 0 : least;
  return body && most ? intern(matcher, (struct term){PATTERN_REPEAT, .left = body, .least = least, most,
                                                      is_main, .may_be_empty = !least})
                      : NULL;
}

// Pairs neighbours until one term is left, which keeps terms shallow. Frees the array.
static struct term *combine_all(struct matcher *matcher, enum pattern_kind kind, GPtrArray *terms) {
  for (guint step = 1; step < terms->len; step *= 2)
    for (guint i = 0; i + step < terms->len; i += 2 * step)
      terms->pdata[i] = combine(matcher, kind, terms->pdata[i], terms->pdata[i + step]);
  struct term *whole = terms->len ? terms->pdata[0] : NULL;
  g_ptr_array_unref(terms);
  return whole;
}

static struct term *with_peer(struct matcher *matcher, const struct pattern_part *event, int peer) {
  return intern(matcher, (struct term){PATTERN_EVENT, .item = {event, peer}});
}

static struct term *with_each(struct matcher *matcher, const struct pattern_part *event,
                              const GArray *peers) {
  GPtrArray *terms = g_ptr_array_new();
  for (guint i = 0; peers && i < peers->len; i++)
    g_ptr_array_add(terms, with_peer(matcher, event, g_array_index(peers, int, i)));
  return combine_all(matcher, PATTERN_ANY_ORDER, terms);
}

static struct term *bind(struct matcher *matcher, const struct pattern_part *event,
                         struct matcher_binding binding) {
  struct term *term =
      binding.each ? with_each(matcher, event, binding.each) : with_peer(matcher, event, MATCHER_ANY_PEER);
  struct term *again = repeat(matcher, with_each(matcher, event, binding.again), 0, 1, false);
  struct term *missing =
      repeat(matcher, with_peer(matcher, event, MATCHER_NO_PEER), 0, binding.missing, false);
  term = combine(matcher, PATTERN_ANY_ORDER, term, combine(matcher, PATTERN_ANY_ORDER, again, missing));
  return binding.is_optional ? combine(matcher, PATTERN_CHOICE, term, NULL) : term;
}

// NOLINTBEGIN(misc-no-recursion): as deep as the pattern, which is limited
static struct term *build(struct matcher *matcher, const struct pattern_part *part,
                          const struct matcher_binding *bindings) {
  if (part->kind == PATTERN_EVENT)
    return bind(matcher, part, bindings ? bindings[part->first_event] : (struct matcher_binding){0});
  GPtrArray *terms = g_ptr_array_new();
  for (guint i = 0; i < part->parts->len; i++)
    g_ptr_array_add(terms, build(matcher, part->parts->pdata[i], bindings));
  struct term *term = combine_all(matcher, part->kind, terms);
  return part->kind == PATTERN_REPEAT
             ? repeat(matcher, term, part->least, part->most, part == matcher->pattern->main_loop)
             : term;
}

static struct reading *next_at(const struct matcher *matcher, guint index) {
  return &g_array_index(matcher->next, struct reading, index);
}

static void derive(struct matcher *matcher, const struct term *term, guint64 iterations);

// Derives `term`, and puts each result between `before` and `after`, one of which is null.
static void derive_within(struct matcher *matcher, const struct term *term, guint64 iterations,
                          enum pattern_kind kind, struct term *before, struct term *after) {
  guint first = matcher->next->len;
  derive(matcher, term, iterations);
  for (guint i = first; i < matcher->next->len && ++matcher->work < MOST_WORK_IN_A_STEP; i++) {
    struct term **rest = &next_at(matcher, i)->rest;
    *rest = before ? combine(matcher, kind, before, *rest) : combine(matcher, kind, *rest, after);
  }
}

// Adds what may remain of the term after the event.
static void derive(struct matcher *matcher, const struct term *term, guint64 iterations) {
  if (!term || ++matcher->work >= MOST_WORK_IN_A_STEP)
    return;
  if (term->kind == PATTERN_EVENT) {
    if (matcher->test(matcher->context, term->item))
      g_array_append_val(matcher->next, ((struct reading){NULL, iterations, term->item.event}));
  } else if (term->kind == PATTERN_REPEAT) {
    struct term *others = repeat(matcher, term->left, term->least - (term->least > 0),
                                 term->most - (term->most != PATTERN_UNBOUNDED), term->is_main_loop);
    derive_within(matcher, term->left, iterations + term->is_main_loop, PATTERN_SEQUENCE, NULL, others);
  } else {
    derive_within(matcher, term->left, iterations,
                  term->kind == PATTERN_CHOICE ? PATTERN_SEQUENCE : term->kind, NULL,
                  term->kind == PATTERN_CHOICE ? NULL : term->right);
    if (term->kind == PATTERN_ANY_ORDER)
      derive_within(matcher, term->right, iterations, term->kind, term->left, NULL);
    else if (term->kind == PATTERN_CHOICE || may_be_empty(term->left))
      derive(matcher, term->right, iterations);
  }
}

static void visit_all(struct term *term, guint64 visit) {
  if (!term || term->visit == visit)
    return;
  term->visit = visit;
  visit_all(term->left, visit);
  visit_all(term->right, visit);
}
// NOLINTEND(misc-no-recursion)

static gboolean is_unused(void *term, void *value G_GNUC_UNUSED, void *matcher) {
  return ((struct term *)term)->visit != ((struct matcher *)matcher)->visit;
}

// Counts and large groups keep making new terms.
static void sweep(struct matcher *matcher) {
  matcher->visit++;
  for (guint i = 0; i < matcher->readings->len; i++)
    visit_all(g_array_index(matcher->readings, struct reading, i).rest, matcher->visit);
  g_hash_table_foreach_remove(matcher->terms, is_unused, matcher);
  matcher->sweep_size = 2 * g_hash_table_size(matcher->terms) + FEWEST_TO_SWEEP;
}

struct matcher *matcher_new(const struct pattern *pattern, const struct matcher_binding *bindings) {
  struct matcher *matcher = g_new(struct matcher, 1);
  *matcher = (struct matcher){pattern, g_hash_table_new_full(hash_term, are_equal, g_free, NULL),
                              FEWEST_TO_SWEEP, .readings = g_array_new(false, false, sizeof(struct reading)),
                              .next = g_array_new(false, false, sizeof(struct reading))};
  struct reading start = {.rest = build(matcher, pattern->root, bindings)};
  g_array_append_val(matcher->readings, start);
  return matcher;
}

void matcher_free(struct matcher *matcher) {
  g_hash_table_unref(matcher->terms);
  g_array_unref(matcher->readings);
  g_array_unref(matcher->next);
  g_free(matcher);
}

static void derive_readings(struct matcher *matcher, guint count, matcher_test *test, void *context) {
  matcher->test = test;
  matcher->context = context;
  matcher->work = 0;
  g_array_set_size(matcher->next, 0);
  for (guint i = 0; i < count; i++) {
    const struct reading *reading = &g_array_index(matcher->readings, struct reading, i);
    derive(matcher, reading->rest, reading->iterations);
  }
}

static void drop_repeats(struct matcher *matcher) {
  struct term empty = {0};
  guint kept = 0;
  matcher->visit++;
  for (guint i = 0; i < matcher->next->len; i++) {
    struct term *rest = next_at(matcher, i)->rest ? next_at(matcher, i)->rest : &empty;
    if (rest->visit != matcher->visit)
      *next_at(matcher, kept++) = *next_at(matcher, i);
    rest->visit = matcher->visit;
  }
  g_array_set_size(matcher->next, kept);
}

enum matcher_outcome matcher_step(struct matcher *matcher, matcher_test *test, void *context) {
  if (g_hash_table_size(matcher->terms) > matcher->sweep_size)
    sweep(matcher);
  derive_readings(matcher, matcher->readings->len, test, context);
  drop_repeats(matcher);
  if (matcher->work >= MOST_WORK_IN_A_STEP || matcher->next->len > MATCHER_MAX_READINGS)
    return MATCHER_TOO_AMBIGUOUS;
  if (!matcher->next->len)
    return MATCHER_DEPARTS;
  GArray *old = matcher->readings;
  matcher->readings = matcher->next;
  matcher->next = old;
  return MATCHER_FITS;
}

bool matcher_may_end(const struct matcher *matcher) {
  for (guint i = 0; i < matcher->readings->len; i++)
    if (may_be_empty(g_array_index(matcher->readings, struct reading, i).rest))
      return true;
  return false;
}

guint64 matcher_iterations(const struct matcher *matcher) {
  return g_array_index(matcher->readings, struct reading, 0).iterations;
}

static bool is_in_loop(const struct matcher *matcher, const struct pattern_part *event) {
  const struct pattern_part *loop = matcher->pattern->main_loop;
  return loop && event && event->first_event >= loop->first_event && event->end_event <= loop->end_event;
}

bool matcher_is_in_loop(const struct matcher *matcher) {
  return is_in_loop(matcher, g_array_index(matcher->readings, struct reading, 0).last);
}

static bool accept_all(void *context G_GNUC_UNUSED, struct matcher_item item G_GNUC_UNUSED) { return true; }

static bool collect(void *items, struct matcher_item item) {
  g_array_append_val(items, item);
  return false;
}

static int compare_items(const void *first, const void *second) {
  const struct matcher_item *a = first;
  const struct matcher_item *b = second;
  return a->event != b->event ? (int)a->event->first_event - (int)b->event->first_event : a->peer - b->peer;
}

GArray *matcher_expect(struct matcher *matcher, bool *begins_iteration) {
  derive_readings(matcher, 1, accept_all, NULL);
  bool begins = false;
  bool continues = false;
  for (guint i = 0; i < matcher->next->len; i++) {
    bool is_new = next_at(matcher, i)->iterations > matcher_iterations(matcher);
    begins |= is_new;
    continues |= !is_new && is_in_loop(matcher, next_at(matcher, i)->last);
  }
  *begins_iteration = begins && !continues;

  GArray *items = g_array_new(false, false, sizeof(struct matcher_item));
  derive_readings(matcher, matcher->readings->len, collect, items);
  g_array_sort(items, compare_items);
  struct matcher_item *all = (void *)items->data;
  guint kept = 0;
  for (guint i = 0; i < items->len; i++)
    if (!kept || compare_items(&all[kept - 1], &all[i]))
      all[kept++] = all[i];
  return g_array_set_size(items, kept);
}
