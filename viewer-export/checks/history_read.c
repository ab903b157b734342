// Fills in a rank's history from its events.
#include "viewer-export/checks/history.h"
#include "viewer-export/checks/misuses.h"
#include "viewer-export/checks/signatures.h"

enum { MPI_TRUNCATED = 15, SIGNAL_POSTED = 0, SIGNAL_COMPLETE = 1 };

struct reader {
  struct history *history;
  struct rank_history *rank;
  struct misuses *misuses;
  GHashTable *pending;   // name -> struct request, until it is completed or freed
  GHashTable *groups[2]; // window -> the peers of its last MPI_Win_start, and of its last MPI_Win_post
};

// A thread's latest MPI call, and what remarks have said about its next one.
struct caller {
  struct mpi_call *call;
  GPtrArray *own; // the requests that the call has posted
  struct window_call *window_call;
  GArray *awaited; // of int64_t; null if the log does not list them
  struct attendance *attendance;
  struct request *probe;
  bool is_wrong;
};

static void *start_thread(void *context, const struct trace_thread *thread) {
  (void)context, (void)thread;
  return g_memdup2(&(struct caller){.own = g_ptr_array_new()}, sizeof(struct caller));
}

static struct request *find_pending(const struct reader *reader, uint64_t name) {
  return g_hash_table_lookup(reader->pending, GSIZE_TO_POINTER(name));
}

static void complete(struct request *request, struct mpi_call *call) {
  if (!request || request->completed || !call)
    return;
  request->completed = call;
  request->next = call->completed;
  call->completed = request;
}

static struct request *complete_named(struct reader *reader, struct caller *caller, uint64_t name) {
  struct request *request = find_pending(reader, name);
  complete(request, caller->call);
  // After MPI_Request_get_status the call that frees a receive tells what it has matched.
  if (!caller->call || call_id(caller->call) != CALL_MPI_Request_get_status)
    g_hash_table_remove(reader->pending, GSIZE_TO_POINTER(name));
  return request;
}

static void post(struct reader *reader, struct caller *caller, struct request *request, uint64_t name) {
  request->posted = caller->call;
  g_ptr_array_add(caller->own, request);
  if (name)
    g_hash_table_insert(reader->pending, GSIZE_TO_POINTER(name), request);
  if (request->kind == REQUEST_MEETING)
    return;
  request->order = reader->rank->transfers->len;
  g_ptr_array_add(reader->rank->transfers, request);
}

static struct request *new_transfer(struct reader *reader, enum request_kind kind, uint64_t scope,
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
  post(reader, caller, &attendance->request, attendance->name);
}

static struct window_call *window_call_of(struct reader *reader, struct caller *caller) {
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
        new_transfer(reader, opens == is_target ? REQUEST_SEND : REQUEST_RECEIVE, call->window->id,
                     g_array_index(peers, int32_t, i), opens ? SIGNAL_POSTED : SIGNAL_COMPLETE);
    signal->mode = SEND_BUFFERED;
    signal->is_signal = true;
    post(reader, caller, signal, 0);
  }
}

static void begin_window_call(struct reader *reader, struct caller *caller, const struct seen_call *seen) {
  const struct scope *window = history_find_scope(reader->history, seen->object);
  if (!window || !window->parts)
    return;
  struct window_call *call = window_call_of(reader, caller);
  call->call = caller->call;
  call->window = window;
  g_ptr_array_add(reader->rank->window_calls, call);
  post_signals(reader, caller, call);
}

static void add_step(struct rank_history *rank, struct mpi_call *call, uint32_t *step) {
  *step = rank->steps->len;
  g_ptr_array_add(rank->steps, call);
}

