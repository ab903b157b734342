#include "viewer-export/advice/advice.h"

#include "viewer-export/advice/facts.h"
#include "viewer-export/advice/template.h"

static void clear_advice(void *untyped) {
  struct advice *advice = untyped;
  g_free(advice->rule);
  g_free(advice->event);
  for (enum advice_part part = 0; part < ADVICE_PART_COUNT; part++)
    g_free(advice->parts[part]);
}

// The index of a column that the row has a value in, or -1.
static int find_value(sqlite3_stmt *statement, const char *name) {
  int column = template_find_column(statement, name);
  return column >= 0 && sqlite3_data_count(statement) && sqlite3_column_type(statement, column) != SQLITE_NULL
             ? column
             : -1;
}

static struct advice read_row(const struct rule *rule, sqlite3_stmt *statement, const char *trace,
                              GError **error) {
  int score = find_value(statement, "score");
  int event = find_value(statement, "event");
  int start = find_value(statement, "start");
  struct advice advice = {
      .rule = g_strdup(rule->name),
      .score = score < 0 ? 50 : CLAMP(sqlite3_column_double(statement, score), 0, 100),
      .event = event < 0 ? NULL : g_utf8_make_valid((const char *)sqlite3_column_text(statement, event), -1),
      .start = start < 0 ? -1 : sqlite3_column_int64(statement, start)};
  for (enum advice_part part = 0; part < ADVICE_PART_COUNT && !*error; part++) {
    g_autofree char *text =
        rule->parts[part]
            ? template_fill(rule->parts[part], advice_parts[part].is_command, statement, trace, error)
            : NULL;
    advice.parts[part] = text ? g_utf8_make_valid(text, -1) : NULL;
  }
  return advice;
}

static void add_rows(GArray *list, const struct rule *rule, sqlite3_stmt *statement, const char *trace,
                     GError **error) {
  // A wrong template shows even if the rule does not apply.
  struct advice blank = read_row(rule, statement, trace, error);
  clear_advice(&blank);
  for (int row = 0; row < ADVICE_ROWS_PER_RULE && !*error && tables_step(statement, error); row++) {
    struct advice advice = read_row(rule, statement, trace, error);
    g_array_append_val(list, advice);
  }
}

static void apply(GArray *list, const struct rule *rule, struct tables *tables, const char *trace,
                  GError **error) {
  GError *failure = NULL;
  sqlite3_stmt *statement = tables_prepare(tables, rule->query->text, &failure);
  if (statement) {
    tables_limit_time(tables, ADVICE_SECONDS_PER_RULE);
    add_rows(list, rule, statement, trace, &failure);
    sqlite3_finalize(statement);
  }
  if (g_error_matches(failure, TABLES_ERROR, TABLES_ERROR_QUERY)) {
    spec_fail(rule->query, error, "%s", failure->message);
    g_error_free(failure);
  } else if (failure) {
    g_propagate_error(error, failure);
  }
}

static int by_falling_score(const void *a, const void *b) {
  double difference = ((const struct advice *)b)->score - ((const struct advice *)a)->score;
  return (difference > 0) - (difference < 0);
}

GArray *advice_find(struct model *model, const struct rules *rules, const char *trace_name, GError **error) {
  struct tables *tables = facts_open(model, error);
  if (!tables)
    return NULL;
  g_autoptr(GArray) list = g_array_new(false, false, sizeof(struct advice));
  g_array_set_clear_func(list, clear_advice);
  for (guint i = 0; i < rules->list->len && !*error; i++)
    apply(list, &g_array_index(rules->list, struct rule, i), tables, trace_name, error);
  tables_close(tables);
  g_array_sort(list, by_falling_score);
  return *error ? NULL : g_steal_pointer(&list);
}

static void add_text(json_object *object, const char *key, const char *text) {
  json_object_object_add(object, key, text ? json_object_new_string(text) : NULL);
}

json_object *advice_to_json(const GArray *list) {
  json_object *array = json_object_new_array();
  for (guint i = 0; i < list->len; i++) {
    const struct advice *advice = &g_array_index(list, struct advice, i);
    json_object *entry = json_object_new_object();
    add_text(entry, "rule", advice->rule);
    json_object_object_add(entry, "score", json_object_new_int((int)(advice->score + 0.5)));
    for (enum advice_part part = 0; part < ADVICE_PART_COUNT; part++)
      add_text(entry, advice_parts[part].key, advice->parts[part]);
    add_text(entry, "event", advice->event);
    json_object_object_add(entry, "start", advice->start < 0 ? NULL : json_object_new_int64(advice->start));
    json_object_array_add(array, entry);
  }
  return array;
}
