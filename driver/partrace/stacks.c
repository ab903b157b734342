// partrace stacks: shows where every thread is. It only reads the trace, and never stops the job.
#include "driver/partrace/stacks.h"

#include "driver/partrace/command.h"
#include "driver/partrace/frame_output.h"
#include "viewer-export/trace/folder.h"
#include "viewer-export/trace/outcome.h"

static struct {
  char *ranks;
  gboolean all;
  gboolean json;
} given;

static const GOptionEntry options[] = {
    {"ranks", 0, 0, G_OPTION_ARG_FILENAME, (gpointer)&given.ranks, "Only these ranks, like 0,4-7", "RANKS"},
    {"all", 0, 0, G_OPTION_ARG_NONE, &given.all, "Say what each thread of a large group waits for", NULL},
    {"json", 0, 0, G_OPTION_ARG_NONE, &given.json, "Print a JSON object", NULL},
    G_OPTION_ENTRY_NULL,
};

bool stacks_measure_age(const struct stacks *stacks, const struct whereabouts *member, uint64_t *age) {
  const struct trace_process *process = member->thread->process;
  uint64_t end = process->ending ? process->ending->time : stacks->now;
  *age = end - MIN(end, member->time);
  return process->ending || process->completeness == TRACE_RUNNING;
}

static void free_place(void *untyped) {
  struct stacks_place *place = untyped;
  selection_free(place->threads);
  g_ptr_array_unref(place->members);
  g_free(place);
}

static void free_group(void *untyped) {
  struct stacks_group *group = untyped;
  selection_free(group->ranks);
  g_ptr_array_unref(group->places);
  g_free(group);
}

// Equal for threads in the same place.
static char *place_key(const struct whereabouts *member) {
  GString *key = g_string_new(NULL);
  g_string_printf(key, "%d %s\n", member->activity, member->call ? member->call : "");
  frame_output_text(key, "", member->frames);
  return g_string_free(key, false);
}

// A group of this rank alone. Appends to `key` what is equal for identical ranks.
static struct stacks_group *group_threads(const struct trace_process *process,
                                          const struct whereabouts *members, size_t count, GString *key) {
  struct stacks_group group = {selection_new(), process, g_ptr_array_new_with_free_func(free_place)};
  selection_add(group.ranks, process->rank, process->rank);
  g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  for (const struct whereabouts *member = members; member != members + count; member++) {
    char *own_key = place_key(member);
    g_string_append_printf(key, "\n%u %s", member->thread->number, own_key);
    struct stacks_place *place = g_hash_table_lookup(by_key, own_key);
    if (!place) {
      place = g_memdup2(&(struct stacks_place){selection_new(), g_ptr_array_new()}, sizeof *place);
      g_ptr_array_add(group.places, place);
    }
    g_hash_table_insert(by_key, own_key, place);
    selection_add(place->threads, member->thread->number, member->thread->number);
    g_ptr_array_add(place->members, (gpointer)member);
  }
  return g_memdup2(&group, sizeof group);
}

static void absorb(struct stacks_group *group, struct stacks_group *rank) {
  selection_add(group->ranks, rank->first->rank, rank->first->rank);
  for (guint i = 0; i < group->places->len; i++)
    g_ptr_array_extend(((struct stacks_place *)group->places->pdata[i])->members,
                       ((struct stacks_place *)rank->places->pdata[i])->members, NULL, NULL);
  free_group(rank);
}

static GPtrArray *group_ranks(const struct trace *trace, const struct selection *ranks, const GArray *all) {
  GPtrArray *groups = g_ptr_array_new_with_free_func(free_group);
  g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  const struct whereabouts *members = (void *)all->data;
  for (guint i = 0, next = 0; i < trace->processes->len; i++) {
    const struct trace_process *process = trace->processes->pdata[i];
    if (!selection_contains(ranks, process->rank))
      continue;
    guint first = next;
    while (next < all->len && members[next].thread->process == process)
      next++;
    g_autofree char *outcome = outcome_describe(process);
    g_autoptr(GString) key = g_string_new(outcome);
    g_string_append_printf(key, " %d", process->completeness);
    struct stacks_group *own = group_threads(process, members + first, next - first, key);
    struct stacks_group *same = g_hash_table_lookup(by_key, key->str);
    if (same) {
      absorb(same, own);
    } else {
      g_hash_table_insert(by_key, g_strdup(key->str), own);
      g_ptr_array_add(groups, own);
    }
  }
  return groups;
}

static int run(char **operands) {
  struct trace *trace = command_open_trace(operands[0]);
  uint64_t wall_time = (uint64_t)g_get_real_time() * 1000;
  struct selection *ranks = command_parse_ranks(trace, "--ranks", given.ranks);
  GError *error = NULL;
  g_autoptr(GArray) all = whereabouts_find(trace, &(struct whereabouts_query){.ranks = ranks}, &error);
  command_check(error);

  g_autoptr(GPtrArray) groups = group_ranks(trace, ranks, all);
  struct stacks stacks = {trace, groups, wall_time - MIN(wall_time, trace->wall_time), given.all};
  if (given.json)
    stacks_print_json(&stacks);
  else
    stacks_print_text(&stacks);
  g_auto(GStrv) gaps = outcome_gaps(trace);
  for (char **gap = gaps; *gap; gap++)
    command_warn("%s", *gap);
  g_autofree char *successor = g_build_filename(trace->folder, TRACE_EXEC_FOLDER, NULL);
  if (folder_check(successor, NULL))
    command_warn("the job went on as another program, whose trace is %s", successor);
  selection_free(ranks);
  trace_close(trace);
  return 0;
}

const struct command stacks_command = {
    .name = "stacks",
    .operands = "[TRACE]",
    .summary = "Show where every thread of a running or ended job is",
    .details =
        "Ranks and threads in the same place are grouped. A thread inside a recorded call is shown exactly;\n"
        "any other is shown where it was last seen, with how long ago that was.",
    .options = options,
    .max_operands = 1,
    .run = run,
};
