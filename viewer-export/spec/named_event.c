// Reads one entry of `events`.
#include "viewer-export/spec/file/nodes.h"
#include "viewer-export/spec/specification.h"

#define CALL_KEYS "call", "calls", "function", "functions", "region", "activity"
#define DIRECTION_KEYS "as", "kind", "role"

static bool check_expressions(const struct named_event *event, enum table_id table, struct tables *tables,
                              GError **error) {
  const struct spec_node *nodes[] = {event->where, event->peer, event->channel, event->bytes, event->tag};
  for (size_t i = 0; i < G_N_ELEMENTS(nodes); i++)
    if (!condition_check(tables, table, nodes[i], error))
      return false;
  return true;
}

// Widens the table's test by the rows whose column has one of the node's texts.
static bool select_by(struct named_event *event, enum table_id table, const char *column,
                      const struct spec_node *node, GError **error) {
  g_autoptr(GPtrArray) texts = spec_read_texts(node, "a name", error);
  if (texts && node && (!texts->len || texts->len > SPEC_MAX_SELECTORS))
    return spec_fail(node, error, "expected 1 to %d names", SPEC_MAX_SELECTORS);
  if (!texts || !node)
    return texts;
  GString *test = g_string_new(event->tests[table] ? event->tests[table] : "0");
  g_string_append(test, " OR (0");
  for (guint i = 0; i < texts->len; i++) {
    const struct spec_node *text = texts->pdata[i];
    event->selector = event->selector ? event->selector : text;
    g_string_append(test, " OR ");
    if (table == TABLE_calls && g_str_equal(column, "name"))
      condition_append_function(test, text->text);
    else
      condition_append_name(test, column, text->text);
  }
  g_free(event->tests[table]);
  event->tests[table] = g_string_free(g_string_append_c(test, ')'), false);
  return true;
}

// An imported type may have become regions, marks or a counter. Paraver's have numbers, which are in their
// names if the trace has no labels.
static bool select_type(struct named_event *event, const struct spec_node *type, struct tables *tables,
                        GError **error) {
  static const struct {
    enum table_id table;
    const char *column;
  } places[] = {{TABLE_calls, "category"}, {TABLE_marks, "category"},
                {TABLE_marks, "name"},     {TABLE_marks, "replace(name, 'type ', '')"},
                {TABLE_counters, "name"},  {TABLE_counters, "replace(name, 'type ', '')"}};
  bool has_place = false;
  for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
    if (!check_expressions(event, places[i].table, tables, NULL))
      continue;
    if (!select_by(event, places[i].table, places[i].column, type, error))
      return false;
    has_place = true;
  }
  return has_place || check_expressions(event, TABLE_marks, tables, error);
}

static bool narrow_to_values(struct named_event *event, const struct spec_node *values, GError **error) {
  for (enum table_id table = 0; table < TABLE_COUNT; table++) {
    g_autofree char *selected = g_steal_pointer(&event->tests[table]);
    if (!selected)
      continue;
    const char *columns[] = {table_column_or(table, "name", "''"), table_column_or(table, "text", "''"),
                             table_has_column(table, "value") ? "CAST(value AS TEXT)" : "''"};
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
      if (!select_by(event, table, columns[i], values, error))
        return false;
    g_autofree char *valued = event->tests[table];
    event->tests[table] = g_strdup_printf("(%s) AND (%s)", selected, valued);
  }
  return true;
}

// All its MPI calls may go one way, apart from those that go both.
static enum direction infer_direction(const struct spec_node *calls) {
  g_autoptr(GPtrArray) texts = spec_read_texts(calls, "a name", NULL);
  bool sends = false;
  bool receives = false;
  for (guint i = 0; i < texts->len; i++)
    for (enum call_id call = 0; call < CALL_COUNT; call++) {
      if (!g_str_equal(call_descriptions[call].name, ((const struct spec_node *)texts->pdata[i])->text))
        continue;
      enum call_role role = call_descriptions[call].role;
      sends |= role == ROLE_mpi_send || role == ROLE_mpi_immediate_send;
      receives |= role == ROLE_mpi_receive || role == ROLE_mpi_immediate_receive;
    }
  if (sends == receives)
    return DIRECTION_NONE;
  return sends ? DIRECTION_SEND : DIRECTION_RECEIVE;
}

