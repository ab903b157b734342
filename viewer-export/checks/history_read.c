// Fills in a rank's history from its calls.
#include "viewer-export/checks/history_reader.h"
#include "viewer-export/model/roles.h"

enum { NO_PEER = -2, MPI_TRUNCATED = 15, SIGNAL_POSTED = 0, SIGNAL_COMPLETE = 1 };

static void *start_thread(void *context, const struct trace_thread *thread) {
  (void)context, (void)thread;
  return g_memdup2(&(struct caller){.own = g_ptr_array_new()}, sizeof(struct caller));
}

struct request *reader_find_pending(const struct reader *reader, uint64_t name) {
  return g_hash_table_lookup(reader->pending, GSIZE_TO_POINTER(name));
}

static void complete(struct request *request, struct mpi_call *call) {
  if (!request || request->completed || !call)
    return;
  request->completed = call;
  request->next = call->completed;
  call->completed = request;
}

struct request *reader_complete(struct reader *reader, struct caller *caller, uint64_t name) {
  struct request *request = reader_find_pending(reader, name);
  complete(request, caller->call);
  // After MPI_Request_get_status the call that frees a receive tells what it has matched.
  if (!caller->call || call_id(caller->call) != CALL_MPI_Request_get_status)
    g_hash_table_remove(reader->pending, GSIZE_TO_POINTER(name));
  return request;
}

void reader_post(struct reader *reader, struct caller *caller, struct request *request, uint64_t name) {
  request->posted = caller->call;
  g_ptr_array_add(caller->own, request);
  if (name)
    g_hash_table_insert(reader->pending, GSIZE_TO_POINTER(name), request);
  if (request->kind == REQUEST_MEETING)
    return;
  request->order = reader->rank->transfers->len;
  g_ptr_array_add(reader->rank->transfers, request);
}

struct request *reader_new_transfer(struct reader *reader, enum request_kind kind, uint64_t scope,
                                    int64_t peer, int64_t tag) {
  struct request *request = history_allocate(reader->history, sizeof *request);
  *request = (struct request){
      .scope = scope, .peer = (int32_t)peer, .tag = (int32_t)tag, .source = HISTORY_ANY, .kind = kind};
  return request;
}

static void attend(struct reader *reader, struct caller *caller, struct attendance *attendance) {
  struct scope *scope = history_find_scope(reader->history, attendance->request.scope);
  int place = scope ? history_place_in(scope, reader->rank->process->rank) : -1;
  if (place < 0)
    return;
  guint size = scope->members->len;
  if (!scope->attended)
    scope->attended = history_allocate(reader->history, size * sizeof *scope->attended);
  uint32_t number = scope->attended[place]++;
  if (number == scope->meetings->len) {
    struct meeting *meeting = history_allocate(reader->history, sizeof *meeting + (size * sizeof(void *)));
    *meeting = (struct meeting){scope, .number = number};
    g_ptr_array_add(scope->meetings, meeting);
  }
  attendance->meeting = scope->meetings->pdata[number];
  attendance->member = (uint32_t)place;
  attendance->meeting->members[place] = attendance;
  reader_post(reader, caller, &attendance->request, attendance->name);
}

struct window_call *reader_window_call(struct reader *reader, struct caller *caller) {
  if (!caller->window_call)
    caller->window_call = history_allocate(reader->history, sizeof *caller->window_call);
  return caller->window_call;
}

// Post, start, complete and wait order ranks as messages would.
static void post_signals(struct reader *reader, struct caller *caller, const struct window_call *call) {
  enum call_id id = call_id(call->call);
  bool opens = id == CALL_MPI_Win_post || id == CALL_MPI_Win_start;
  bool is_target = id == CALL_MPI_Win_post || id == CALL_MPI_Win_wait || id == CALL_MPI_Win_test;
  if (!opens && !is_target && id != CALL_MPI_Win_complete)
    return;
  const GArray *peers = opens ? call->peers : g_hash_table_lookup(reader->groups[is_target], call->window);
  g_hash_table_insert(reader->groups[is_target], (gpointer)call->window, opens ? call->peers : NULL);
  for (guint i = 0; peers && i < peers->len; i++) {
    struct request *signal =
        reader_new_transfer(reader, opens == is_target ? REQUEST_SEND : REQUEST_RECEIVE, call->window->id,
                            g_array_index(peers, int32_t, i), opens ? SIGNAL_POSTED : SIGNAL_COMPLETE);
    signal->mode = SEND_BUFFERED;
    signal->is_signal = true;
    reader_post(reader, caller, signal, 0);
  }
}

static void begin_window_call(struct reader *reader, struct caller *caller, const struct seen_call *seen) {
  const struct scope *window = history_find_scope(reader->history, seen->object);
  if (!window || !window->parts)
    return;
  struct window_call *call = reader_window_call(reader, caller);
  call->call = caller->call;
  call->window = window;
  g_ptr_array_add(reader->rank->window_calls, call);
  post_signals(reader, caller, call);
  if (call->place.request) {
    struct request *fetch = reader_new_transfer(reader, REQUEST_RECEIVE, window->id, NO_PEER, 0);
    fetch->posted = caller->call;
    call->fetch = fetch;
    g_hash_table_insert(reader->pending, GSIZE_TO_POINTER(call->place.request), fetch);
  }
}

static void add_step(struct rank_history *rank, struct mpi_call *call, uint32_t *step) {
  *step = rank->steps->len;
  g_ptr_array_add(rank->steps, call);
}

