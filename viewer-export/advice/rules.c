#include "viewer-export/advice/rules.h"

#include "viewer-export/advice/knowledge.h"
#include "viewer-export/spec/file/nodes.h"

const struct advice_part_description advice_parts[ADVICE_PART_COUNT] = {
#define PART(key, label, is_command) {#key, label, is_command},
    ADVICE_PARTS(PART)
#undef PART
};

static bool read_rule(const struct spec_node *name, const struct spec_node *node, struct rule *rule,
                      GError **error) {
#define PART(key, label, is_command) , #key
  if (!spec_expect_map(node, "a rule", SPEC_WORDS("about", "query" ADVICE_PARTS(PART)), error))
    return false;
#undef PART
  for (guint i = 0; i < spec_count(node); i++)
    if (!spec_expect_text(node->items->pdata[i], "a rule's value", error))
      return false;
  const struct spec_node *about = spec_get(node, "about");
  *rule =
      (struct rule){.name = name->text, .about = about ? about->text : "", .query = spec_get(node, "query")};
  for (enum advice_part part = 0; part < ADVICE_PART_COUNT; part++)
    rule->parts[part] = spec_get(node, advice_parts[part].key);
  return !spec_count(node) || (rule->query && rule->parts[ADVICE_finding]) ||
         spec_fail(name, error, "the rule '%s' needs a query and a finding", name->text);
}

static bool add_document(struct rules *rules, struct spec_document *document, GError **error) {
  g_ptr_array_add(rules->documents, document);
  const struct spec_node *root = document->root;
  if (!spec_expect_map(root, "a file of rules", NULL, error))
    return false;
  for (guint i = 0; i < spec_count(root); i++) {
    struct rule rule = {.name = ""};
    if (!read_rule(root->keys->pdata[i], root->items->pdata[i], &rule, error))
      return false;
    for (guint old = rules->list->len; old-- > 0;)
      if (g_str_equal(g_array_index(rules->list, struct rule, old).name, rule.name))
        g_array_remove_index(rules->list, old);
    if (rule.query)
      g_array_append_val(rules->list, rule);
  }
  return true;
}

struct rules *rules_new_built_in(void) {
  struct rules *rules = g_new(struct rules, 1);
  rules->list = g_array_new(false, false, sizeof(struct rule));
  rules->documents = g_ptr_array_new_with_free_func((GDestroyNotify)spec_free);
  GError *error = NULL;
  add_document(rules, knowledge_rules(), &error);
  g_assert_no_error(error);
  return rules;
}

bool rules_add_file(struct rules *rules, const char *path, GError **error) {
  struct spec_document *document = spec_load(path, error);
  return document && add_document(rules, document, error);
}

void rules_free(struct rules *rules) {
  g_array_unref(rules->list);
  g_ptr_array_unref(rules->documents);
  g_free(rules);
}
