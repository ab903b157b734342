// Finds topics by name, and by SQLite's full-text search.
#include "viewer-export/advice/topics.h"

#include <sqlite3.h>
#include <stdbool.h>

// Only its letters and digits, in lower case.
static char *simplify(const char *name) {
  GString *simple = g_string_new(NULL);
  for (; *name; name++)
    if (!g_ascii_ispunct(*name) && !g_ascii_isspace(*name))
      g_string_append_c(simple, g_ascii_tolower(*name));
  return g_string_free(simple, false);
}

static bool is_named(const struct topic *topic, const char *simple) {
  g_autofree char *name = simplify(topic->name);
  g_autofree char *full_name = simplify(topic->full_name);
  const char *kind = topic_kinds[topic->kind].name;
  return g_str_equal(simple, name) || g_str_equal(simple, full_name) ||
         (g_str_has_prefix(simple, kind) && g_str_equal(simple + strlen(kind), full_name));
}

static int by_kind(const void *a, const void *b) {
  return (int)(*(const struct topic *const *)a)->kind - (int)(*(const struct topic *const *)b)->kind;
}

GPtrArray *topics_find(const struct topics *topics, const char *name) {
  GPtrArray *found = g_ptr_array_new();
  g_autofree char *simple = simplify(name);
  for (guint i = 0; i < topics->list->len; i++) {
    const struct topic *topic = topics->list->pdata[i];
    if (is_named(topic, simple) && (*name != '-' || *topic->name == '-'))
      g_ptr_array_add(found, topics->list->pdata[i]);
  }
  // A key or flag may come with its value.
  g_autofree char *key = g_strndup(name, strcspn(name, "="));
  if (!found->len && !g_str_equal(key, name))
    g_ptr_array_extend_and_steal(found, topics_find(topics, key));
  g_ptr_array_sort(found, by_kind);
  return found;
}

// Any of the words that say something, each quoted so that it is no operator.
static char *write_match(const char *question) {
  static const char *const fillers[] = {"a",    "an",    "and", "are",  "can", "did",  "do", "does",
                                        "for",  "how",   "i",   "in",   "is",  "it",   "me", "my",
                                        "of",   "on",    "so",  "that", "the", "this", "to", "was",
                                        "what", "where", "why", "with", NULL};
  g_autofree char *valid = g_utf8_make_valid(question, -1);
  g_auto(GStrv) words = g_str_tokenize_and_fold(valid, NULL, NULL);
  GString *match = g_string_new(NULL);
  for (char **word = words; *word; word++)
    if (!g_strv_contains(fillers, *word))
      g_string_append_printf(match, "%s\"%s\"", match->len ? " OR " : "", *word);
  return g_string_free(match, false);
}

static void index_topics(sqlite3 *database, const struct topics *topics) {
  sqlite3_exec(database,
               "CREATE VIRTUAL TABLE topics USING fts5(name, questions, summary, text, weight UNINDEXED, "
               "tokenize = porter); BEGIN",
               NULL, NULL, NULL);
  for (guint i = 0; i < topics->list->len; i++) {
    const struct topic *topic = topics->list->pdata[i];
    // Short texts score high, but a question is better answered by a guide than by one column.
    double weight = topic->kind == TOPIC_guide ? 3 : topic->parent && topic->kind != TOPIC_option ? 0.5 : 1;
    char *insert = sqlite3_mprintf(
        "INSERT INTO topics (rowid, name, questions, summary, text, weight) VALUES (%u, %Q, %Q, %Q, %Q, %f)",
        i, topic->full_name, topic->questions, topic->summary, topic->kind == TOPIC_rule ? "" : topic->text,
        weight);
    sqlite3_exec(database, insert, NULL, NULL, NULL);
    sqlite3_free(insert);
  }
}

GPtrArray *topics_search(const struct topics *topics, const char *question, guint most) {
  GPtrArray *found = g_ptr_array_new();
  g_autofree char *match = write_match(question);
  sqlite3 *database = NULL;
  sqlite3_stmt *statement = NULL;
  sqlite3_open(":memory:", &database);
  index_topics(database, topics);
  sqlite3_prepare_v2(database, "SELECT rowid FROM topics(?) ORDER BY weight * bm25(topics, 3, 8, 2, 0.5)", -1,
                     &statement, NULL);
  sqlite3_bind_text(statement, 1, match, -1, SQLITE_STATIC);
  while (*match && found->len < most && sqlite3_step(statement) == SQLITE_ROW)
    g_ptr_array_add(found, topics->list->pdata[sqlite3_column_int(statement, 0)]);
  sqlite3_finalize(statement);
  sqlite3_close(database);
  return found;
}