static bool begin(void *context, struct seen_thread *thread, struct seen_call *seen) {
  struct reader *reader = context;
  struct rank_history *rank = reader->rank;
  struct caller *caller = thread->data;
  if (!role_is_mpi(seen->place.function->role) || seen->is_missed_poll) {
    rank->is_polling |= seen->place.function->role == ROLE_mpi_wait;
    if (seen->place.function->id == CALL_MPI_Test)
      rank->tested = reader_find_pending(reader, seen->object);
    return true;
  }
  struct mpi_call *call = seen->data = caller->call = history_allocate(reader->history, sizeof *call);
  *call = (struct mpi_call){seen->place, .end = HISTORY_NO_STEP, .is_wrong = caller->is_wrong};
  add_step(rank, call, &call->begin);
  rank->is_polling = false;
  rank->tested = NULL;
  rank->has_several_callers |=
      thread->thread != ((struct mpi_call *)rank->steps->pdata[0])->place.event.thread;
  g_ptr_array_set_size(caller->own, 0);
  if (call_id(call) == CALL_MPI_Finalize && !rank->finish)
    rank->finish = call;
  if (!rank->start && (call_id(call) == CALL_MPI_Init || call_id(call) == CALL_MPI_Init_thread))
    rank->start = call;
  if (caller->attendance)
    attend(reader, caller, g_steal_pointer(&caller->attendance));
  if (caller->probe)
    reader_post(reader, caller, caller->probe, 0);
  if (seen->place.function->role == ROLE_mpi_one_sided)
    begin_window_call(reader, caller, seen);
  struct request *named = reader_find_pending(reader, seen->object);
  if (named && call_id(call) == CALL_MPI_Cancel)
    named->is_cancelled = named->source == HISTORY_ANY;
  if (named && call_id(call) == CALL_MPI_Request_free)
    named->is_freed = true;
  return ++reader->history->call_count <= HISTORY_MAX_CALLS;
}

// Whether the call that posts the request also waits for it.
static bool blocks(const struct request *request) {
  enum call_role role = request->posted->place.function->role;
  if (request->kind == REQUEST_MEETING)
    return !((const struct attendance *)request)->name;
  return request->is_signal || request->kind == REQUEST_PROBE || role == ROLE_mpi_send ||
         role == ROLE_mpi_receive || role == ROLE_mpi_send_receive;
}

static gboolean is_posted_by(void *name, void *request, void *call) {
  (void)name;
  return ((struct request *)request)->posted == call;
}

static void end(void *context, struct seen_thread *thread, struct seen_call *seen, int64_t result) {
  struct reader *reader = context;
  struct caller *caller = thread->data;
  struct mpi_call *call = seen->data;
  if (!call)
    return;
  add_step(reader->rank, call, &call->end);
  call->is_wrong = result && result != MPI_TRUNCATED;
  for (guint i = 0; i < caller->own->len; i++)
    if (blocks(caller->own->pdata[i]))
      complete(caller->own->pdata[i], call);
  if (call->is_wrong)
    g_hash_table_foreach_remove(reader->pending, is_posted_by, call);
  if (caller->awaited)
    g_array_unref(caller->awaited);
  *caller = (struct caller){call, .own = caller->own};
}

static void list_awaited(const struct reader *reader, const struct caller *caller,
                         const struct seen_call *seen, GPtrArray *awaited) {
  for (guint i = 0; i < caller->own->len; i++)
    if (blocks(caller->own->pdata[i]))
      g_ptr_array_add(awaited, caller->own->pdata[i]);
  enum call_id id = call_id(caller->call);
  bool waits_for_several = id == CALL_MPI_Waitall || id == CALL_MPI_Waitany || id == CALL_MPI_Waitsome;
  if (id == CALL_MPI_Wait)
    g_ptr_array_add(awaited, reader_find_pending(reader, seen->object));
  for (guint i = 0; caller->awaited && i < caller->awaited->len; i++)
    if (g_array_index(caller->awaited, int64_t, i))
      g_ptr_array_add(awaited, reader_find_pending(reader, g_array_index(caller->awaited, uint64_t, i)));
  if (!waits_for_several || caller->awaited || !reader->rank->has_remarks || !seen->argument)
    return;
  g_autoptr(GList) pending = g_hash_table_get_values(reader->pending);
  for (const GList *item = pending; item; item = item->next) {
    struct request *request = item->data;
    if (!request->is_freed && !request->completed && request->posted->place.function->role != ROLE_mpi_probe)
      g_ptr_array_add(awaited, request);
  }
}

static void finish_thread(void *context, struct seen_thread *thread) {
  struct reader *reader = context;
  struct caller *caller = thread->data;
  for (guint i = 0; i < thread->calls->len; i++) {
    const struct seen_call *seen = &g_array_index(thread->calls, struct seen_call, i);
    if (!seen->data || seen->data != caller->call)
      continue;
    enum call_id id = call_id(caller->call);
    struct open_mpi_call open = {caller->call, g_ptr_array_new(),
                                 id == CALL_MPI_Waitany || id == CALL_MPI_Waitsome};
    list_awaited(reader, caller, seen, open.awaited);
    g_array_append_val(reader->rank->open_calls, open);
  }
  if (caller->awaited)
    g_array_unref(caller->awaited);
  g_ptr_array_unref(caller->own);
  g_free(caller);
}

bool history_read(struct history *history, const struct trace_process *process, GError **error) {
  static const struct call_listener listener = {start_thread, begin, end, reader_read_event, finish_thread};
  struct reader reader = {history,
                          &history->ranks[process->rank],
                          misuses_new(process, history->findings),
                          g_hash_table_new(NULL, NULL),
                          {g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)}};
  bool is_read = calls_read(process, &listener, &reader, error);
  misuses_finish(reader.misuses);
  g_hash_table_unref(reader.pending);
  g_hash_table_unref(reader.groups[0]);
  g_hash_table_unref(reader.groups[1]);
  return is_read;
}
