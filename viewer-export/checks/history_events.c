// What the details and remarks of MPI calls add to a history.
#include "viewer-export/checks/history_reader.h"
#include "viewer-export/checks/signatures.h"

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
    caller->missing = MAX(caller->missing, as->mpi_misuse.missing);
    break;
  case EVENT_mpi_signature:
    signatures_define(reader->history->signatures, &as->mpi_signature);
    break;
  case EVENT_mpi_meeting:
    caller->attendance = new_attendance(reader, &as->mpi_meeting);
    break;
  case EVENT_mpi_seek:
    caller->probe = reader_new_transfer(reader, REQUEST_PROBE, as->mpi_seek.communicator, as->mpi_seek.peer,
                                        as->mpi_seek.tag);
    break;
  case EVENT_mpi_buffer:
    if ((request = reader_find_pending(reader, as->mpi_buffer.request))) {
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
      reader_complete(reader, caller, (uint64_t)as->mpi_completed.requests.items[i]);
    break;
  case EVENT_mpi_window:
    add_window(reader, caller->call, &as->mpi_window);
    break;
  case EVENT_mpi_epoch:
    note_epoch(reader_window_call(reader, caller), &as->mpi_epoch);
    break;
  case EVENT_mpi_target:
    reader_window_call(reader, caller)->place = as->mpi_target;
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
  struct request *receive = reader_find_pending(reader, 2 * match->request);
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
    probe = reader_new_transfer(reader, REQUEST_PROBE, found->communicator,
                                found->any_source ? HISTORY_ANY : found->peer,
                                found->any_tag ? HISTORY_ANY : found->tag);
    reader_post(reader, caller, probe, 0);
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
    request = reader_new_transfer(reader, REQUEST_SEND, as->mpi_send.communicator, as->mpi_send.peer,
                                  as->mpi_send.tag);
    request->bytes = as->mpi_send.bytes;
    request->signature = as->mpi_send.signature;
    request->mode = (uint8_t)as->mpi_send.mode;
    reader_post(reader, caller, request,
                role == ROLE_mpi_send || role == ROLE_mpi_send_receive ? 0 : 2 * as->mpi_send.request);
    break;
  case EVENT_mpi_post:
    request = reader_new_transfer(reader, REQUEST_RECEIVE, as->mpi_post.communicator, as->mpi_post.peer,
                                  as->mpi_post.tag);
    request->bytes = as->mpi_post.bytes;
    request->signature = as->mpi_post.signature;
    request->missing = (uint32_t)MIN(MIN(caller->missing, request->bytes), UINT32_MAX);
    reader_post(reader, caller, request, 2 * as->mpi_post.request);
    break;
  case EVENT_mpi_receive:
    note_outcome(reader_complete(reader, caller, 2 * as->mpi_receive.request), as->mpi_receive.peer,
                 as->mpi_receive.tag);
    break;
  case EVENT_mpi_match:
    note_match(reader, &as->mpi_match);
    break;
  case EVENT_mpi_sent:
    reader_complete(reader, caller, 2 * as->mpi_sent.request);
    break;
  case EVENT_mpi_probe:
    note_probe(reader, caller, &as->mpi_probe);
    break;
  case EVENT_mpi_communicator:
    add_members(reader, caller->call, &as->mpi_communicator);
    break;
  case EVENT_mpi_access:
    reader_window_call(reader, caller)->is_access = true;
    caller->window_call->target = (int32_t)as->mpi_access.peer;
    caller->window_call->sent_bytes = as->mpi_access.sent_bytes;
    caller->window_call->received_bytes = as->mpi_access.received_bytes;
    break;
  default:
    break;
  }
}

void reader_read_event(void *context, struct seen_thread *thread, struct seen_call *seen,
                       const struct trace_event *event) {
  if (seen && seen->data)
    read_detail(context, thread->data, event);
  else
    read_remark(context, thread->data, event);
}
