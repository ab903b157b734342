#include "viewer-export/spec/specification.h"

#include "viewer-export/spec/file/activities.h"
#include "viewer-export/spec/file/nodes.h"

static const struct {
  enum table_id table;
  const char *condition;
  const char *description;
} ready_errors[] = {
#define READY_ERROR(name, table, condition, description) {TABLE_##table, condition, description},
#include "viewer-export/spec/ready_errors.def"
#undef READY_ERROR
};

static const char *const ready_names[] = {
#define READY_ERROR(name, table, condition, description) name,
#include "viewer-export/spec/ready_errors.def"
#undef READY_ERROR
    NULL};

static bool check_size(const struct spec_node *section, GError **error) {
  return spec_count(section) <= SPEC_MAX_ENTRIES ||
         spec_fail(section, error, "a section may have at most %d entries", SPEC_MAX_ENTRIES);
}

// A zeroed one.
static void *append(GArray *array) {
  g_array_set_size(array, array->len + 1);
  return array->data + (size_t)(array->len - 1) * g_array_get_element_size(array);
}

static bool read_events(struct specification *specification, struct tables *tables, GError **error) {
  const struct spec_node *section = spec_get(specification->document->root, "events");
  if (!spec_expect_map(section, "`events`", NULL, error) || !check_size(section, error))
    return false;
  specification->event_names = spec_list_keys(section);
  for (guint i = 0; i < spec_count(section); i++) {
    struct named_event *event = append(specification->events);
    event->name = section->keys->pdata[i];
    if (!named_event_read(event, section->items->pdata[i], tables, error))
      return false;
  }
  return true;
}

static bool read_loop(const struct specification *specification, struct loop *loop,
                      const struct spec_node *node, GError **error) {
  bool is_bare = node->shape == SPEC_TEXT;
  if (!is_bare &&
      !spec_expect_map(node, "a loop",
                       SPEC_WORDS("pattern", "ranks", "rank", "threads", "thread", "role", "roles", "forbid"),
                       error))
    return false;
  if (!spec_expect_one(node, SPEC_WORDS("ranks", "rank"), error) ||
      !spec_expect_one(node, SPEC_WORDS("threads", "thread"), error) ||
      !spec_expect_one(node, SPEC_WORDS("role", "roles"), error))
    return false;
  const struct spec_node *text = is_bare ? node : spec_get(node, "pattern");
  if (!text)
    return spec_fail(loop->name, error, "loop '%.200s' needs a pattern", loop->name->text);
  loop->ranks = spec_get_any(node, SPEC_WORDS("ranks", "rank"));
  loop->threads = spec_get_any(node, SPEC_WORDS("threads", "thread"));
  loop->roles = spec_get_any(node, SPEC_WORDS("role", "roles"));
  loop->pattern = pattern_parse(text, "event", specification->event_names, error);
  if (!loop->pattern)
    return false;
  loop->watches = g_new0(bool, specification->events->len);
  for (guint i = 0; i < loop->pattern->events->len; i++)
    loop->watches[((const struct pattern_part *)loop->pattern->events->pdata[i])->name] = true;
  g_autoptr(GPtrArray) forbidden = spec_read_texts(spec_get(node, "forbid"), "an event's name", error);
  for (guint i = 0; forbidden && i < forbidden->len; i++) {
    int event = spec_choose(forbidden->pdata[i], "event", specification->event_names, error);
    if (event < 0)
      return false;
    loop->watches[event] = true;
    g_array_index(specification->events, struct named_event, event).is_forbidden = true;
  }
  return forbidden;
}

static bool read_loops(struct specification *specification, GError **error) {
  const struct spec_node *section = spec_get(specification->document->root, "loops");
  if (!spec_expect_map(section, "`loops`", NULL, error) || !check_size(section, error))
    return false;
  for (guint i = 0; i < spec_count(section); i++) {
    struct loop *loop = append(specification->loops);
    loop->name = section->keys->pdata[i];
    if (!read_loop(specification, loop, section->items->pdata[i], error))
      return false;
  }
  return true;
}

static bool use_ready(struct error_rule *rule, const struct spec_node *name, GError **error) {
  struct spec_node hyphenated = *name;
  g_autofree char *text = g_strdelimit(g_strdup(name->text), " _", '-');
  hyphenated.text = text;
  int index = spec_choose(&hyphenated, "ready error", ready_names, error);
  if (index < 0)
    return false;
  rule->table = ready_errors[index].table;
  rule->ready_condition = ready_errors[index].condition;
  rule->description = ready_errors[index].description;
  rule->is_about_pairs = rule->table == TABLE_calls;
  return true;
}

