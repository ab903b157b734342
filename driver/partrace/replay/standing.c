#include "driver/partrace/replay/standing.h"

#include "driver/partrace/command.h"
#include "driver/partrace/text.h"
#include "viewer-export/trace/cursor.h"

#include <inttypes.h>

static void count(GHashTable *table, uint64_t key, gssize change) {
  gssize sum = (gssize)GPOINTER_TO_SIZE(g_hash_table_lookup(table, GSIZE_TO_POINTER(key))) + change;
  if (sum > 0)
    g_hash_table_insert(table, GSIZE_TO_POINTER(key), GSIZE_TO_POINTER(sum));
  else
    g_hash_table_remove(table, GSIZE_TO_POINTER(key));
}

static void begin_call(struct standing *standing, uint64_t call, uint64_t site, uint64_t object,
                       uint64_t argument) {
  const struct trace_process *process = standing->thread->process;
  standing->site = trace_find_site(process, site);
  standing->open =
      (struct open_call){trace_find_call(process, call), standing->site, object, .argument = argument};
  if (standing->open.call->role == ROLE_condition_wait)
    count(standing->locks, object, -1);
}

static void end_call(struct standing *standing, int64_t result) {
  const struct open_call *open = &standing->open;
  enum call_role role = open->call ? open->call->role : ROLE_other;
  bool takes = role == ROLE_lock || role == ROLE_read_lock || role == ROLE_write_lock;
  if (role == ROLE_condition_wait || (takes && result == 0))
    count(standing->locks, open->object, 1);
  if (role == ROLE_unlock || role == ROLE_read_write_unlock)
    count(standing->locks, open->object, -1);
  g_hash_table_remove(standing->requests, GSIZE_TO_POINTER(open->request));
  standing->last_call = open->call;
  standing->open = (struct open_call){0};
}

static void open_request(struct standing *standing, uint64_t number, struct open_request request) {
  g_hash_table_insert(standing->requests, GSIZE_TO_POINTER(number), g_memdup2(&request, sizeof request));
}

static void add_members(struct standing *standing, const struct event_mpi_communicator *communicator) {
  gpointer id = GSIZE_TO_POINTER(communicator->communicator);
  if (!communicator->first || !g_hash_table_contains(standing->members, id))
    g_hash_table_insert(standing->members, id, g_array_new(false, false, sizeof(int64_t)));
  g_array_append_vals(g_hash_table_lookup(standing->members, id), communicator->members.items,
                      (guint)communicator->members.count);
}

static void read_mpi_event(struct standing *standing, const struct trace_event *event) {
  const union event_fields *as = &event->as;
  enum call_role role = standing->open.call ? standing->open.call->role : ROLE_other;
  if (event->kind == EVENT_mpi_send) {
    open_request(standing, as->mpi_send.request,
                 (struct open_request){true, as->mpi_send.peer, as->mpi_send.tag});
    if (role == ROLE_mpi_send || role == ROLE_mpi_send_receive)
      standing->open.request = as->mpi_send.request;
  } else if (event->kind == EVENT_mpi_post) {
    open_request(standing, as->mpi_post.request,
                 (struct open_request){false, as->mpi_post.peer, as->mpi_post.tag});
  } else if (event->kind == EVENT_mpi_sent || event->kind == EVENT_mpi_receive) {
    uint64_t request = event->kind == EVENT_mpi_sent ? as->mpi_sent.request : as->mpi_receive.request;
    g_hash_table_remove(standing->requests, GSIZE_TO_POINTER(request));
  } else if (event->kind == EVENT_mpi_collective) {
    standing->open.communicator = as->mpi_collective.communicator;
    count(standing->collectives, as->mpi_collective.communicator, 1);
  } else if (event->kind == EVENT_mpi_communicator) {
    add_members(standing, &as->mpi_communicator);
  }
}

