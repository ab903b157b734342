#include "driver/partrace/replay/waits.h"

#include "driver/partrace/replay/standing.h"
#include "driver/partrace/text.h"

#include <inttypes.h>

// What one thread waits for, as text and as a list of `struct standing *`.
struct wait {
  const GArray *job;
  const struct standing *waiter;
  GString *text;
  GPtrArray *targets;
};

static const struct standing *standing_at(const GArray *job, guint index) {
  return &g_array_index(job, struct standing, index);
}

static uint32_t rank_of(const struct standing *standing) { return standing->thread->process->rank; }

static void append_thread(GString *text, const struct trace_thread *thread) {
  g_string_append_printf(text, "thread %u.%u", thread->process->rank, thread->number);
}

static void add_target(struct wait *wait, const char *lead, const struct standing *target) {
  append_thread(g_string_append(wait->text, wait->targets->len ? " and " : lead), target->thread);
  if (!target->lane)
    g_string_append(wait->text, " (ended)");
  g_ptr_array_add(wait->targets, (gpointer)target);
}

static void add_neighbours(struct wait *wait, const char *lead,
                           bool (*is_target)(const struct standing *waiter, const struct standing *other)) {
  for (guint i = 0; i < wait->job->len; i++) {
    const struct standing *other = standing_at(wait->job, i);
    if (rank_of(other) == rank_of(wait->waiter) && is_target(wait->waiter, other))
      add_target(wait, lead, other);
  }
}

static bool holds_object(const struct standing *waiter, const struct standing *other) {
  return g_hash_table_contains(other->locks, GSIZE_TO_POINTER(waiter->open.object));
}

static bool is_joined(const struct standing *waiter, const struct standing *other) {
  return other->thread->number == waiter->open.argument;
}

static bool is_absent(const struct standing *waiter, const struct standing *other) {
  return other->lane && (other->open.call != waiter->open.call || other->open.object != waiter->open.object);
}

// Any thread of a rank may answer, so only a rank's only thread is a target.
static void add_rank(struct wait *wait, int64_t rank) {
  g_string_append_printf(wait->text, "rank %" PRId64, rank);
  const struct standing *living = NULL;
  guint count = 0;
  for (guint i = 0; i < wait->job->len; i++) {
    if (rank_of(standing_at(wait->job, i)) == rank && standing_at(wait->job, i)->lane) {
      living = standing_at(wait->job, i);
      count++;
    }
  }
  if (count == 1)
    g_ptr_array_add(wait->targets, (gpointer)living);
}

static gint compare_numbers(gconstpointer a, gconstpointer b) { return (a > b) - (a < b); }

// A blocking call waits only for the requests that it has just posted.
static void describe_requests(struct wait *wait) {
  enum call_role role = wait->waiter->open.call->role;
  g_autoptr(GList) numbers = g_list_sort(g_hash_table_get_keys(wait->waiter->requests), compare_numbers);
  guint own = role == ROLE_mpi_wait ? G_MAXUINT : role == ROLE_mpi_send_receive ? 2 : 1;
  guint length = g_list_length(numbers);
  const char *lead = " for ";
  for (GList *item = g_list_nth(numbers, length - MIN(own, length)); item;
       item = item->next, lead = " and ") {
    const struct open_request *request = g_hash_table_lookup(wait->waiter->requests, item->data);
    g_string_append_printf(wait->text, "%s%s ", lead, request->is_send ? "a receive by" : "a message from");
    if (request->peer >= 0)
      add_rank(wait, request->peer);
    else
      g_string_append(wait->text, "any rank");
    if (request->tag >= 0)
      g_string_append_printf(wait->text, " (tag %" PRId64 ")", request->tag);
  }
}

static gsize count_collectives(const GArray *job, int64_t rank, uint64_t communicator) {
  gsize count = 0;
  for (guint i = 0; i < job->len; i++)
    if (rank_of(standing_at(job, i)) == rank)
      count += GPOINTER_TO_SIZE(
          g_hash_table_lookup(standing_at(job, i)->collectives, GSIZE_TO_POINTER(communicator)));
  return count;
}

static void describe_collective(struct wait *wait) {
  uint64_t communicator = wait->waiter->open.communicator;
  const GArray *members = NULL;
  for (guint i = 0; !members && i < wait->job->len; i++)
    members = g_hash_table_lookup(standing_at(wait->job, i)->members, GSIZE_TO_POINTER(communicator));
  gsize own_count = count_collectives(wait->job, rank_of(wait->waiter), communicator);
  const char *lead = " for ";
  for (guint i = 0; members && i < members->len; i++) {
    if (count_collectives(wait->job, g_array_index(members, int64_t, i), communicator) >= own_count)
      continue;
    g_string_append(wait->text, lead);
    add_rank(wait, g_array_index(members, int64_t, i));
    lead = ", ";
  }
}

