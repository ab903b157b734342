// usage: compare-matchers SEED CASES
// Compares the matcher with brute force, which lists every series of up to LONGEST events that a random
// pattern matches or that could go on to match it. The pattern reaches the matcher as text, so the parser is
// tested too.
#include "viewer-export/spec/matcher.h"

#include <stdio.h>

enum { LONGEST = 5, DEEPEST = 3, NAMES = 3 };

static const char *const names[NAMES + 1] = {"a", "b", "c", NULL};

// Sets of texts: the whole matches, and all beginnings of matches.
struct language {
  GHashTable *whole;
  GHashTable *begun;
};

static GHashTable *new_set(const char *member) {
  GHashTable *set = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  if (member)
    g_hash_table_add(set, g_strdup(member));
  return set;
}

static void release(struct language language) {
  g_hash_table_unref(language.whole);
  g_hash_table_unref(language.begun);
}

// Each bit of `picks` says which of the two gives the next event.
static void add_mixes(GHashTable *out, const char *left, const char *right, bool interleaves) {
  size_t length = strlen(left) + strlen(right);
  for (guint picks = 0; length <= LONGEST && picks < 1U << length; picks++) {
    if ((size_t)__builtin_popcount(picks) != strlen(left) || (!interleaves && picks & (picks + 1)))
      continue;
    char *mix = g_malloc0(length + 1);
    for (size_t i = 0, taken = 0; i < length; taken += picks >> i & 1, i++)
      mix[i] = *(picks >> i & 1 ? left + taken : right + i - taken);
    g_hash_table_add(out, mix);
  }
}

static void add_products(GHashTable *out, GHashTable *left, GHashTable *right, bool interleaves) {
  g_autofree char **lefts = (char **)g_hash_table_get_keys_as_array(left, NULL);
  g_autofree char **rights = (char **)g_hash_table_get_keys_as_array(right, NULL);
  for (char **first = lefts; *first; first++)
    for (char **second = rights; *second; second++)
      add_mixes(out, *first, *second, interleaves);
}

static void add_all(struct language out, struct language more) {
  g_autoptr(GHashTable) empty = new_set("");
  add_products(out.whole, more.whole, empty, false);
  add_products(out.begun, more.begun, empty, false);
}

static struct language multiply(struct language left, struct language right, bool interleaves) {
  struct language out = {new_set(NULL), new_set(NULL)};
  g_autoptr(GHashTable) empty = new_set("");
  add_products(out.whole, left.whole, right.whole, interleaves);
  add_products(out.begun, interleaves ? left.begun : left.whole, right.begun, interleaves);
  add_products(out.begun, left.begun, empty, false);
  return out;
}

static struct language repeat(GRand *random, GString *text, struct language body) {
  static const struct {
    const char *text;
    int least;
    int most;
  } counts[] = {{"*", 0, LONGEST}, {"+", 1, LONGEST}, {"?", 0, 1},          {"{2}", 2, 2}, {"{0}", 0, 0},
                {"{2,4}", 2, 4},   {"{,2}", 0, 2},    {"{3,}", 3, LONGEST}, {"{1}", 1, 1}};
  int choice = g_rand_int_range(random, 0, G_N_ELEMENTS(counts));
  g_string_append(text, counts[choice].text);
  struct language out = {new_set(NULL), new_set(NULL)};
  struct language power = {new_set(""), new_set("")};
  for (int count = 0; count <= counts[choice].most; count++) {
    if (count >= counts[choice].least)
      add_all(out, power);
    struct language next = multiply(power, body, false);
    release(power);
    power = next;
  }
  release(power);
  release(body);
  return out;
}

