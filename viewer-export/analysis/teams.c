#include "viewer-export/analysis/teams.h"

struct membership {
  uint64_t region;
  bool is_at_barrier;
};

struct teams {
  GHashTable *memberships; // struct trace_thread -> GArray of struct membership, outermost first
};

struct teams *teams_new(void) {
  struct teams teams = {g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)};
  return g_memdup2(&teams, sizeof teams);
}

void teams_free(struct teams *teams) {
  g_hash_table_unref(teams->memberships);
  g_free(teams);
}

// The thread's part in its innermost region, if the call waits for that region's team.
static struct membership *find_meeting(const struct teams *teams, const struct open_call *call) {
  if (call->function->role != ROLE_omp_barrier && call->function->role != ROLE_omp_join)
    return NULL;
  GArray *regions = g_hash_table_lookup(teams->memberships, call->thread);
  return regions && regions->len ? &g_array_index(regions, struct membership, regions->len - 1) : NULL;
}

static void enter_region(struct teams *teams, const struct trace_thread *thread, uint64_t region) {
  GArray *regions = g_hash_table_lookup(teams->memberships, thread);
  if (!regions) {
    regions = g_array_new(false, false, sizeof(struct membership));
    g_hash_table_insert(teams->memberships, (void *)thread, regions);
  }
  g_array_append_vals(regions, &(struct membership){.region = region}, 1);
}

void teams_begin(struct teams *teams, const struct open_call *call) {
  struct membership *own = find_meeting(teams, call);
  if (own)
    own->is_at_barrier = true;
}

void teams_end(struct teams *teams, const struct open_call *call, int64_t result) {
  enum call_role role = call->function->role;
  struct membership *own = find_meeting(teams, call);
  if (own && role == ROLE_omp_join && !result) {
    GArray *regions = g_hash_table_lookup(teams->memberships, call->thread);
    g_array_set_size(regions, regions->len - 1);
  } else if (own) {
    own->is_at_barrier = false;
  } else if (role == ROLE_omp_fork || (role == ROLE_omp_idle && result > 0)) {
    enter_region(teams, call->thread, role == ROLE_omp_fork ? call->argument : (uint64_t)result);
  }
}

void teams_forget_thread(struct teams *teams, const struct trace_thread *thread) {
  g_hash_table_remove(teams->memberships, thread);
}

static bool is_awaited(const struct teams *teams, const struct trace_thread *thread, uint64_t region) {
  const GArray *regions = g_hash_table_lookup(teams->memberships, thread);
  for (guint i = 0; regions && i < regions->len; i++)
    if (g_array_index(regions, struct membership, i).region == region)
      return !g_array_index(regions, struct membership, i).is_at_barrier;
  return false;
}

void teams_explain(const struct teams *teams, const struct open_call *call, struct account *account) {
  const struct membership *own = find_meeting(teams, call);
  const struct trace_process *process = call->thread->process;
  guint count = 0;
  for (guint i = 0; own && i < process->threads->len; i++) {
    const struct trace_thread *thread = process->threads->pdata[i];
    if (!is_awaited(teams, thread, own->region))
      continue;
    if (count++ < ACCOUNT_SHOWN_ITEMS)
      account_add_thread(account, call, count == 1 ? "the arrival of " : "; of ", thread->number);
    else
      account_add_blocker(account, process->rank, thread->number);
  }
  account_end_list(account, count);
}
