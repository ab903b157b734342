// How a file names ranks and threads.
#include "viewer-export/spec/file/nodes.h"
#include "viewer-export/spec/topology/topology.h"

#include <inttypes.h>

struct choice {
  const GArray *members;
  const struct topology *topology;
  GArray *chosen;
  bool *is_chosen;
};

static void choose(struct choice *choice, int position) {
  if (!choice->is_chosen[position])
    g_array_append_val(choice->chosen, position);
  choice->is_chosen[position] = true;
}

static const struct member *member_at(const struct choice *choice, guint position) {
  return &g_array_index(choice->members, struct member, position);
}

static bool choose_numbers(struct choice *choice, const char *word) {
  char *end = NULL;
  guint64 first = g_ascii_strtoull(word, &end, 10);
  guint64 second = first;
  char separator = *end;
  if (separator == '-' || separator == '.')
    second = end[1] ? g_ascii_strtoull(end + 1, &end, 10) : (end++, G_MAXUINT64);
  if (!g_ascii_isdigit(*word) || *end || (separator == '-' && second < first))
    return false;
  if (!separator && first < choice->members->len && member_at(choice, first)->thread < 0 &&
      member_at(choice, first)->number == first) {
    choose(choice, (int)first);
    return true;
  }
  for (guint i = 0; i < choice->members->len; i++) {
    const struct member *member = member_at(choice, i);
    if (separator == '.' ? member->rank == first && (guint64)member->thread == second
                         : member->number >= first && member->number <= second)
      choose(choice, (int)i);
  }
  return true;
}

static bool choose_by_name(struct choice *choice, const char *word) {
  const struct relation *role = choice->topology ? topology_relation(choice->topology, word, NULL) : NULL;
  if (role && role->holders) {
    for (guint i = 0; i < role->holders->len; i++)
      choose(choice, g_array_index(role->holders, int, i));
    return true;
  }
  bool is_all = g_str_equal(word, "all");
  int parity = g_str_equal(word, "even") ? 0 : -1;
  parity = g_str_equal(word, "odd") ? 1 : parity;
  bool is_known = is_all || parity >= 0;
  for (guint i = 0; i < choice->members->len; i++) {
    const struct member *member = member_at(choice, i);
    if (is_all || (int)(member->number % 2) == parity ||
        (*member->name && g_pattern_match_simple(word, member->name))) {
      choose(choice, (int)i);
      is_known = true;
    }
  }
  return is_known;
}

static bool refuse(const struct choice *choice, const struct spec_node *node, const char *word,
                   GError **error) {
  g_autoptr(GPtrArray) words = g_ptr_array_new();
  g_autofree const char **roles = choice->topology ? topology_list_names(choice->topology, true) : NULL;
  for (const char *const *each = SPEC_WORDS("all", "even", "odd"); *each; each++)
    g_ptr_array_add(words, (gpointer)*each);
  for (const char **role = roles; role && *role; role++)
    g_ptr_array_add(words, (gpointer)*role);
  for (guint i = 0; i < choice->members->len; i++)
    if (*member_at(choice, i)->name)
      g_ptr_array_add(words, (gpointer)member_at(choice, i)->name);
  g_ptr_array_add(words, NULL);
  if (!g_ascii_isalpha(*word) && (guchar)*word < 128)
    return spec_fail(node, error, "'%.200s' is no number or range; write them like 0,4-7 or 1-", word);
  return spec_fail_unknown(node, 0, "role or thread", word, (const char **)words->pdata, error);
}

static bool choose_text(struct choice *choice, const struct spec_node *node, GError **error) {
  g_auto(GStrv) words = g_strsplit(*node->text ? node->text : " ", ",", -1);
  for (char **word = words; *word; word++)
    if (!choose_numbers(choice, g_strstrip(*word)) && !choose_by_name(choice, *word))
      return refuse(choice, node, *word, error);
  return true;
}

GArray *members_choose(const GArray *members, const struct topology *topology, const struct spec_node *node,
                       GError **error) {
  g_autoptr(GPtrArray) texts = spec_read_texts(node, "a rank, thread or role", error);
  g_autofree bool *is_chosen = flags_new(members->len);
  g_autoptr(GArray) chosen = g_array_new(false, false, sizeof(int));
  struct choice choice = {members, topology, chosen, is_chosen};
  for (guint i = 0; texts && i < texts->len; i++)
    if (!choose_text(&choice, texts->pdata[i], error))
      return NULL;
  return texts ? g_steal_pointer(&chosen) : NULL;
}

char *member_name(uint32_t rank, int64_t thread, bool has_ranks) {
  if (thread < 0)
    return g_strdup_printf("rank %u", rank);
  return has_ranks ? g_strdup_printf("thread %u.%" PRId64, rank, thread)
                   : g_strdup_printf("thread %" PRId64, thread);
}
