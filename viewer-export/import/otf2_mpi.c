// OTF2's MPI events. A receive's envelope is known only when it completes, and is then dated back to its
// start.
#include "viewer-export/import/otf2_location.h"
#include "viewer-export/import/relations.h"

struct request {
  struct import_point start;
  uint64_t number;
};

// Numbers must follow the order of posting over all of a process's threads, which are read one by one.
static uint64_t next_request(struct archive_location *location) {
  const struct import_thread *thread = location->point.thread;
  uint32_t threads = thread->process->thread_count;
  uint64_t least = threads > 1 ? (uint64_t)MAX(location->point.time, 0) : 0;
  location->last_request = MAX(location->last_request + 1, least);
  return location->last_request * threads + thread->number;
}

static uint64_t start_request(struct archive_location *location, uint64_t id) {
  struct request request = {location->point, next_request(location)};
  g_hash_table_insert(location->requests, GSIZE_TO_POINTER(id), g_memdup2(&request, sizeof request));
  return request.number;
}

// One that this location did not start gets the number 0.
static struct request end_request(struct archive_location *location, uint64_t id) {
  const struct request *known = g_hash_table_lookup(location->requests, GSIZE_TO_POINTER(id));
  struct request request = known ? *known : (struct request){.start = location->point};
  g_hash_table_remove(location->requests, GSIZE_TO_POINTER(id));
  return request;
}

// Each process gets an id of its own for a communicator of itself.
static const struct archive_definition *find_communicator(const struct archive_location *location,
                                                          OTF2_CommRef reference, uint64_t *id) {
  const struct archive_definition *definition =
      archive_find(location->reader, ARCHIVE_COMMUNICATORS, reference);
  if (!definition)
    archive_fail(location->reader, "communicator %u is not defined", reference);
  else if (definition->communicator.members)
    *id = definition->communicator.members->id;
  else if (definition->communicator.peers)
    *id = IMPORT_WORLD;
  else
    *id = UINT64_C(1) << 47 | location->point.thread->process->rank;
  return definition;
}

// On an intercommunicator, a rank is one of the other group.
static const struct import_process *find_peer(const struct archive_location *location,
                                              const struct archive_definition *definition, uint32_t rank) {
  const struct import_process *own = location->point.thread->process;
  const GPtrArray *peers = definition->communicator.peers;
  if (!peers)
    return own;
  const struct import_communicator *communicator = definition->communicator.members;
  uint64_t index = rank;
  guint place = 0;
  if (communicator && peers == communicator->members && communicator->second_group &&
      g_ptr_array_find(communicator->members, own, &place) && place < communicator->second_group)
    index += communicator->second_group;
  if (index < peers->len)
    return peers->pdata[index];
  archive_fail(location->reader, "the communicator has no rank %u", rank);
  return NULL;
}

static bool describe(const struct archive_location *location, struct import_item *item, uint32_t rank,
                     OTF2_CommRef reference, uint32_t tag, uint64_t bytes) {
  const struct archive_definition *definition =
      find_communicator(location, reference, &item->message.communicator);
  item->message.peer = definition ? find_peer(location, definition, rank) : NULL;
  item->message.tag = tag;
  item->message.bytes = bytes;
  return item->message.peer;
}

// Only a thread communicates.
#define ARRIVE_ON_THREAD                                                                                     \
  ARRIVE;                                                                                                    \
  if (!location->point.thread)                                                                               \
  return OTF2_CALLBACK_SUCCESS

// NOLINTBEGIN(misc-unused-parameters): the library fixes the callbacks' parameters
static OTF2_CallbackCode on_send(EVENT_PARAMETERS, uint32_t rank, OTF2_CommRef communicator, uint32_t tag,
                                 uint64_t bytes) {
  ARRIVE_ON_THREAD;
  struct import_item item = {ITEM_SEND, .message.request = next_request(location)};
  return describe(location, &item, rank, communicator, tag, bytes) ? archive_add(location, item)
                                                                   : OTF2_CALLBACK_INTERRUPT;
}