static void describe_call(struct wait *wait) {
  const struct open_call *open = &wait->waiter->open;
  text_append(g_string_append(wait->text, " in "), open->call->name, -1);
  switch (open->call->role) {
  case ROLE_lock:
  case ROLE_read_lock:
  case ROLE_write_lock:
    g_string_append_printf(wait->text, " for lock 0x%" PRIx64, open->object);
    add_neighbours(wait, ", held by ", holds_object);
    break;
  case ROLE_condition_wait:
    g_string_append_printf(wait->text, " for condition 0x%" PRIx64, open->condition);
    break;
  case ROLE_thread_join:
    add_neighbours(wait, " for ", is_joined);
    break;
  case ROLE_barrier:
    g_string_append_printf(wait->text, " at barrier 0x%" PRIx64, open->object);
    add_neighbours(wait, ", which lacks ", is_absent);
    g_ptr_array_set_size(wait->targets, 0); // not all of them need take part
    break;
  case ROLE_mpi_send:
  case ROLE_mpi_receive:
  case ROLE_mpi_send_receive:
  case ROLE_mpi_wait:
    describe_requests(wait);
    break;
  case ROLE_mpi_collective:
    describe_collective(wait);
    break;
  default:
    if (open->object)
      g_string_append_printf(wait->text, " for 0x%" PRIx64, open->object);
  }
  if (open->site->id)
    text_append_site(g_string_append(wait->text, "; called from "), open->site);
}

static void describe_edge(struct wait *wait) {
  const struct session_lane *lane = wait->waiter->lane;
  const struct trace_thread *awaited = trace_find_edge_thread(
      wait->waiter->thread->process, (struct edge){lane->awaited_lane, lane->awaited_position - 1});
  if (awaited)
    append_thread(g_string_append(wait->text, wait->text->len ? "; the recorded order has it follow "
                                                              : " for its recorded turn after "),
                  awaited);
}

// Depth first. `path` holds the waits that led here, and `targets` loses each thread once it is searched.
static void print_cycles(FILE *out, GHashTable *targets, GPtrArray *path, const struct standing *standing) {
  guint start = 0;
  if (g_ptr_array_find(path, standing, &start)) {
    g_autoptr(GString) line = g_string_new("deadlock: ");
    for (guint i = start; i < path->len; i++) {
      append_thread(line, ((const struct standing *)path->pdata[i])->thread);
      g_string_append(line, " -> ");
    }
    append_thread(line, standing->thread);
    (void)fprintf(out, "%s\n", line->str);
    return;
  }
  g_autoptr(GPtrArray) own = NULL;
  if (!g_hash_table_steal_extended(targets, standing, NULL, (gpointer *)&own))
    return;
  g_ptr_array_add(path, (gpointer)standing);
  for (guint i = 0; i < own->len; i++)
    print_cycles(out, targets, path, own->pdata[i]);
  g_ptr_array_set_size(path, (gint)path->len - 1);
}

void waits_print(const struct session *session, FILE *out) {
  g_autoptr(GArray) job = standing_of_job(session);
  g_autoptr(GHashTable) final_waits = g_hash_table_new(NULL, NULL);
  bool has_any = false;
  for (guint i = 0; i < job->len; i++) {
    const struct standing *waiter = standing_at(job, i);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GPtrArray) targets = g_ptr_array_new();
    struct wait wait = {job, waiter, text, targets};
    if (waiter->lane && waiter->open.call)
      describe_call(&wait);
    if (waiter->lane && waiter->lane->state == LANE_WAITING)
      describe_edge(&wait);
    if (text->len)
      (void)fprintf(out, "thread %u.%u waits%s\n", rank_of(waiter), waiter->thread->number, text->str);
    has_any |= text->len > 0;
    if (waiter->events == waiter->thread->event_count)
      g_hash_table_insert(final_waits, (gpointer)waiter, g_steal_pointer(&targets));
  }
  g_autoptr(GPtrArray) path = g_ptr_array_new();
  for (guint i = 0; i < job->len; i++)
    print_cycles(out, final_waits, path, standing_at(job, i));
  if (!has_any)
    (void)fputs("no thread waits\n", out);
}
