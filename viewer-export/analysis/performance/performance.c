// The leader's part: gathers the workers' parcels, and sums the waits up.
#include "viewer-export/analysis/performance/performance.h"

#include "viewer-export/analysis/performance/contention.h"
#include "viewer-export/analysis/performance/efficiency.h"
#include "viewer-export/analysis/performance/naming.h"
#include "viewer-export/analysis/performance/rank_waits.h"
#include "viewer-export/analysis/performance/sharing.h"

const char *const wait_cause_names[CAUSE_COUNT] = {
#define CAUSE(id, name, description) name,
#include "viewer-export/analysis/performance/causes.def"
#undef CAUSE
};

struct gathering {
  struct survey survey; // first, so that the sink's context is both
  struct performance *performance;
  struct profile *profile;
  GArray *locks;     // of struct lock_sums
  GArray *addresses; // of struct address_sums
};

struct wait_sums {
  struct tally_key key;
  struct wait_entry entry;
};

static void add_traffic(GArray *traffic, const struct traffic_sums *sums, size_t count) {
  for (size_t i = 0; i < count; i++) {
    struct traffic_entry entry = {sums[i].key.first, sums[i].key.second, sums[i].messages, sums[i].bytes};
    g_array_append_val(traffic, entry);
  }
}

static void take_parcel(void *context, const struct parcel *parcel) {
  struct gathering *gathering = context;
  struct performance *performance = gathering->performance;
  const void *contents = parcel->contents;
  switch (parcel->kind) {
  case PARCEL_PROFILE:
    profile_add_thread(gathering->profile, parcel->thread, contents);
    break;
  case PARCEL_TIMES:
    performance->threads[parcel->thread] = *(const struct thread_times *)contents;
    break;
  case PARCEL_DELAYS:
    delays_add(performance->delays, parcel->thread, contents, parcel->size / sizeof(struct delay));
    break;
  case PARCEL_TRAFFIC:
    add_traffic(performance->traffic, contents, parcel->size / sizeof(struct traffic_sums));
    break;
  case PARCEL_LOCKS:
    g_array_append_vals(gathering->locks, contents, parcel->size / sizeof(struct lock_sums));
    break;
  case PARCEL_ADDRESSES:
    g_array_append_vals(gathering->addresses, contents, parcel->size / sizeof(struct address_sums));
    break;
  default:
    break;
  }
}

static void add_wait(struct performance *performance, struct tally *sums, uint32_t thread,
                     const struct delay *wait) {
  const struct trace_site *site = place_of_id(performance->model->trace, wait->site);
  const struct trace_site *cause_site = place_of_id(performance->model->trace, wait->cause_site);
  struct wait_sums *found =
      tally_obtain(sums, (uint64_t)site->id << 32 | cause_site->id, (uint64_t)wait->cause << 32 | wait->call);
  struct wait_entry *entry = &found->entry;
  uint64_t time = wait->end - wait->begin;
  if (time > entry->longest) {
    *entry =
        (struct wait_entry){wait->cause,  wait->call < CALL_COUNT ? call_descriptions[wait->call].name : NULL,
                            site,         cause_site,
                            entry->count, entry->time,
                            time,         wait->begin,
                            thread,       wait->cause_thread};
  }
  entry->count++;
  entry->time += time;
  performance->wait_counts[wait->cause]++;
  performance->wait_times[wait->cause] += time;
  performance->threads[thread].waiting += time;
}

static int compare_waits(const void *first, const void *second) {
  return tally_descending(((const struct wait_entry *)first)->time,
                          ((const struct wait_entry *)second)->time);
}

static void sum_waits(struct performance *performance) {
  struct tally sums = TALLY_OF(struct wait_sums);
  for (uint32_t thread = 0; thread < performance->model->thread_count; thread++) {
    size_t count = 0;
    const struct delay *waits = delays_settle(performance->delays, thread, &count);
    for (size_t i = 0; i < count; i++)
      if (waits[i].cause < CAUSE_COUNT)
        add_wait(performance, &sums, thread, &waits[i]);
  }
  for (uint32_t i = 0; i < sums.count; i++)
    g_array_append_val(performance->waits, ((struct wait_sums *)tally_at(&sums, i))->entry);
  g_array_sort(performance->waits, compare_waits);
  tally_clear(&sums);
}

static int compare_pairs(const void *first, const void *second) {
  const struct traffic_entry *a = first;
  const struct traffic_entry *b = second;
  return tally_ascending(a->sender, b->sender) ?: tally_ascending(a->receiver, b->receiver);
}

static void gather(struct gathering *gathering, GError **error) {
  struct survey *survey = &gathering->survey;
  survey_start(survey, gathering->performance->model, take_parcel);
  courier_read(&survey->courier, gathering->performance->model,
               (struct model_sink){.state = survey_take_state,
                                   .link = survey_take_link,
                                   .instant = survey_take_instant,
                                   .collective = rank_waits_take_collective,
                                   .work = "analysing",
                                   .takes_all_meetings = true},
               error);
  survey_clear(survey);
}

struct performance *performance_analyse(struct model *model, GError **error) {
  struct performance *performance = g_new(struct performance, 1);
  *performance = (struct performance){
      model,
      .threads = g_new0(struct thread_times, model->thread_count + 1),
      .traffic = g_array_new(false, false, sizeof(struct traffic_entry)),
      .waits = g_array_new(false, false, sizeof(struct wait_entry)),
      .delays = delays_new(model->thread_count, error),
  };
  g_autoptr(GArray) locks = g_array_new(false, false, sizeof(struct lock_sums));
  g_autoptr(GArray) addresses = g_array_new(false, false, sizeof(struct address_sums));
  struct gathering gathering = {.performance = performance,
                                .profile = profile_new(model->trace),
                                .locks = locks,
                                .addresses = addresses};
  gather(&gathering, error);

  performance->flat = profile_list_flat(gathering.profile);
  performance->tree = profile_list_tree(gathering.profile);
  profile_free(gathering.profile);
  performance->locks = contention_list(model, locks);
  performance->variables = sharing_list(model, addresses);
  naming_apply(performance);
  g_array_sort(performance->traffic, compare_pairs);
  rank_waits_add_finalize(performance);
  sum_waits(performance);
  efficiency_measure(performance);
  if (*error)
    g_clear_pointer(&performance, performance_free);
  return performance;
}

void performance_free(struct performance *performance) {
  GArray *arrays[] = {performance->flat,  performance->tree,  performance->traffic,
                      performance->waits, performance->locks, performance->variables};
  for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
    g_array_unref(arrays[i]);
  delays_free(performance->delays);
  g_free(performance->threads);
  g_free(performance);
}