static bool begin(void *context, struct seen_thread *thread, struct seen_call *seen) {
  struct reader *reader = context;
  struct rank_history *rank = reader->rank;
  struct caller *caller = thread->data;
  if (!calls_is_mpi(seen->place.function->role) || seen->is_missed_poll) {
    rank->is_polling |= seen->place.function->role == ROLE_mpi_wait;
    return true;
  }
  struct mpi_call *call = seen->data = caller->call = history_allocate(reader->history, sizeof *call);
  *call = (struct mpi_call){seen->place, .end = HISTORY_NO_STEP, .is_wrong = caller->is_wrong};
  add_step(rank, call, &call->begin);
  rank->is_polling = false;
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
    post(reader, caller, caller->probe, 0);
  if (seen->place.function->role == ROLE_mpi_one_sided)
    begin_window_call(reader, caller, seen);
  struct request *named = find_pending(reader, seen->object);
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

static void add_members(struct reader *reader, const struct mpi_call *call,
                        const struct event_mpi_communicator *piece) {
  struct scope *scope = history_find_scope(reader->history, piece->communicator);
  if (!scope)
    scope = history_add_scope(reader->history, piece->communicator, call);
  if (scope->members->len != piece->first || scope->attended || scope->parts)
    return;
  scope->second_group = (uint32_t)piece->second_group;
  for (size_t i = 0; i < piece->members.count; i++)
    history_add_member(scope, (uint32_t)piece->members.items[i]);
}

static void add_window(struct reader *reader, const struct mpi_call *call,
                       const struct event_mpi_window *part) {
  const struct scope *communicator = history_find_scope(reader->history, part->communicator);
  struct scope *window = history_find_scope(reader->history, part->window);
  if (communicator && !window) {
    window = history_add_scope(reader->history, part->window, call);
    window->parts = history_allocate(reader->history, communicator->members->len * sizeof *window->parts);
    for (guint i = 0; i < communicator->members->len; i++)
      history_add_member(window, history_member(communicator, i));
  }
  int place = window && window->parts ? history_place_in(window, reader->rank->process->rank) : -1;
  if (place >= 0)
    window->parts[place] = (struct window_part){part->base, part->size, part->unit, call};
}

static const char *keep_text(const struct reader *reader, struct bytes text) {
  g_autofree char *copy = text.size ? g_strndup(text.data, text.size) : NULL;
  return copy ? g_string_chunk_insert_const(reader->history->texts, copy) : "";
}

static struct list keep_shares(const struct reader *reader, struct list list) {
  size_t count = list.count - (list.count % SHARE_ITEMS);
  size_t size = count * sizeof *list.items;
  return (struct list){count ? memcpy(history_allocate(reader->history, size), list.items, size) : NULL,
                       count};
}

static struct attendance *new_attendance(struct reader *reader, const struct event_mpi_meeting *meeting) {
  size_t sent = MIN(meeting->sent_count, meeting->shares.count);
  struct attendance *attendance = history_allocate(reader->history, sizeof *attendance);
  *attendance = (struct attendance){
      {.scope = meeting->scope, .kind = REQUEST_MEETING},
      .name = meeting->request,
      .root = (int32_t)meeting->root,
      .operation = keep_text(reader, meeting->operation),
      .terms = keep_text(reader, meeting->terms),
      .sends = keep_shares(reader, (struct list){meeting->shares.items, sent}),
      .receives =
          keep_shares(reader, (struct list){meeting->shares.items + sent, meeting->shares.count - sent})};
  reader->history->has_partial_meeting |= meeting->is_partial;
  return attendance;
}

static void note_epoch(struct window_call *call, const struct event_mpi_epoch *epoch) {
  call->assertion = (uint32_t)epoch->assertion;
  call->is_exclusive = epoch->is_exclusive;
  if (!call->peers)
    call->peers = g_array_new(false, false, sizeof(int32_t));
  for (size_t i = 0; i < epoch->peers.count; i++)
    g_array_append_vals(call->peers, &(int32_t){(int32_t)epoch->peers.items[i]}, 1);
}

static void read_remark(struct reader *reader, struct caller *caller, const struct trace_event *event) {
  const union event_fields *as = &event->as;
  struct request *request = NULL;
  switch (event->kind) {
  case EVENT_mpi_start:
    reader->rank->has_remarks = true;
    reader->rank->is_funneled = as->mpi_start.thread_level < LEVEL_SERIALIZED;
    break;
  case EVENT_mpi_misuse:
    caller->is_wrong |= misuses_add(reader->misuses, event);
    break;
  case EVENT_mpi_signature:
    signatures_define(reader->history->signatures, &as->mpi_signature);
    break;
  case EVENT_mpi_meeting:
    caller->attendance = new_attendance(reader, &as->mpi_meeting);
    break;
  case EVENT_mpi_seek:
    caller->probe =
        new_transfer(reader, REQUEST_PROBE, as->mpi_seek.communicator, as->mpi_seek.peer, as->mpi_seek.tag);
    break;
  case EVENT_mpi_buffer:
    if ((request = find_pending(reader, as->mpi_buffer.request))) {
      request->bytes = as->mpi_buffer.bytes;
      request->signature = as->mpi_buffer.signature;
    }
    break;
  case EVENT_mpi_await:
    caller->awaited = caller->awaited ? caller->awaited : g_array_new(false, false, sizeof(int64_t));
    g_array_append_vals(caller->awaited, as->mpi_await.requests.items, (guint)as->mpi_await.requests.count);
    break;
  case EVENT_mpi_completed:
    for (size_t i = 0; i < as->mpi_completed.requests.count; i++)
      complete_named(reader, caller, (uint64_t)as->mpi_completed.requests.items[i]);
    break;
  case EVENT_mpi_window:
    add_window(reader, caller->call, &as->mpi_window);
    break;
  case EVENT_mpi_epoch:
    note_epoch(window_call_of(reader, caller), &as->mpi_epoch);
    break;
  case EVENT_mpi_target:
    window_call_of(reader, caller)->place = as->mpi_target;
    caller->window_call->operation = keep_text(reader, as->mpi_target.operation);
    break;
  default:
    break;
  }
}

static void note_outcome(struct request *receive, int64_t source, int64_t tag) {
  if (!receive || receive->kind == REQUEST_SEND || receive->kind == REQUEST_MEETING)
    return;
  receive->source = (int32_t)MAX(source, HISTORY_ANY);
  receive->matched_tag = (int32_t)tag;
  receive->is_cancelled = source == HISTORY_ANY;
}

static void note_match(struct reader *reader, const struct event_mpi_match *match) {
  struct request *receive = find_pending(reader, 2 * match->request);
  const struct scope *scope = receive ? history_find_scope(reader->history, receive->scope) : NULL;
  if (!scope)
    return;
  bool is_first_group = (guint)history_place_in(scope, reader->rank->process->rank) < scope->second_group;
  uint64_t place = (uint64_t)match->source + (is_first_group ? scope->second_group : 0);
  if (match->source < 0)
    note_outcome(receive, HISTORY_ANY, 0);
  else if (place < scope->members->len)
    note_outcome(receive, history_member(scope, (guint)place), match->tag);
}

static void note_probe(struct reader *reader, struct caller *caller, const struct event_mpi_probe *found) {
  struct request *probe = caller->probe;
  if (!probe) {
    probe = new_transfer(reader, REQUEST_PROBE, found->communicator,
                         found->any_source ? HISTORY_ANY : found->peer,
                         found->any_tag ? HISTORY_ANY : found->tag);
    post(reader, caller, probe, 0);
  }
  note_outcome(probe, found->peer, found->tag);
}

static void read_detail(struct reader *reader, struct caller *caller, const struct trace_event *event) {
  const union event_fields *as = &event->as;
  struct request *request = NULL;
  // A blocking send has no event that completes it, so it needs no name.
  enum call_role role = caller->call->place.function->role;
  switch (event->kind) {
  case EVENT_mpi_send:
    request =
        new_transfer(reader, REQUEST_SEND, as->mpi_send.communicator, as->mpi_send.peer, as->mpi_send.tag);
    request->bytes = as->mpi_send.bytes;
    request->signature = as->mpi_send.signature;
    request->mode = (uint8_t)as->mpi_send.mode;
    post(reader, caller, request,
         role == ROLE_mpi_send || role == ROLE_mpi_send_receive ? 0 : 2 * as->mpi_send.request);
    break;
  case EVENT_mpi_post:
    request =
        new_transfer(reader, REQUEST_RECEIVE, as->mpi_post.communicator, as->mpi_post.peer, as->mpi_post.tag);
    request->bytes = as->mpi_post.bytes;
    request->signature = as->mpi_post.signature;
    post(reader, caller, request, 2 * as->mpi_post.request);
    break;
  case EVENT_mpi_receive:
    note_outcome(complete_named(reader, caller, 2 * as->mpi_receive.request), as->mpi_receive.peer,
                 as->mpi_receive.tag);
    break;
  case EVENT_mpi_match:
    note_match(reader, &as->mpi_match);
    break;
  case EVENT_mpi_sent:
    complete_named(reader, caller, 2 * as->mpi_sent.request);
    break;
  case EVENT_mpi_probe:
    note_probe(reader, caller, &as->mpi_probe);
    break;
  case EVENT_mpi_communicator:
    add_members(reader, caller->call, &as->mpi_communicator);
    break;
  case EVENT_mpi_access:
    window_call_of(reader, caller)->is_access = true;
    caller->window_call->target = (int32_t)as->mpi_access.peer;
    caller->window_call->sent_bytes = as->mpi_access.sent_bytes;
    caller->window_call->received_bytes = as->mpi_access.received_bytes;
    break;
  default:
    break;
  }
}

static void detail(void *context, struct seen_thread *thread, struct seen_call *seen,
                   const struct trace_event *event) {
  if (seen && seen->data)
    read_detail(context, thread->data, event);
  else
    read_remark(context, thread->data, event);
}

static void list_awaited(const struct reader *reader, const struct caller *caller,
                         const struct seen_call *seen, GPtrArray *awaited) {
  for (guint i = 0; i < caller->own->len; i++)
    if (blocks(caller->own->pdata[i]))
      g_ptr_array_add(awaited, caller->own->pdata[i]);
  enum call_id id = call_id(caller->call);
  bool waits_for_several = id == CALL_MPI_Waitall || id == CALL_MPI_Waitany || id == CALL_MPI_Waitsome;
  if (id == CALL_MPI_Wait)
    g_ptr_array_add(awaited, find_pending(reader, seen->object));
  for (guint i = 0; caller->awaited && i < caller->awaited->len; i++)
    if (g_array_index(caller->awaited, int64_t, i))
      g_ptr_array_add(awaited, find_pending(reader, g_array_index(caller->awaited, uint64_t, i)));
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
  static const struct call_listener listener = {start_thread, begin, end, detail, finish_thread};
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