static void read_event(struct standing *standing, const struct trace_event *event, GPtrArray *functions) {
  const union event_fields *as = &event->as;
  standing->last_call = NULL;
  switch (event->kind) {
  case EVENT_call:
    begin_call(standing, as->call.call, as->call.site, as->call.object, as->call.argument);
    end_call(standing, as->call.result);
    break;
  case EVENT_begin:
    begin_call(standing, as->begin.call, as->begin.site, as->begin.object, as->begin.argument);
    break;
  case EVENT_end:
    end_call(standing, as->end.result);
    break;
  case EVENT_condition:
    standing->open.condition = as->condition.address;
    break;
  case EVENT_stall:
  case EVENT_transfer:
    standing->site =
        trace_find_site(event->process, event->kind == EVENT_stall ? as->stall.site : as->transfer.site);
    break;
  case EVENT_enter:
    standing->site = trace_find_site(event->process, as->enter.function);
    g_ptr_array_add(functions, (gpointer)standing->site);
    break;
  case EVENT_leave:
    g_ptr_array_set_size(functions, MAX((gint)functions->len - 1, 0));
    standing->site = functions->len ? functions->pdata[functions->len - 1] : NULL;
    break;
  default:
    read_mpi_event(standing, event);
  }
}

static struct standing standing_of_thread(const struct session *session, const struct trace_thread *thread) {
  struct standing standing = {.thread = thread,
                              .lane = session_lane_of(session, thread),
                              .events = session_events_shown(session, thread),
                              .locks = g_hash_table_new(NULL, NULL),
                              .requests = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                              .collectives = g_hash_table_new(NULL, NULL),
                              .members =
                                  g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)};
  g_autoptr(GPtrArray) functions = g_ptr_array_new();
  struct trace_cursor *cursor = trace_cursor_open(thread->process, thread);
  GError *error = NULL;
  for (const struct trace_event *event = NULL;
       (event = trace_cursor_next(cursor, &error)) && event->index < standing.events;)
    read_event(&standing, event, functions);
  command_check(error);
  trace_cursor_close(cursor);
  return standing;
}

static void clear_standing(gpointer data) {
  struct standing *standing = data;
  g_hash_table_unref(standing->locks);
  g_hash_table_unref(standing->requests);
  g_hash_table_unref(standing->collectives);
  g_hash_table_unref(standing->members);
}

GArray *standing_of_job(const struct session *session) {
  GArray *standings = g_array_new(false, false, sizeof(struct standing));
  g_array_set_clear_func(standings, clear_standing);
  for (guint i = 0; i < session->processes->len; i++) {
    const GPtrArray *threads = ((const struct trace_process *)session->processes->pdata[i])->threads;
    for (guint number = 0; number < threads->len; number++) {
      if (!session_events_replayed(session, threads->pdata[number]))
        continue;
      struct standing standing = standing_of_thread(session, threads->pdata[number]);
      g_array_append_val(standings, standing);
    }
  }
  return standings;
}

static void describe(GString *line, const struct standing *standing) {
  const struct trace_call *call = standing->open.call ? standing->open.call : standing->last_call;
  if (!standing->lane) {
    g_string_append(line, "has ended");
    return;
  }
  bool has_site = standing->site && standing->site->id;
  if (call)
    text_append(g_string_append(line, standing->open.call ? "in " : "after "), call->name, -1);
  if (has_site)
    text_append_site(g_string_append(line, call ? ", from " : "in "), standing->site);
  if (!call && !has_site)
    g_string_append(line, standing->events == 1 ? "at its start" : "outside any timed function");
  if (standing->events == standing->thread->event_count)
    g_string_append(line, "; its recording ends here");
}

void standing_print(const struct session *session, FILE *out) {
  g_autoptr(GArray) standings = standing_of_job(session);
  for (guint i = 0; i < standings->len; i++) {
    const struct standing *standing = &g_array_index(standings, struct standing, i);
    g_autofree char *event = g_strdup_printf("%u.%u:%" PRIu64, standing->thread->process->rank,
                                             standing->thread->number, standing->events - 1);
    g_autoptr(GString) line = g_string_new(NULL);
    describe(line, standing);
    (void)fprintf(out, "  %-12s %s\n", event, line->str);
  }
}
