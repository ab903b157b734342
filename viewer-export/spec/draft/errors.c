// Drafts the errors: what the run never did, and another good run would not do either.
#include "viewer-export/spec/draft/draft.h"

enum { MOST_TAGS = 64 };

// Tags that count iterations or tasks differ in a longer run. They show as one that is no longer used when
// another first is, among the messages that one line sends to one receiver. Tags that are made from ranks
// differ in a larger run. They show as one that just one sender or receiver has, among several of a line.
static const char tags_query[] =
    "WITH uses AS (SELECT sender, receiver, site, tag, min(send_time) AS first, max(send_time) AS last "
    "FROM messages WHERE tag NOT NULL GROUP BY 1, 2, 3, 4) "
    "SELECT DISTINCT tag FROM uses WHERE NOT EXISTS "
    "(SELECT 1 FROM uses GROUP BY sender, receiver, site HAVING max(first) > min(last)) AND NOT EXISTS "
    "(SELECT 1 FROM uses WHERE site IN (SELECT site FROM uses GROUP BY site HAVING min(tag) < max(tag)) "
    "GROUP BY site, tag HAVING min(sender) = max(sender) OR min(receiver) = max(receiver)) ORDER BY 1";

static const char sizes_query[] = "SELECT min(sent_bytes = posted_bytes) FROM messages";

static void take_tag(void *tags, sqlite3_stmt *row) { g_ptr_array_add(tags, g_strdup(row_text(row, 0))); }

static void take_truth(void *truth, sqlite3_stmt *row) { *(bool *)truth = row_integer_or(row, 0, false); }

void draft_append_error(GString *errors, const char *name, const char *table, const char *condition) {
  g_string_append_printf(errors, "  %s:\n    table: %s\n    where: ", name, table);
  draft_append_text(errors, condition);
  g_string_append_c(errors, '\n');
}

bool draft_message_errors(const struct run *run, GString *errors, GError **error) {
  g_autoptr(GPtrArray) tags = g_ptr_array_new_null_terminated(0, g_free, true);
  bool sizes_agree = false;
  if (!run_query(run, tags_query, NULL, take_tag, tags, error) ||
      !run_query(run, sizes_query, NULL, take_truth, &sizes_agree, error))
    return false;
  if (tags->len && tags->len <= MOST_TAGS) {
    g_autofree char *list = g_strjoinv(", ", (char **)tags->pdata);
    g_autofree char *condition = g_strdup_printf("tag NOT IN (%s)", list);
    draft_append_error(errors, "unexpected tag", "messages", condition);
  }
  if (sizes_agree)
    g_string_append(errors, "  mismatched-sizes:\n");
  return true;
}
