#include "viewer-export/spec/file/nodes.h"

#include "viewer-export/spec/file/nearest.h"

static bool fail_for_shape(const struct spec_node *node, const char *what, const char *wanted,
                           GError **error) {
  static const char *const shapes[] = {
      [SPEC_NOTHING] = "nothing", [SPEC_TEXT] = "a text", [SPEC_LIST] = "a list", [SPEC_MAP] = "a map"};
  return spec_fail(node, error, "%s takes %s, but here is %s", what, wanted, shapes[node->shape]);
}

bool spec_fail_unknown(const struct spec_node *node, size_t offset, const char *what, const char *word,
                       const char *const *words, GError **error) {
  enum { MOST_LISTED = 12 };
  g_autofree char *nearest = nearest_words(word, words, 1);
  if (!nearest)
    return spec_fail_inside(node, offset, error, "unknown %s '%.200s'; none is defined", what, word);
  guint count = g_strv_length((char **)words);
  g_autofree char *all = count > 1 && count <= MOST_LISTED ? g_strjoinv(", ", (char **)words) : NULL;
  return spec_fail_inside(node, offset, error, "unknown %s '%.200s'; did you mean %s?%s%s", what, word,
                          nearest, all ? " Valid here: " : "", all ? all : "");
}

// YAML reads `{ranks: 0,2}` as two keys.
static bool is_cut_off(const struct spec_node *map, guint index) {
  const struct spec_node *key = map->keys->pdata[index];
  const struct spec_node *earlier = index ? map->items->pdata[index - 1] : NULL;
  return earlier && earlier->shape == SPEC_TEXT && earlier->line == key->line &&
         ((const struct spec_node *)map->items->pdata[index])->shape == SPEC_NOTHING;
}

bool spec_expect_map(const struct spec_node *node, const char *what, const char *const *keys,
                     GError **error) {
  if (!node || node->shape == SPEC_NOTHING)
    return true;
  if (node->shape != SPEC_MAP)
    return fail_for_shape(node, what, "pairs like `key: value`", error);
  for (guint i = 0; i < node->keys->len; i++) {
    const struct spec_node *key = node->keys->pdata[i];
    if (is_cut_off(node, i) && !(keys && g_strv_contains(keys, key->text)))
      return spec_fail(
          key, error,
          "between { and }, a comma ends a value, so '%.200s' is a key; put the whole value in quotes",
          key->text);
    if (keys && spec_choose(key, "key", keys, error) < 0)
      return false;
  }
  return true;
}

bool spec_expect_one(const struct spec_node *map, const char *const *keys, GError **error) {
  const struct spec_node *earlier = NULL;
  for (guint i = 0; map && i < map->keys->len; i++) {
    const struct spec_node *key = map->keys->pdata[i];
    if (!g_strv_contains(keys, key->text))
      continue;
    if (earlier)
      return spec_fail(key, error, "`%s` and `%s` set the same thing; keep one", earlier->text, key->text);
    earlier = key;
  }
  return true;
}

bool spec_check_sections(const struct spec_document *document, GError **error) {
  return spec_expect_map(document->root, "a spec file",
                         SPEC_WORDS("events", "topology", "loops", "errors", "model"), error);
}

bool spec_expect_text(const struct spec_node *node, const char *what, GError **error) {
  return !node || node->shape == SPEC_TEXT || fail_for_shape(node, what, "a text", error);
}

int spec_choose(const struct spec_node *node, const char *what, const char *const *words, GError **error) {
  if (!spec_expect_text(node, what, error))
    return -1;
  for (int i = 0; words[i]; i++)
    if (g_str_equal(node->text, words[i]))
      return i;
  spec_fail_unknown(node, 0, what, node->text, words, error);
  return -1;
}

bool spec_read_boolean(const struct spec_node *node, bool *value, GError **error) {
  int index = node ? spec_choose(node, "value", SPEC_WORDS("false", "true", "no", "yes"), error) : *value;
  *value = index % 2 == 1;
  return index >= 0;
}

bool spec_read_integer(const struct spec_node *node, gint64 least, gint64 most, gint64 *value,
                       GError **error) {
  return !node || g_ascii_string_to_signed(node->text, 10, least, most, value, NULL) ||
         spec_fail(node, error, "expected a whole number from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT,
                   least, most);
}

GPtrArray *spec_read_texts(const struct spec_node *node, const char *what, GError **error) {
  g_autoptr(GPtrArray) texts = g_ptr_array_new();
  if (node && node->shape == SPEC_LIST)
    g_ptr_array_extend(texts, node->items, NULL, NULL);
  else if (node)
    g_ptr_array_add(texts, (gpointer)node);
  for (guint i = 0; i < texts->len; i++)
    if (!spec_expect_text(texts->pdata[i], what, error))
      return NULL;
  return g_steal_pointer(&texts);
}

const struct spec_node *spec_get(const struct spec_node *map, const char *key) {
  for (guint i = 0; map && i < map->keys->len; i++)
    if (g_str_equal(((const struct spec_node *)map->keys->pdata[i])->text, key))
      return map->items->pdata[i];
  return NULL;
}

guint spec_count(const struct spec_node *node) { return node ? node->items->len : 0; }

const struct spec_node *spec_get_any(const struct spec_node *map, const char *const *keys) {
  const struct spec_node *value = NULL;
  while (*keys && !value)
    value = spec_get(map, *keys++);
  return value;
}

const char **spec_list_keys(const struct spec_node *map) {
  const char **words = g_new0(const char *, spec_count(map) + 1);
  for (guint i = 0; map && i < map->keys->len; i++)
    words[i] = ((const struct spec_node *)map->keys->pdata[i])->text;
  return words;
}
