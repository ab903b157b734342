#include "viewer-export/analysis/performance/proposal.h"

enum {
  LEAST_PERCENT = 1,       // of the time of a thread that runs it
  LEAST_MEAN_TIME = 10000, // of a call; the recorder gives up on shorter ones too
  MOST_GLOBS = 40,         // with the next, this keeps an option well within its limit
  LONGEST_GLOB = 200,
};

struct glob_list {
  GString *text;
  GHashTable *names;
};

static struct glob_list start_list(void) {
  return (struct glob_list){g_string_new(NULL), g_hash_table_new(g_str_hash, g_str_equal)};
}

// What a glob, a list or a shell would interpret becomes a wildcard. Returns whether the name is listed.
static bool add_glob(struct glob_list *list, const char *name) {
  if (g_hash_table_contains(list->names, name))
    return true;
  if (!*name || g_hash_table_size(list->names) == MOST_GLOBS)
    return false;
  g_hash_table_add(list->names, (void *)name);
  if (list->text->len)
    g_string_append_c(list->text, ',');
  size_t length = strnlen(name, LONGEST_GLOB);
  for (size_t i = 0; i < length; i++) {
    bool is_plain = g_ascii_isalnum(name[i]) || strchr("_:.<>()&~", name[i]);
    g_string_append_c(list->text, is_plain ? name[i] : (guchar)name[i] < 0x80 ? '?' : '*');
  }
  if (name[length])
    g_string_append_c(list->text, '*');
  return true;
}

static char *finish_list(struct glob_list list) {
  g_hash_table_unref(list.names);
  return g_string_free(list.text, !list.text->len);
}

static bool is_worth_timing(const struct performance *performance, const struct profile_entry *entry) {
  return entry->total / entry->threads >= performance->duration / 100 * LEAST_PERCENT &&
         entry->total >= entry->count * LEAST_MEAN_TIME;
}

// The callers of wrapped calls are known even if they are not timed.
static void add_untimed_callers(struct glob_list *list, const struct performance *performance,
                                GHashTable *timed) {
  for (guint i = 0; i < performance->tree->len; i++) {
    const struct profile_entry *entry = &g_array_index(performance->tree, struct profile_entry, i);
    const struct trace_site *site = entry->site;
    while (site->inlined_at)
      site = site->inlined_at;
    if (entry->kind == MODEL_CALL && !g_hash_table_contains(timed, site->function))
      add_glob(list, site->function);
  }
}

struct proposal proposal_make(const struct performance *performance) {
  struct proposal proposal = {0};
  if (performance->model->trace->imported)
    return proposal;
  struct glob_list added = start_list();
  for (guint i = 0; i < performance->model->processes->len; i++) {
    const GArray *untimed = ((struct trace_process *)performance->model->processes->pdata[i])->untimed;
    for (guint j = 0; j < untimed->len; j++)
      add_glob(&added, g_array_index(untimed, struct trace_untimed, j).function->function);
  }
  struct glob_list kept = start_list();
  g_autoptr(GHashTable) timed = g_hash_table_new(g_str_hash, g_str_equal);
  for (guint i = 0; i < performance->flat->len; i++) {
    const struct profile_entry *entry = &g_array_index(performance->flat, struct profile_entry, i);
    if (entry->kind != MODEL_FUNCTION)
      continue;
    g_hash_table_add(timed, (void *)entry->name);
    bool is_kept = is_worth_timing(performance, entry) && !g_hash_table_contains(added.names, entry->name) &&
                   add_glob(&kept, entry->name);
    *(is_kept ? &proposal.kept_calls : &proposal.dropped_calls) += entry->count;
  }
  add_untimed_callers(&added, performance, timed);
  proposal.functions = finish_list(kept);
  proposal.to_add = finish_list(added);
  return proposal;
}

void proposal_clear(struct proposal *proposal) {
  g_free(proposal->functions);
  g_free(proposal->to_add);
}
