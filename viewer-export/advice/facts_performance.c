// Facts about where a run's time went.
#include "viewer-export/advice/fact_rows.h"
#include "viewer-export/analysis/performance/performance.h"

// The rank and the number of one of the model's threads, for "%u, %u".
#define THREAD(index)                                                                                        \
  performance->model->threads[index].rank, performance->model->threads[index].recorded->number

static void add_job(struct fact_rows *rows, const struct performance *performance, bool is_checked) {
  const struct model *model = performance->model;
  uint64_t events = 0;
  for (size_t i = 0; i < model->thread_count; i++)
    events += model->threads[i].recorded->event_count;
  uint64_t busy_time = 0;
  for (enum activity activity = 0; activity < ACTIVITY_COUNT; activity++)
    busy_time += activity == ACTIVITY_STARTUP ? 0 : performance->activities[activity];
  fact_rows_add(rows, "job", "%u, %llu, %llu, %llu, %llu, %llu, %d, %d", model->trace->rank_count,
                model->thread_count, events, performance->duration, busy_time,
                performance->activities[ACTIVITY_RECORDER], model->trace->imported != NULL, is_checked);
}

static void add_balance(struct fact_rows *rows, const struct performance *performance, const char *among,
                        const struct efficiency *efficiency) {
  if (efficiency->count && efficiency->most_useful)
    fact_rows_add(rows, "balance", "%Q, %u, %f, %llu, %llu, %llu, %u, %u", among, efficiency->count,
                  efficiency->load_balance, efficiency->runtime, efficiency->mean_useful,
                  efficiency->most_useful, THREAD(efficiency->busiest));
}

static void add_interactions(struct fact_rows *rows, const struct performance *performance) {
  for (guint i = 0; i < performance->waits->len; i++) {
    const struct wait_entry *wait = &g_array_index(performance->waits, struct wait_entry, i);
    fact_rows_add(rows, "waits", "%Q, %Q, %Q, %Q, %llu, %llu, %llu, %u, %u, %u",
                  wait_cause_names[wait->cause], wait->call, fact_rows_site(rows, wait->site),
                  fact_rows_site(rows, wait->cause_site), wait->count, wait->time, wait->begin,
                  THREAD(wait->thread), performance->model->threads[wait->cause_thread].rank);
  }
  for (guint i = 0; i < performance->locks->len; i++) {
    const struct lock_entry *lock = &g_array_index(performance->locks, struct lock_entry, i);
    fact_rows_add(rows, "contention", "%Q, %llu, %llu, %llu, %llu, %llu, %u, %u, %Q, %Q", lock->name,
                  lock->acquisitions, lock->contended, lock->wait_time, lock->hold_time, lock->begin,
                  THREAD(lock->thread), fact_rows_site(rows, lock->site),
                  fact_rows_site(rows, lock->holder_site));
  }
  for (guint i = 0; i < performance->variables->len; i++) {
    const struct variable_entry *variable = &g_array_index(performance->variables, struct variable_entry, i);
    fact_rows_add(rows, "sharing", "%Q, %Q, %llu, %llu, %Q", variable->name, variable_entry_sharing(variable),
                  variable->transfers, variable->stall_time, fact_rows_site(rows, variable->site));
  }
}

void facts_add_performance(struct fact_rows *rows, struct model *model, bool is_checked) {
  struct performance *performance = performance_analyse(model, rows->error);
  if (!performance)
    return;
  add_job(rows, performance, is_checked);
  add_balance(rows, performance, "rank", &performance->of_ranks);
  add_balance(rows, performance, "thread", &performance->of_threads);
  add_interactions(rows, performance);
  for (guint i = 0; i < performance->flat->len; i++) {
    const struct profile_entry *entry = &g_array_index(performance->flat, struct profile_entry, i);
    if (entry->kind == MODEL_FUNCTION)
      fact_rows_add(rows, "profile", "%Q, %Q, %llu, %llu, %llu", entry->name,
                    fact_rows_site(rows, entry->site), entry->count, entry->total, entry->self);
  }
  performance_free(performance);
}
