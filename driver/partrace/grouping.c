#include "driver/partrace/grouping.h"

struct grouping {
  GPtrArray *groups; // in order of appearance
  GHashTable *by_text;
};

static void free_group(void *untyped) {
  struct group *group = untyped;
  g_free(group->text);
  selection_free(group->ranks);
  g_free(group);
}

void grouping_add(struct grouping *grouping, const struct trace_process *process, GString *text) {
  struct group *group = g_hash_table_lookup(grouping->by_text, text->str);
  if (!group) {
    group = g_new(struct group, 1);
    *group = (struct group){.text = g_strdup(text->str), .ranks = selection_new(), .first = process};
    g_hash_table_insert(grouping->by_text, group->text, group);
    g_ptr_array_add(grouping->groups, group);
  }
  g_string_free(text, true);
  if (group->last == process)
    return;
  group->last = process;
  selection_add(group->ranks, process->rank, process->rank);
  group->process_count++;
  group->thread_count += process->threads->len;
  group->event_count += process->event_count;
}

GPtrArray *grouping_make(const struct trace *trace, group_process *add) {
  g_autoptr(GHashTable) by_text = g_hash_table_new(g_str_hash, g_str_equal);
  struct grouping grouping = {g_ptr_array_new_with_free_func(free_group), by_text};
  for (guint i = 0; i < trace->processes->len; i++)
    add(&grouping, g_ptr_array_index(trace->processes, i));
  return grouping.groups;
}