// NOLINTNEXTLINE(misc-no-recursion): DEEPEST levels
static struct language invent(GRand *random, GString *text, int depth) {
  enum { SEQUENCE, CHOICE, GROUP, SET, REPEAT, EVENT };
  static const char *const marks[][3] = {
      {"(", " ", ")"}, {"(", " | ", ")"}, {"(", " & ", ")"}, {"{", ", ", "}"}};
  int kind = depth == DEEPEST ? EVENT : g_rand_int_range(random, 0, depth ? EVENT + 1 : EVENT);
  if (kind == EVENT) {
    const char *name = names[g_rand_int_range(random, 0, NAMES)];
    struct language out = {new_set(name), new_set(name)};
    g_hash_table_add(out.begun, g_strdup(""));
    g_string_append(text, name);
    return out;
  }
  if (kind == REPEAT)
    return repeat(random, text, invent(random, text, depth + 1));
  struct language left = invent(random, g_string_append(text, marks[kind][0]), depth + 1);
  struct language right = invent(random, g_string_append(text, marks[kind][1]), depth + 1);
  g_string_append(text, marks[kind][2]);
  struct language out = left;
  if (kind == CHOICE) {
    add_all(out, right);
  } else {
    out = multiply(left, right, kind != SEQUENCE);
    release(left);
  }
  release(right);
  return out;
}

static bool is_letter(void *letter, struct matcher_item item) {
  return *names[item.event->name] == *(char *)letter;
}

static bool expects_rightly(struct matcher *matcher, struct language language, const char *series) {
  bool begins_iteration = false;
  g_autoptr(GArray) items = matcher_expect(matcher, &begins_iteration);
  bool is_expected[NAMES] = {0};
  for (guint i = 0; i < items->len; i++)
    is_expected[g_array_index(items, struct matcher_item, i).event->name] = true;
  for (int name = 0; name < NAMES && strlen(series) < LONGEST; name++) {
    g_autofree char *longer = g_strconcat(series, names[name], NULL);
    if (is_expected[name] != (bool)g_hash_table_contains(language.begun, longer))
      return false;
  }
  return true;
}

// Walks at random, mostly along what fits. Counts the steps that fit and that do not.
static bool agree(GRand *random, const struct pattern *pattern, struct language language, guint *tally) {
  struct matcher *matcher = matcher_new(pattern, NULL);
  char series[LONGEST + 1] = {0};
  bool is_same = true;
  for (size_t length = 0, tries = 0; is_same && length < LONGEST && tries < 3 * (size_t)LONGEST; tries++) {
    series[length] = *names[g_rand_int_range(random, 0, NAMES)];
    bool fits = matcher_step(matcher, is_letter, &series[length]) == MATCHER_FITS;
    is_same = fits == (bool)g_hash_table_contains(language.begun, series);
    tally[fits]++;
    length += fits;
    series[length] = '\0';
    is_same = is_same && matcher_may_end(matcher) == (bool)g_hash_table_contains(language.whole, series) &&
              expects_rightly(matcher, language, series);
  }
  if (!is_same)
    printf("they differ on %s after '%s'\n", pattern->node->text, series);
  matcher_free(matcher);
  return is_same;
}

int main(int argc, char **argv) {
  enum { WALKS = 8 };
  if (argc != 3)
    return 2;
  g_autoptr(GRand) random = g_rand_new_with_seed((guint32)g_ascii_strtoull(argv[1], NULL, 10));
  guint tally[2] = {0};
  for (guint64 left = g_ascii_strtoull(argv[2], NULL, 10); left; left--) {
    g_autoptr(GString) text = g_string_new(NULL);
    struct language language = invent(random, text, 0);
    struct spec_node node = {SPEC_TEXT, "random", .text = text->str};
    GError *error = NULL;
    struct pattern *pattern = pattern_parse(&node, "event", names, &error);
    if (!pattern)
      printf("%s: %s\n", text->str, error->message);
    for (int walk = 0; walk < WALKS; walk++)
      if (!pattern || !agree(random, pattern, language, tally))
        return 1;
    pattern_free(pattern);
    release(language);
  }
  printf("they agree on %u steps that fit and %u that depart\n", tally[true], tally[false]);
  return 0;
}
