#include "viewer-export/import/events.h"

#include "runtime/abi.h"
#include "runtime/log/counter_value.h"
#include "runtime/log/format.h"
#include "viewer-export/trace/composer.h"

#define WRITE(name, ...) COMPOSE(target.process->composer, target.thread, target.time, name, __VA_ARGS__)

static uint64_t number_of(struct event_target target, struct import_name *name) {
  struct composer *composer = target.process->composer;
  if (!name || name->last_user == target.process)
    return name ? name->number : 0;
  name->last_user = target.process;
  if (name->kind == NAME_CALL)
    return name->number = composer_call(composer, name->text, name->role);
  if (name->kind == NAME_LABEL)
    return name->number = composer_label(composer, name->text, name->category, name->unit);
  return name->number =
             composer_site(composer, name->file, name->line, name->text,
                           name->kind == NAME_FUNCTION ? PARTRACE_SITE_FUNCTION : PARTRACE_SITE_CALL);
}

void events_write_begin(struct event_target target, const struct import_item *begin,
                        const struct import_thread *joined) {
  uint64_t name = number_of(target, begin->name);
  enum call_role role = begin->name->role;
  uint64_t unknown_thread = role == ROLE_thread_join || role == ROLE_thread_detach ? UINT64_MAX : 0;
  if (begin->name->kind == NAME_CALL)
    WRITE(begin, .site = number_of(target, begin->site), .call = name, .object = begin->state.object,
          .argument = joined && joined->process == target.process ? joined->number : unknown_thread);
  else if (begin->name->kind == NAME_LABEL)
    WRITE(region_begin, .site = number_of(target, begin->site), .label = name,
          .track = number_of(target, begin->track));
  else if (begin->state.is_estimate)
    WRITE(estimated_enter, .function = name);
  else
    WRITE(enter, .function = name);
}

void events_write_end(struct event_target target, const struct import_item *begin) {
  if (begin->track || begin->name->kind == NAME_LABEL)
    WRITE(region_end, .track = number_of(target, begin->track));
  else if (begin->name->kind == NAME_FUNCTION)
    WRITE(leave, .no_more_fields = 0);
  else // the results of OpenMP's calls would start tasks
    WRITE(end, .result = g_str_has_prefix(role_names[begin->name->role], "omp_") ? 0 : begin->state.result);
}

static void write_message(struct event_target target, const struct import_item *item) {
  uint64_t communicator = item->message.communicator;
  int64_t peer = item->message.peer ? (int64_t)item->message.peer->rank : -1;
  int64_t tag = item->message.tag;
  uint64_t bytes = item->message.bytes;
  uint64_t request = item->message.request;
  if (item->kind == ITEM_SEND)
    WRITE(mpi_send, .communicator = communicator, .peer = peer, .tag = tag, .bytes = bytes,
          .request = request);
  if (item->kind == ITEM_SENT)
    WRITE(mpi_sent, .request = request);
  if (item->kind == ITEM_POST || item->kind == ITEM_POST_AND_RECEIVE)
    WRITE(mpi_post, .communicator = communicator, .peer = peer, .tag = tag, .bytes = bytes,
          .request = request);
  if (item->kind == ITEM_RECEIVE || item->kind == ITEM_POST_AND_RECEIVE)
    WRITE(mpi_receive, .request = request, .peer = peer, .tag = tag, .bytes = bytes, .source = peer);
}

static void write_collective(struct event_target target, const struct import_item *item) {
  const struct import_communicator *communicator = item->collective.communicator;
  const struct import_process *root = item->collective.root;
  uint64_t instance = item->collective.instance;
  if (instance && instance <= communicator->roots->len)
    root = communicator->roots->pdata[instance - 1];
  WRITE(mpi_collective, .communicator = communicator->id, .root = root ? (int64_t)root->rank : -1,
        .sent_bytes = item->collective.sent_bytes, .received_bytes = item->collective.received_bytes);
}

static void write_counter(struct event_target target, const struct import_item *item) {
  struct event_counter counter = {.label = number_of(target, item->name),
                                  .of_thread = !item->counter.process};
  if (counter_set_value(&counter, item->counter.value))
    composer_add(target.process->composer, target.thread, target.time, EVENT_counter, &counter);
}

void events_write_point(struct event_target target, const struct import_item *item) {
  switch (item->kind) {
  case ITEM_MARK:
    WRITE(mark, .site = number_of(target, item->site), .label = number_of(target, item->name),
          .has_value = item->mark.has_value, .value = item->mark.value,
          .text = composer_text(item->mark.text ? item->mark.text : ""));
    break;
  case ITEM_COUNTER:
    write_counter(target, item);
    break;
  case ITEM_LINK_START:
    WRITE(link_start, .label = number_of(target, item->name), .key = item->message.request,
          .tag = item->message.tag, .bytes = item->message.bytes);
    break;
  case ITEM_LINK_END:
    WRITE(link_end, .key = item->message.request);
    break;
  case ITEM_COLLECTIVE:
    write_collective(target, item);
    break;
  case ITEM_SPAWN:
    if (*item->other && (*item->other)->process == target.process)
      WRITE(spawn, .thread = (*item->other)->number, .lane = (*item->other)->number % LOG_MAX_LANES);
    break;
  default:
    write_message(target, item);
  }
}

static void write_communicator(struct event_target target, const struct import_communicator *communicator) {
  const GPtrArray *members = communicator->members;
  int64_t ranks[LOG_MAX_LIST];
  for (guint first = 0; first < members->len; first += LOG_MAX_LIST) {
    size_t count = MIN(members->len - first, LOG_MAX_LIST);
    for (size_t i = 0; i < count; i++)
      ranks[i] = ((const struct import_process *)members->pdata[first + i])->rank;
    WRITE(mpi_communicator, .communicator = communicator->id, .size = members->len, .first = first,
          .members = {ranks, count}, .second_group = communicator->second_group);
  }
}

void events_write_communicators(struct event_target target) {
  g_autoptr(GPtrArray) communicators = g_steal_pointer(&target.process->communicators);
  if (!communicators || !communicators->len)
    return;
  WRITE(begin, .call = composer_call(target.process->composer, "import", ROLE_internal));
  for (guint i = 0; i < communicators->len; i++)
    write_communicator(target, communicators->pdata[i]);
  WRITE(end, .result = 0);
}
