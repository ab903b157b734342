#include "viewer-export/model/traffic.h"

#include "viewer-export/model/rendezvous.h"

struct communicator {
  uint64_t collectives; // so far
  uint32_t present;     // members that the model has
  bool has_two_groups;
  bool is_described;
};

struct traffic traffic_start(struct emitter *emitter, GArray *const *sent, uint64_t stop) {
  return (struct traffic){emitter,
                          sent,
                          stop,
                          .messages = emitter->sink->link ? messages_new(emitter) : NULL,
                          .meetings = meetings_new(emitter),
                          .communicators = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
}

void traffic_finish(struct traffic *traffic) {
  outbox_finish(&traffic->outbox, *traffic->sent);
  g_clear_pointer(&traffic->messages, messages_finish);
  g_clear_pointer(&traffic->rendezvous, rendezvous_free);
  meetings_finish(traffic->meetings);
  g_hash_table_unref(traffic->communicators);
}

// One that was never described is taken to hold all ranks.
static struct communicator *obtain_communicator(const struct traffic *traffic, uint64_t id) {
  struct communicator *communicator = g_hash_table_lookup(traffic->communicators, GSIZE_TO_POINTER(id));
  if (!communicator) {
    communicator = g_new(struct communicator, 1);
    *communicator = (struct communicator){.present = traffic->emitter->model->processes->len};
    g_hash_table_insert(traffic->communicators, GSIZE_TO_POINTER(id), communicator);
  }
  return communicator;
}

static void describe(const struct traffic *traffic, const struct model_communicator *whole) {
  const struct emitter *emitter = traffic->emitter;
  struct communicator *communicator = obtain_communicator(traffic, whole->id);
  if (communicator->is_described)
    return;
  *communicator = (struct communicator){communicator->collectives, 0, whole->second_group != 0, true};
  int64_t first = -1;
  for (size_t i = 0; i < whole->size; i++)
    if (mail_find_home(emitter->model, whole->members[i]) >= 0 && !communicator->present++)
      first = whole->members[i];
  bool is_first = traffic->announced ? g_hash_table_add(traffic->announced, GSIZE_TO_POINTER(whole->id))
                                     : first == emitter->process->rank;
  if (is_first && emitter->sink->communicator)
    emitter->sink->communicator(emitter->sink->context, whole);
}

static void add_members(const struct traffic *traffic, const struct event_mpi_communicator *piece,
                        GArray **pieces) {
  GArray *members = *pieces ? *pieces : g_array_new(false, false, sizeof(int64_t));
  g_array_set_size(members, MIN(members->len, piece->first));
  g_array_append_vals(members, piece->members.items, piece->members.count);
  *pieces = members;
  if (members->len != piece->size)
    return;
  describe(traffic, &(struct model_communicator){piece->communicator, (void *)members->data, members->len,
                                                 piece->second_group});
  g_clear_pointer(pieces, g_array_unref);
}

static void count(struct model_traffic *traffic, int64_t peer, int64_t tag, uint64_t bytes) {
  *traffic = (struct model_traffic){traffic->messages + 1, traffic->bytes + bytes, peer, tag};
}

static bool pairs(const struct traffic *traffic, uint64_t time) {
  return traffic->messages && time < traffic->stop;
}

static void send(struct traffic *traffic, struct stack_frame *frame, const struct event_mpi_send *event,
                 uint64_t time) {
  frame->state.call.communicator = event->communicator;
  if (event->peer >= 0)
    count(&frame->state.call.sent, event->peer, event->tag, event->bytes);
  int64_t home = mail_find_home(traffic->emitter->model, event->peer);
  if (home < 0 || !pairs(traffic, time))
    return;
  frame->request = event->request;
  outbox_add(
      &traffic->outbox,
      &(struct mail){MAIL_SEND, (uint32_t)home, point_in(frame, time),
                     .send = {.communicator = event->communicator, event->tag, event->bytes, event->request}},
      *traffic->sent);
}

static void receive(const struct traffic *traffic, const struct stack_frame *frame,
                    const struct event_mpi_receive *event, uint64_t time) {
  if (pairs(traffic, time))
    messages_receive(traffic->messages, event, point_in(frame, time));
}

void traffic_apply(struct traffic *traffic, struct stack *stack, const struct trace_event *event,
                   GArray **members) {
  struct stack_frame *frame = stack->top->innermost_call;
  struct model_call *call = &frame->state.call;
  const union event_fields *as = &event->as;
  switch (event->kind) {
  case EVENT_mpi_communicator:
    add_members(traffic, &as->mpi_communicator, members);
    break;
  case EVENT_mpi_collective:
    call->is_collective = true;
    call->collective = as->mpi_collective;
    call->communicator = as->mpi_collective.communicator;
    call->instance = obtain_communicator(traffic, call->communicator)->collectives++;
    break;
  case EVENT_mpi_send:
    send(traffic, frame, &as->mpi_send, stack_advance(stack, event->time));
    break;
  case EVENT_mpi_sent:
    outbox_complete(&traffic->outbox, as->mpi_sent.request, point_in(frame, MAX(stack->now, event->time)),
                    *traffic->sent);
    break;
  case EVENT_mpi_post:
    call->communicator = as->mpi_post.communicator;
    count(&call->posted, as->mpi_post.peer, as->mpi_post.tag, as->mpi_post.bytes);
    if (pairs(traffic, event->time))
      messages_post(traffic->messages, &as->mpi_post, point_in(frame, MAX(stack->now, event->time)));
    break;
  case EVENT_mpi_probe:
    call->communicator = as->mpi_probe.communicator;
    break;
  case EVENT_mpi_match:
    if (as->mpi_match.source == -1)
      receive(traffic, frame, &(struct event_mpi_receive){as->mpi_match.request, .peer = -1}, event->time);
    break;
  case EVENT_mpi_receive:
    if (as->mpi_receive.peer >= 0)
      count(&call->received, as->mpi_receive.peer, as->mpi_receive.tag, as->mpi_receive.bytes);
    receive(traffic, frame, &as->mpi_receive, stack_advance(stack, event->time));
    break;
  default:
    break;
  }
}

void traffic_end_call(struct traffic *traffic, const struct stack_frame *frame, uint64_t time) {
  const struct model_call *call = &frame->state.call;
  enum call_role role = call->function->role;
  struct model_point point = point_in(frame, time);
  if (call->sent.messages && (role == ROLE_mpi_send || role == ROLE_mpi_send_receive))
    outbox_complete(&traffic->outbox, frame->request, point, *traffic->sent);
  if (!point.call || !call->is_collective || !call->communicator || !traffic->emitter->sink->collective)
    return;
  const struct communicator *communicator = obtain_communicator(traffic, call->communicator);
  struct mail member = mail_of_member(point, call->collective, call->instance, communicator->present);
  member.member.has_two_groups = communicator->has_two_groups;
  traffic_send_member(traffic, member);
}

uint32_t traffic_count_members(const struct traffic *traffic, uint64_t communicator) {
  return obtain_communicator(traffic, communicator)->present;
}

void traffic_send_member(const struct traffic *traffic, struct mail member) {
  member.home = meetings_find_home(traffic->emitter->model, member.member.collective.communicator,
                                   member.member.instance);
  if (member.point.time < traffic->stop)
    g_array_append_val(*traffic->sent, member);
}

void traffic_add_link_end(struct traffic *traffic, const struct trace_event *event,
                          struct model_point point) {
  const struct event_link_start *start = &event->as.link_start;
  struct mail mail = {MAIL_LINK_END, .point = point, .link = {.key = event->as.link_end.key}};
  if (event->kind == EVENT_link_start)
    mail = (struct mail){
        MAIL_LINK_START, .point = point,
        .link = {start->key, trace_find_label(event->process, start->label)->id, start->tag, start->bytes}};
  mail.home = meetings_find_home(traffic->emitter->model, mail.link.key, 0);
  if (traffic->messages)
    g_array_append_val(*traffic->sent, mail);
}

void traffic_deliver(struct traffic *traffic, const struct mail *mail) {
  if (mail->kind == MAIL_SEND)
    messages_deliver(traffic->messages, mail);
  else
    meetings_deliver(traffic->meetings, mail);
}