static bool read_direction(struct named_event *event, const struct spec_node *node, GError **error) {
  const struct spec_node *direction = spec_get_any(node, SPEC_WORDS(DIRECTION_KEYS));
  if (direction) {
    int index = spec_choose(direction, "direction", SPEC_WORDS("send", "receive", "recv"), error);
    if (index < 0)
      return false;
    event->direction = index ? DIRECTION_RECEIVE : DIRECTION_SEND;
  } else if (spec_get_any(node, SPEC_WORDS("to", "from"))) {
    event->direction = spec_get(node, "to") ? DIRECTION_SEND : DIRECTION_RECEIVE;
  }
  event->is_declared = event->direction != DIRECTION_NONE;
  if (!event->is_declared)
    event->direction = infer_direction(spec_get_any(node, SPEC_WORDS(CALL_KEYS)));
  return event->is_declared || !event->channel ||
         spec_fail(event->channel, error, "a channel needs `as: send` or `as: receive`");
}

static bool select_table(struct named_event *event, const struct spec_node *name, GError **error) {
  enum table_id table = TABLE_calls;
  if (name && !table_choose(name, &table, error))
    return false;
  if (!table_has_column(table, "thread") || table == TABLE_messages)
    return spec_fail(name, error, "an event is a row of one thread, as in calls, marks, counters or locks");
  if (!event->tests[table])
    event->tests[table] = g_strdup("1");
  return true;
}

bool named_event_read(struct named_event *event, const struct spec_node *node, struct tables *tables,
                      GError **error) {
  if (node->shape == SPEC_TEXT || node->shape == SPEC_LIST) {
    if (!select_by(event, TABLE_calls, "name", node, error))
      return false;
    event->direction = infer_direction(node);
    event->functions = node;
    return true;
  }
  if (!spec_expect_map(node, "an event",
                       SPEC_WORDS(CALL_KEYS, "mark", "marks", "counter", "type", "value", "table", "where",
                                  DIRECTION_KEYS, "peer", "to", "from", "channel", "key", "bytes", "tag"),
                       error))
    return false;
  const char *const *alike[] = {SPEC_WORDS("peer", "to", "from"), SPEC_WORDS("channel", "key"),
                                SPEC_WORDS("mark", "marks"), SPEC_WORDS("function", "functions"),
                                SPEC_WORDS(DIRECTION_KEYS)};
  for (size_t i = 0; i < G_N_ELEMENTS(alike); i++)
    if (!spec_expect_one(node, alike[i], error))
      return false;
  event->functions = spec_get_any(node, SPEC_WORDS("function", "functions", "call", "calls"));
  event->where = spec_get(node, "where");
  event->peer = spec_get_any(node, SPEC_WORDS("peer", "to", "from"));
  event->channel = spec_get_any(node, SPEC_WORDS("channel", "key"));
  event->bytes = spec_get(node, "bytes");
  event->tag = spec_get(node, "tag");
  for (const char *const *key = SPEC_WORDS(CALL_KEYS); *key; key++)
    if (!select_by(event, TABLE_calls, "name", spec_get(node, *key), error))
      return false;
  const struct spec_node *type = spec_get(node, "type");
  const struct spec_node *table = spec_get(node, "table");
  const struct spec_node *values = spec_get(node, "value");
  if (!select_by(event, TABLE_marks, "name", spec_get_any(node, SPEC_WORDS("mark", "marks")), error) ||
      !select_by(event, TABLE_counters, "name", spec_get(node, "counter"), error) ||
      (type && !select_type(event, type, tables, error)))
    return false;
  if (!event->selector && !table && !event->where)
    return spec_fail(event->name, error,
                     "event '%.200s' needs a call, a function, a mark, a type or a condition",
                     event->name->text);
  if (((table || !event->selector) && !select_table(event, table, error)) ||
      (values && !narrow_to_values(event, values, error)))
    return false;
  for (enum table_id each = 0; each < TABLE_COUNT; each++)
    if (event->tests[each] && !check_expressions(event, each, tables, error))
      return false;
  if (!read_direction(event, node, error))
    return false;
  const struct spec_node *envelope = event->tag ? event->tag : event->bytes;
  return event->is_declared || !envelope ||
         spec_fail(envelope, error,
                   "this describes a message of `as: send` or `as: receive`; to choose among calls, write a "
                   "condition like `where: tag = 7`");
}
