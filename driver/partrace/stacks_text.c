// `partrace stacks` for people.
#include "driver/partrace/frame_output.h"
#include "driver/partrace/stacks.h"
#include "driver/partrace/text.h"
#include "viewer-export/trace/outcome.h"

#include <stdio.h>

enum { MAX_LISTED_MEMBERS = 8 };

static const struct whereabouts *member_at(const struct stacks_place *place, guint index) {
  return place->members->pdata[index];
}

// Like "for 1.20s to 3.40s" or "last seen 2.00s ago".
static void append_times(GString *out, const struct stacks *stacks, const struct stacks_place *place) {
  uint64_t least = UINT64_MAX;
  uint64_t most = 0;
  bool has_age = false;
  for (guint i = 0; i < place->members->len; i++) {
    uint64_t age = 0;
    has_age = stacks_measure_age(stacks, member_at(place, i), &age);
    least = MIN(least, has_age ? age : member_at(place, i)->time);
    most = MAX(most, has_age ? age : member_at(place, i)->time);
  }
  const struct whereabouts *first = member_at(place, 0);
  bool is_in_call = first->activity == ACTIVITY_IN_CALL;
  g_autofree char *from = text_duration(least);
  g_autofree char *to = text_duration(most);
  g_string_append_printf(out, "%s %s", !is_in_call ? "; last seen" : has_age ? " for" : " since", from);
  if (!g_str_equal(from, to))
    g_string_append_printf(out, " to %s", to);
  if (!has_age)
    g_string_append(out, " into the run");
  else if (!is_in_call)
    g_string_append(out, first->thread->process->ending ? " before the end" : " ago");
}

static void append_activity(GString *out, const struct whereabouts *member) {
  static const char *const words[][2] = {
      [ACTIVITY_IN_CALL] = {"in ", ""},
      [ACTIVITY_POLLING] = {"polling with ", ", or computing"},
      [ACTIVITY_COMPUTING] = {"computing, or in a call that is not recorded", ""},
      [ACTIVITY_CRASHED] = {"crashed", ""}};
  g_string_append(out, words[member->activity][0]);
  text_append(out, member->call ? member->call : "", -1);
  g_string_append(out, words[member->activity][1]);
}

static void append_details(GString *out, const struct stacks_place *place, bool lists_everything) {
  const struct whereabouts *first = member_at(place, 0);
  bool details_differ = false;
  bool ranks_differ = false;
  bool threads_differ = false;
  for (guint i = 1; i < place->members->len; i++) {
    details_differ |= !g_str_equal(member_at(place, i)->detail, first->detail);
    ranks_differ |= member_at(place, i)->thread->process != first->thread->process;
    threads_differ |= member_at(place, i)->thread->number != first->thread->number;
  }
  guint count = details_differ ? place->members->len : *first->detail != '\0';
  guint listed = lists_everything ? count : MIN(count, MAX_LISTED_MEMBERS);
  for (guint i = 0; i < listed; i++) {
    const struct whereabouts *member = member_at(place, i);
    g_string_append(out, "    ");
    if (details_differ && ranks_differ)
      g_string_append_printf(out, "rank %u%s ", member->thread->process->rank, threads_differ ? "," : ":");
    if (details_differ && threads_differ)
      g_string_append_printf(out, "thread %u: ", member->thread->number);
    text_append(out, *member->detail ? member->detail : "not known", -1);
    g_string_append_c(out, '\n');
  }
  if (listed < count)
    g_string_append_printf(out, "    and %u more, which --all lists\n", count - listed);
}

static void print_place(const struct stacks *stacks, const struct stacks_place *place) {
  const struct whereabouts *first = member_at(place, 0);
  g_autofree char *threads = selection_format(place->threads);
  g_autoptr(GString) out = g_string_new(NULL);
  g_string_printf(out, "  thread%s %s: ", strpbrk(threads, ",-") ? "s" : "", threads);
  append_activity(out, first);
  if (first->activity != ACTIVITY_CRASHED)
    append_times(out, stacks, place);
  append_details(g_string_append_c(out, '\n'), place, stacks->lists_everything);
  frame_output_text(out, "    ", first->frames);
  fputs(out->str, stdout);
}

void stacks_print_text(const struct stacks *stacks) {
  for (guint i = 0; i < stacks->groups->len; i++) {
    const struct stacks_group *group = stacks->groups->pdata[i];
    g_autofree char *ranks = selection_format_ranks(group->ranks);
    g_autofree char *outcome = outcome_describe(group->first);
    printf("%s%s%s %s\n", i ? "\n" : "", ranks, strpbrk(ranks, ",-") ? ": each" : "", outcome);
    for (guint j = 0; j < group->places->len; j++)
      print_place(stacks, group->places->pdata[j]);
  }
}
