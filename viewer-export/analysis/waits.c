#include "viewer-export/analysis/waits.h"

#include "viewer-export/analysis/mpi_waits.h"
#include "viewer-export/analysis/objects.h"
#include "viewer-export/analysis/teams.h"
#include "viewer-export/trace/place.h"

struct hold {
  const struct trace_thread *thread;
  const struct trace_site *site;
};

struct waits {
  GHashTable **holds; // by rank: lock -> GArray of struct hold, never empty
  uint32_t rank_count;
  struct teams *teams;
  struct mpi_waits *mpi;
  struct object_names *names;
};

struct waits *waits_new(const struct trace *trace) {
  struct waits waits = {g_new(GHashTable *, trace->rank_count), trace->rank_count, teams_new(),
                        mpi_waits_new(trace), objects_new_names()};
  for (uint32_t rank = 0; rank < waits.rank_count; rank++)
    waits.holds[rank] = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
  return g_memdup2(&waits, sizeof waits);
}

void waits_free(struct waits *waits) {
  for (uint32_t rank = 0; rank < waits->rank_count; rank++)
    g_hash_table_unref(waits->holds[rank]);
  g_free((void *)waits->holds);
  teams_free(waits->teams);
  mpi_waits_free(waits->mpi);
  objects_free_names(waits->names);
  g_free(waits);
}

static GHashTable *locks_of(const struct waits *waits, const struct trace_thread *thread) {
  return waits->holds[thread->process->rank];
}

// Null if there are none.
static GArray *holds_of(const struct waits *waits, const struct open_call *call) {
  return g_hash_table_lookup(locks_of(waits, call->thread), GSIZE_TO_POINTER(call->object));
}

static void acquire(struct waits *waits, const struct open_call *call) {
  GArray *holds = holds_of(waits, call);
  if (!holds) {
    holds = g_array_new(false, false, sizeof(struct hold));
    g_hash_table_insert(locks_of(waits, call->thread), GSIZE_TO_POINTER(call->object), holds);
  }
  g_array_append_vals(holds, &(struct hold){call->thread, call->site}, 1);
}

// Ends the thread's own latest hold, or else another thread's.
static bool release(struct waits *waits, const struct open_call *call) {
  GArray *holds = holds_of(waits, call);
  if (!holds)
    return false;
  guint index = holds->len - 1;
  while (index && g_array_index(holds, struct hold, index).thread != call->thread)
    index--;
  if (!g_array_remove_index(holds, index)->len)
    g_hash_table_remove(locks_of(waits, call->thread), GSIZE_TO_POINTER(call->object));
  return true;
}

static bool takes_lock(enum call_role role) {
  return role == ROLE_lock || role == ROLE_read_lock || role == ROLE_write_lock;
}

void waits_begin(struct waits *waits, struct open_call *call) {
  enum call_role role = call->function->role;
  if (role == ROLE_unlock || role == ROLE_read_write_unlock || role == ROLE_condition_wait)
    call->has_released = release(waits, call);
  teams_begin(waits->teams, call);
  mpi_waits_begin(waits->mpi, call);
}

void waits_add_detail(struct waits *waits, struct open_call *call, const struct trace_event *event) {
  if (event->kind == EVENT_condition)
    call->condition = event->as.condition.address;
  else
    mpi_waits_add_detail(waits->mpi, call, event);
}

void waits_end(struct waits *waits, const struct open_call *call, int64_t result) {
  enum call_role role = call->function->role;
  if ((takes_lock(role) && result == 0) || (role == ROLE_condition_wait && call->has_released))
    acquire(waits, call);
  teams_end(waits->teams, call, result);
  mpi_waits_end(waits->mpi, call);
}

static gboolean remove_holds(void *lock, void *untyped, void *thread) {
  (void)lock;
  GArray *holds = untyped;
  for (guint i = holds->len; i-- > 0;)
    if (g_array_index(holds, struct hold, i).thread == thread)
      g_array_remove_index(holds, i);
  return !holds->len;
}

void waits_forget_thread(struct waits *waits, const struct trace_thread *thread) {
  g_hash_table_foreach_remove(locks_of(waits, thread), remove_holds, (void *)thread);
  teams_forget_thread(waits->teams, thread);
  mpi_waits_forget_thread(waits->mpi, thread);
}

static const char *name_of(const struct waits *waits, const struct open_call *call, uint64_t object) {
  return objects_name(waits->names, call->thread->process, object);
}

static void explain_lock(const struct waits *waits, const struct open_call *call, struct account *account) {
  g_string_append_printf(account->text, "lock %s", name_of(waits, call, call->object));
  const GArray *holds = holds_of(waits, call);
  for (guint i = 0; holds && i < holds->len; i++) {
    const struct hold *hold = &g_array_index(holds, struct hold, i);
    if (i >= ACCOUNT_SHOWN_ITEMS) {
      account_add_blocker(account, hold->thread->process->rank, hold->thread->number);
      continue;
    }
    account_add_thread(account, call, i ? "; by " : ", held by ", hold->thread->number);
    const struct trace_site *place = place_of(hold->site);
    if (place->id)
      g_string_append_printf(account->text, " since %s:%u", place->file, place->line);
  }
  account_end_list(account, holds ? holds->len : 0);
}

void waits_explain(const struct waits *waits, const struct open_call *call, struct account *account) {
  enum call_role role = call->function->role;
  if (takes_lock(role))
    explain_lock(waits, call, account);
  else if (role == ROLE_thread_join)
    account_add_thread(account, call, "the end of ", call->argument);
  else if (role == ROLE_condition_wait)
    g_string_append_printf(account->text, "condition %s, then lock %s", name_of(waits, call, call->condition),
                           name_of(waits, call, call->object));
  else if (role == ROLE_semaphore_wait || role == ROLE_barrier)
    g_string_append_printf(account->text, "%s %s", role == ROLE_barrier ? "barrier" : "semaphore",
                           name_of(waits, call, call->object));
  teams_explain(waits->teams, call, account);
  mpi_waits_explain(waits->mpi, call, account);
}