static OTF2_CallbackCode on_send_start(EVENT_PARAMETERS, uint32_t rank, OTF2_CommRef communicator,
                                       uint32_t tag, uint64_t bytes, uint64_t id) {
  ARRIVE_ON_THREAD;
  struct import_item item = {ITEM_SEND, .message.request = start_request(location, id)};
  return describe(location, &item, rank, communicator, tag, bytes) ? archive_add(location, item)
                                                                   : OTF2_CALLBACK_INTERRUPT;
}

static OTF2_CallbackCode on_send_end(EVENT_PARAMETERS, uint64_t id) {
  ARRIVE_ON_THREAD;
  struct import_item item = {ITEM_SENT, .message.request = end_request(location, id).number};
  return item.message.request ? archive_add(location, item) : OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_start(EVENT_PARAMETERS, uint64_t id) {
  ARRIVE_ON_THREAD;
  start_request(location, id);
  return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_cancel(EVENT_PARAMETERS, uint64_t id) {
  ARRIVE_ON_THREAD;
  end_request(location, id);
  return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode add_receive(struct archive_location *location, struct request request, uint32_t rank,
                                     OTF2_CommRef communicator, uint32_t tag, uint64_t bytes) {
  struct import_item item = {ITEM_POST,
                             .message.request = request.number ? request.number : next_request(location)};
  if (!describe(location, &item, rank, communicator, tag, bytes))
    return OTF2_CALLBACK_INTERRUPT;
  if (request.number)
    staging_add(location->reader->staging, request.start, item);
  item.kind = request.number ? ITEM_RECEIVE : ITEM_POST_AND_RECEIVE;
  location->reader->staging->messages++;
  return archive_add(location, item);
}

static OTF2_CallbackCode on_receive(EVENT_PARAMETERS, uint32_t rank, OTF2_CommRef communicator, uint32_t tag,
                                    uint64_t bytes) {
  ARRIVE_ON_THREAD;
  return add_receive(location, (struct request){0}, rank, communicator, tag, bytes);
}

static OTF2_CallbackCode on_receive_end(EVENT_PARAMETERS, uint32_t rank, OTF2_CommRef communicator,
                                        uint32_t tag, uint64_t bytes, uint64_t id) {
  ARRIVE_ON_THREAD;
  return add_receive(location, end_request(location, id), rank, communicator, tag, bytes);
}

static OTF2_CallbackCode add_collective(const struct archive_location *location, struct import_point point,
                                        OTF2_CommRef reference, uint32_t rank, uint64_t sent,
                                        uint64_t received) {
  uint64_t id = 0;
  const struct archive_definition *definition = find_communicator(location, reference, &id);
  if (!definition)
    return OTF2_CALLBACK_INTERRUPT;
  const struct import_process *root = rank == OTF2_COLLECTIVE_ROOT_SELF ? point.thread->process : NULL;
  if (rank < OTF2_COLLECTIVE_ROOT_THIS_GROUP)
    root = find_peer(location, definition, rank);
  relations_add_collective(location->reader->staging, point, id, root, sent, received);
  return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_collective(EVENT_PARAMETERS, OTF2_CollectiveOp operation,
                                       OTF2_CommRef communicator, uint32_t root, uint64_t sent,
                                       uint64_t received) {
  ARRIVE_ON_THREAD;
  return add_collective(location, location->point, communicator, root, sent, received);
}

static OTF2_CallbackCode on_collective_end(EVENT_PARAMETERS, OTF2_CollectiveOp operation,
                                           OTF2_CommRef communicator, uint32_t root, uint64_t sent,
                                           uint64_t received, uint64_t id) {
  ARRIVE_ON_THREAD;
  return add_collective(location, end_request(location, id).start, communicator, root, sent, received);
}

void archive_listen_to_mpi(OTF2_EvtReaderCallbacks *callbacks) {
  ON(MpiSend, on_send);
  ON(MpiIsend, on_send_start);
  ON(MpiIsendComplete, on_send_end);
  ON(MpiIrecvRequest, on_start);
  ON(MpiRecv, on_receive);
  ON(MpiIrecv, on_receive_end);
  ON(MpiRequestCancelled, on_cancel);
  ON(MpiCollectiveEnd, on_collective);
  ON(NonBlockingCollectiveRequest, on_start);
  ON(NonBlockingCollectiveComplete, on_collective_end);
}
// NOLINTEND(misc-unused-parameters)
