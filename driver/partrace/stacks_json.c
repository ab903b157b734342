// `partrace stacks --json`. Its keys are listed in docs/commands.md and must stay compatible.
#include "driver/partrace/frame_output.h"
#include "driver/partrace/stacks.h"
#include "viewer-export/trace/outcome.h"

#include <inttypes.h>

static json_object *member_json(const struct stacks *stacks, const struct whereabouts *member) {
  const struct trace_thread *thread = member->thread;
  json_object *object = json_object_new_object();
  g_autofree char *event =
      g_strdup_printf("%u.%u:%" PRIu64, thread->process->rank, thread->number, member->event);
  json_set_number(object, "rank", thread->process->rank);
  json_set_number(object, "thread", thread->number);
  json_set_text(object, "event", event);
  json_set_number(object, "time_ns", member->time);
  uint64_t age = 0;
  json_set(object, "age_ns", stacks_measure_age(stacks, member, &age) ? json_object_new_uint64(age) : NULL);
  json_set_text(object, "waits_for", *member->detail ? member->detail : NULL);
  return object;
}

static json_object *place_json(const struct stacks *stacks, const struct stacks_place *place) {
  static const char *const activities[] = {[ACTIVITY_IN_CALL] = "in_call",
                                           [ACTIVITY_POLLING] = "polling",
                                           [ACTIVITY_COMPUTING] = "computing",
                                           [ACTIVITY_CRASHED] = "crashed"};
  const struct whereabouts *first = place->members->pdata[0];
  json_object *object = json_object_new_object();
  g_autofree char *threads = selection_format(place->threads);
  json_set_text(object, "threads", threads);
  json_set_text(object, "activity", activities[first->activity]);
  json_set_text(object, "call", first->call);
  json_set(object, "frames", frame_output_json(first->frames));
  json_object *members = json_object_new_array();
  for (guint i = 0; i < place->members->len; i++)
    json_object_array_add(members, member_json(stacks, place->members->pdata[i]));
  json_set(object, "members", members);
  return object;
}

static json_object *group_json(const struct stacks *stacks, const struct stacks_group *group) {
  json_object *object = json_object_new_object();
  g_autofree char *ranks = selection_format(group->ranks);
  g_autofree char *outcome = outcome_describe(group->first);
  json_set_text(object, "ranks", ranks);
  json_set_text(object, "outcome", outcome);
  json_object *places = json_object_new_array();
  for (guint i = 0; i < group->places->len; i++)
    json_object_array_add(places, place_json(stacks, group->places->pdata[i]));
  json_set(object, "places", places);
  return object;
}

void stacks_print_json(const struct stacks *stacks) {
  json_object *job = json_job(stacks->trace);
  json_object *groups = json_object_new_array();
  for (guint i = 0; i < stacks->groups->len; i++)
    json_object_array_add(groups, group_json(stacks, stacks->groups->pdata[i]));
  json_set(job, "groups", groups);
  json_print(job);
}
