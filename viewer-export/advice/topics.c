#include "viewer-export/advice/topics.h"

#include "runtime/log/format.h"
#include "viewer-export/advice/facts.h"
#include "viewer-export/advice/knowledge.h"
#include "viewer-export/advice/rules.h"
#include "viewer-export/findings/finding.h"
#include "viewer-export/spec/file/nodes.h"

const struct topic_kind_description topic_kinds[TOPIC_KIND_COUNT] = {
#define KIND(name, title, separator) {#name, title, separator},
    TOPIC_KINDS(KIND)
#undef KIND
};

static const char *keep(struct topics *topics, const char *text) {
  return g_strchomp(g_string_chunk_insert(topics->texts, text ? text : ""));
}

static const char *keep_value(struct topics *topics, const struct spec_node *map, const char *key) {
  const struct spec_node *node = spec_get(map, key);
  return keep(topics, node ? node->text : NULL);
}

// Its own, or else the pattern of its kind, or else its parent's. An option's must show that option.
static const char *find_example(struct topics *topics, const struct topic *topic) {
  const struct spec_node *examples = spec_get(topics->examples->root, topic_kinds[topic->kind].name);
  const struct spec_node *node = spec_get(examples, topic->full_name);
  node = node ? node : spec_get(examples, "*");
  if (!node)
    return topic->parent && topic->kind != TOPIC_option ? topic->parent->example : "";
  g_autoptr(GString) example = g_string_new(node->text);
  g_string_replace(example, "{name}", topic->name, 0);
  g_string_replace(example, "{parent}", topic->parent ? topic->parent->name : "", 0);
  return keep(topics, example->str);
}

struct topic *topics_add(struct topics *topics, enum topic_kind kind, struct topic *parent, const char *name,
                         const char *usage, const char *summary) {
  g_autofree char *full_name =
      g_strconcat(parent ? parent->name : "", topic_kinds[kind].separator, name, NULL);
  struct topic *topic = g_new(struct topic, 1);
  *topic = (struct topic){.kind = kind,
                          .name = keep(topics, name),
                          .full_name = keep(topics, full_name),
                          .usage = keep(topics, usage),
                          .summary = keep(topics, summary),
                          .text = "",
                          .questions = "",
                          .parent = parent,
                          .children = g_ptr_array_new()};
  topic->example = find_example(topics, topic);
  g_ptr_array_add(topics->list, topic);
  if (parent)
    g_ptr_array_add(parent->children, topic);
  return topic;
}

static void add_guides(struct topics *topics) {
  struct spec_document *guides = knowledge_guides();
  for (guint i = 0; i < spec_count(guides->root); i++) {
    const struct spec_node *name = guides->root->keys->pdata[i];
    const struct spec_node *guide = guides->root->items->pdata[i];
    struct topic *topic =
        topics_add(topics, TOPIC_guide, NULL, name->text, NULL, keep_value(topics, guide, "summary"));
    topic->text = keep_value(topics, guide, "text");
    topic->questions = keep_value(topics, guide, "questions");
    topic->example = keep_value(topics, guide, "example");
  }
  spec_free(guides);
}

static void add_key(struct topics *topics, const char *key, const char *initial, const char *values,
                    const char *description) {
  g_autofree char *summary = g_strconcat(description, *initial ? "; default " : "", initial, NULL);
  topics_add(topics, TOPIC_key, NULL, key, values, summary);
}

static void add_table(struct topics *topics, enum topic_kind kind, enum topic_kind column_kind,
                      const struct table_description *table) {
  struct topic *topic = topics_add(topics, kind, NULL, table->name, NULL, table->description);
  for (const struct table_column *column = table->columns; column->name; column++)
    topics_add(topics, column_kind, topic, column->name, column->type, column->description);
}

static void add_event(struct topics *topics, const struct event_description *event) {
  struct topic *topic = topics_add(topics, TOPIC_event, NULL, event->name, NULL, event->description);
  for (const struct field_description *field = event->fields; field != event->fields + event->field_count;
       field++)
    topics_add(topics, TOPIC_field, topic, field->name, field_type_name(field->type), field->description);
}

static void add_rules(struct topics *topics) {
  struct rules *rules = rules_new_built_in();
  for (guint i = 0; i < rules->list->len; i++) {
    const struct rule *rule = &g_array_index(rules->list, struct rule, i);
    topics_add(topics, TOPIC_rule, NULL, rule->name, NULL, rule->about)->text =
        keep(topics, rule->query->text);
  }
  rules_free(rules);
}

struct topics *topics_new(void) {
  enum { CHUNK_SIZE = 1 << 16 };
  struct topics *topics = g_new(struct topics, 1);
  *topics = (struct topics){g_ptr_array_new(), g_string_chunk_new(CHUNK_SIZE), knowledge_examples()};
  add_guides(topics);
#define OPTION(key, initial, values, description) add_key(topics, #key, initial, values, description);
#include "runtime/process/options.def"
#undef OPTION
#define FORMAT(name, description) topics_add(topics, TOPIC_format, NULL, #name, NULL, description);
#include "viewer-export/export/formats.def"
#undef FORMAT
#define CAUSE(id, name, description) topics_add(topics, TOPIC_cause, NULL, name, NULL, description);
#include "viewer-export/analysis/performance/causes.def"
#undef CAUSE
  for (const struct finding_description *kind = finding_descriptions;
       kind != finding_descriptions + FINDING_KIND_COUNT; kind++)
    topics_add(topics, TOPIC_finding, NULL, kind->name, finding_severity_name(kind->severity),
               kind->description);
  add_rules(topics);
  for (enum table_id table = 0; table < TABLE_COUNT; table++)
    add_table(topics, TOPIC_table, TOPIC_column, &table_descriptions[table]);
  for (const struct table_description *table = fact_descriptions; table->name; table++)
    add_table(topics, TOPIC_facts, TOPIC_fact, table);
  for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++)
    add_event(topics, event_describe(kind));
  return topics;
}