static bool choose_table(struct error_rule *rule, const struct spec_node *name, struct tables *tables,
                         GError **error) {
  static const enum table_id usual[] = {TABLE_messages, TABLE_calls, TABLE_locks};
  if (name)
    return table_choose(name, &rule->table, error);
  if (!rule->where)
    return spec_fail(rule->name, error, "error '%.200s' needs a table and a condition", rule->name->text);
  rule->table = usual[0];
  for (size_t i = G_N_ELEMENTS(usual); i-- > 0;)
    if (condition_check(tables, usual[i], rule->where, NULL))
      rule->table = usual[i];
  return true;
}

static bool read_rule(struct error_rule *rule, const struct spec_node *node, struct tables *tables,
                      GError **error) {
  rule->severity = SEVERITY_ERROR;
  if (node->shape == SPEC_TEXT && strpbrk(node->text, "<=>(")) {
    rule->where = node;
    return choose_table(rule, NULL, tables, error) && condition_check(tables, rule->table, node, error);
  }
  if (node->shape == SPEC_TEXT && !g_strv_contains(SPEC_WORDS("true", "yes"), node->text))
    return use_ready(rule, node, error);
  if (node->shape == SPEC_TEXT || node->shape == SPEC_NOTHING)
    return use_ready(rule, rule->name, error);
  if (!spec_expect_map(node, "an error", SPEC_WORDS("table", "where", "use", "severity", "message"), error))
    return false;
  const struct spec_node *ready = spec_get(node, "use");
  const struct spec_node *severity = spec_get(node, "severity");
  const struct spec_node *message = spec_get(node, "message");
  rule->where = spec_get(node, "where");
  if (!(ready ? use_ready(rule, ready, error) : choose_table(rule, spec_get(node, "table"), tables, error)) ||
      !condition_check(tables, rule->table, rule->where, error) ||
      !spec_expect_text(message, "a message", error))
    return false;
  rule->description = message ? message->text : rule->description;
  int index = severity ? spec_choose(severity, "severity", SPEC_WORDS("warning", "error"), error) : 1;
  rule->severity = index ? SEVERITY_ERROR : SEVERITY_WARNING;
  return index >= 0;
}

static bool read_rules(struct specification *specification, struct tables *tables, GError **error) {
  const struct spec_node *section = spec_get(specification->document->root, "errors");
  bool is_list = section && section->shape == SPEC_LIST;
  bool is_text = section && section->shape == SPEC_TEXT;
  if ((is_text && !spec_expect_map(section, "`errors`", NULL, error)) || !check_size(section, error))
    return false;
  for (guint i = 0; section && i < section->items->len; i++) {
    struct error_rule *rule = append(specification->rules);
    rule->name = (is_list ? section->items : section->keys)->pdata[i];
    if (!spec_expect_text(rule->name, "a list of ready errors", error) ||
        !read_rule(rule, section->items->pdata[i], tables, error))
      return false;
  }
  return true;
}

static bool read_sections(struct specification *specification, struct tables *tables, GError **error) {
  const struct spec_document *document = specification->document;
  return read_events(specification, tables, error) &&
         shape_read(&specification->shape, spec_get(document->root, "topology"), error) &&
         condition_check(tables, TABLE_messages, specification->shape.where, error) &&
         read_loops(specification, error) && read_rules(specification, tables, error);
}

static void clear_event(void *data) {
  for (enum table_id table = 0; table < TABLE_COUNT; table++)
    g_free(((struct named_event *)data)->tests[table]);
}

static void clear_loop(void *data) {
  struct loop *loop = data;
  g_clear_pointer(&loop->pattern, pattern_free);
  g_free(loop->watches);
}

struct specification *specification_read_model(struct spec_document *document, GError **error) {
  if (!document)
    return NULL;
  struct specification *specification = g_new(struct specification, 1);
  *specification = (struct specification){document, g_array_new(false, true, sizeof(struct named_event)),
                                          .loops = g_array_new(false, true, sizeof(struct loop)),
                                          .rules = g_array_new(false, true, sizeof(struct error_rule))};
  g_array_set_clear_func(specification->events, clear_event);
  g_array_set_clear_func(specification->loops, clear_loop);
  specification->places = activities_read(document, error);
  if (specification->places)
    specification->order = activities_read_order(document, error);
  else
    g_clear_pointer(&specification, specification_free);
  return specification;
}

struct specification *specification_read(struct spec_document *document, GError **error) {
  struct specification *specification = specification_read_model(document, error);
  struct tables *empty = specification ? tables_open(NULL, error) : NULL;
  if (!empty || !read_sections(specification, empty, error))
    g_clear_pointer(&specification, specification_free);
  g_clear_pointer(&empty, tables_close);
  return specification;
}

void specification_free(struct specification *specification) {
  g_array_unref(specification->events);
  g_array_unref(specification->loops);
  g_array_unref(specification->rules);
  g_clear_pointer(&specification->places, g_array_unref);
  g_clear_pointer(&specification->order, pattern_free);
  g_free((gpointer)specification->event_names);
  spec_free(specification->document);
  g_free(specification);
}
