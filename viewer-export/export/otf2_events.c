#include "viewer-export/export/otf2_events.h"

struct collective {
  const char *name; // after "MPI_", "MPI_I" or "MPI_Neighbor_"
  OTF2_CollectiveOp operation;
  OTF2_RegionRole role;
};

// A region that has been entered.
struct frame {
  OTF2_RegionRef region;
  const struct collective *collective; // may be null
  uint64_t details[DETAIL_KEYS];
  bool has_root;
};

struct otf2_events {
  struct otf2_definitions *definitions;
  OTF2_EvtWriter *writer;
  OTF2_AttributeList *attributes;
  GArray *frames;
  uint64_t time;
};

#define WRITE(kind, attributes, ...)                                                                         \
  otf2_check(events->definitions,                                                                            \
             OTF2_EvtWriter_##kind(events->writer, attributes, events->time __VA_OPT__(, ) __VA_ARGS__))

static const struct collective *find_collective(const char *call) {
  // A name comes before those that are its ending.
  static const struct collective collectives[] = {
      {"barrier", OTF2_COLLECTIVE_OP_BARRIER, OTF2_REGION_ROLE_BARRIER},
      {"bcast", OTF2_COLLECTIVE_OP_BCAST, OTF2_REGION_ROLE_COLL_ONE2ALL},
      {"allreduce", OTF2_COLLECTIVE_OP_ALLREDUCE, OTF2_REGION_ROLE_COLL_ALL2ALL},
      {"reduce", OTF2_COLLECTIVE_OP_REDUCE, OTF2_REGION_ROLE_COLL_ALL2ONE},
      {"allgather", OTF2_COLLECTIVE_OP_ALLGATHER, OTF2_REGION_ROLE_COLL_ALL2ALL},
      {"allgatherv", OTF2_COLLECTIVE_OP_ALLGATHERV, OTF2_REGION_ROLE_COLL_ALL2ALL},
      {"gather", OTF2_COLLECTIVE_OP_GATHER, OTF2_REGION_ROLE_COLL_ALL2ONE},
      {"gatherv", OTF2_COLLECTIVE_OP_GATHERV, OTF2_REGION_ROLE_COLL_ALL2ONE},
      {"reduce_scatter", OTF2_COLLECTIVE_OP_REDUCE_SCATTER, OTF2_REGION_ROLE_COLL_ALL2ALL},
      {"reduce_scatter_block", OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK, OTF2_REGION_ROLE_COLL_ALL2ALL},
      {"scatter", OTF2_COLLECTIVE_OP_SCATTER, OTF2_REGION_ROLE_COLL_ONE2ALL},
      {"scatterv", OTF2_COLLECTIVE_OP_SCATTERV, OTF2_REGION_ROLE_COLL_ONE2ALL},
      {"alltoall", OTF2_COLLECTIVE_OP_ALLTOALL, OTF2_REGION_ROLE_COLL_ALL2ALL},
      {"alltoallv", OTF2_COLLECTIVE_OP_ALLTOALLV, OTF2_REGION_ROLE_COLL_ALL2ALL},
      {"alltoallw", OTF2_COLLECTIVE_OP_ALLTOALLW, OTF2_REGION_ROLE_COLL_ALL2ALL},
      {"exscan", OTF2_COLLECTIVE_OP_EXSCAN, OTF2_REGION_ROLE_COLL_OTHER},
      {"scan", OTF2_COLLECTIVE_OP_SCAN, OTF2_REGION_ROLE_COLL_OTHER},
      {"free", OTF2_COLLECTIVE_OP_DESTROY_HANDLE, OTF2_REGION_ROLE_COLL_OTHER},
      {"", OTF2_COLLECTIVE_OP_CREATE_HANDLE, OTF2_REGION_ROLE_COLL_OTHER},
  };
  size_t length = strlen(call);
  const struct collective *found = collectives;
  while (strlen(found->name) > length || g_ascii_strcasecmp(call + length - strlen(found->name), found->name))
    found++;
  return found;
}

static const char *after(const char *text) { return text + strlen(text) + 1; }

// Makes attributes of the site and the details. Returns the text detail, or else "".
static const char *read_details(struct otf2_events *events, uint32_t site, const char *cursor,
                                const char *end, struct frame *frame) {
  struct otf2_definitions *definitions = events->definitions;
  const char *text = "";
  if (site)
    OTF2_AttributeList_AddSourceCodeLocationRef(events->attributes, OTF2_ATTRIBUTE_SITE,
                                                otf2_define_site(definitions, site));
  while (cursor < end) {
    enum detail_key key = (enum detail_key) * cursor++;
    enum detail_type type = detail_descriptions[key].type;
    if (type == VALUE_TEXT) {
      OTF2_AttributeList_AddStringRef(events->attributes, key, otf2_define_string(definitions, cursor));
      text = key == DETAIL_text ? cursor : text;
      cursor = after(cursor);
      continue;
    }
    memcpy(&frame->details[key], cursor, sizeof(uint64_t));
    cursor += sizeof(uint64_t);
    frame->has_root |= key == DETAIL_root;
    if (type == VALUE_SIGNED)
      OTF2_AttributeList_AddInt64(events->attributes, key, (int64_t)frame->details[key]);
    else
      OTF2_AttributeList_AddUint64(events->attributes, key, frame->details[key]);
  }
  return text;
}

static void enter(struct otf2_events *events, struct otf2_record entry, const char *name, const char *end) {
  const char *category = after(name);
  struct frame frame = {.collective = entry.caption.is_collective ? find_collective(name) : NULL};
  if (frame.collective)
    entry.caption.role = frame.collective->role;
  frame.region = otf2_define_region(events->definitions, &entry, name, category);
  read_details(events, entry.caption.is_function ? 0 : entry.caption.site, after(category), end, &frame);
  WRITE(Enter, events->attributes, frame.region);
  if (frame.collective)
    WRITE(MpiCollectiveBegin, NULL);
  g_array_append_val(events->frames, frame);
}

static uint32_t find_seat(const struct communicator *communicator, uint64_t rank) {
  return GPOINTER_TO_UINT(g_hash_table_lookup(communicator->seat, GSIZE_TO_POINTER(rank))) - 1;
}

static void leave(struct otf2_events *events) {
  if (!events->frames->len)
    return;
  const struct frame *frame = &g_array_index(events->frames, struct frame, events->frames->len - 1);
  if (frame->collective) {
    const struct communicator *communicator =
        otf2_define_communicator(events->definitions, frame->details[DETAIL_communicator]);
    WRITE(MpiCollectiveEnd, NULL, frame->collective->operation, otf2_communicator_number(communicator),
          frame->has_root ? find_seat(communicator, frame->details[DETAIL_root]) : OTF2_COLLECTIVE_ROOT_NONE,
          frame->details[DETAIL_sent_bytes], frame->details[DETAIL_received_bytes]);
  }
  WRITE(Leave, NULL, frame->region);
  g_array_set_size(events->frames, events->frames->len - 1);
}

static void write_message(struct otf2_events *events, const struct otf2_record *record) {
  const struct communicator *members =
      otf2_define_communicator(events->definitions, record->message.communicator);
  OTF2_CommRef communicator = otf2_communicator_number(members);
  uint32_t peer = find_seat(members, record->message.peer);
  uint32_t tag = record->message.tag;
  uint64_t bytes = record->message.bytes;
  if (record->kind == OTF2_SEND)
    WRITE(MpiSend, NULL, peer, communicator, tag, bytes);
  else if (record->kind == OTF2_SEND_START)
    WRITE(MpiIsend, NULL, peer, communicator, tag, bytes, record->message.request);
  else if (record->kind == OTF2_RECEIVE)
    WRITE(MpiRecv, NULL, peer, communicator, tag, bytes);
  else
    WRITE(MpiIrecv, NULL, peer, communicator, tag, bytes, record->message.request);
}

static void write_note(struct otf2_events *events, uint32_t site, const char *name, const char *end) {
  const char *text = read_details(events, site, after(after(name)), end, &(struct frame){0});
  OTF2_ParameterRef parameter = otf2_define_parameter(events->definitions, name);
  WRITE(ParameterString, events->attributes, parameter, otf2_define_string(events->definitions, text));
}

void otf2_events_write(struct otf2_events *events, const struct sorter_record *sorted) {
  struct otf2_record record = {0};
  memcpy(&record, sorted->bytes, MIN(sorted->size, sizeof record));
  const char *end = sorted->bytes + sorted->size;
  events->time = (uint64_t)(sorted->key >> OTF2_KEY_TIME) & OTF2_KEY_TIME_MASK;
  switch ((enum otf2_kind)record.kind) {
  case OTF2_ENTER:
    enter(events, record, sorted->bytes + sizeof record, end);
    break;
  case OTF2_LEAVE:
    leave(events);
    break;
  case OTF2_SEND:
  case OTF2_SEND_START:
  case OTF2_RECEIVE:
  case OTF2_RECEIVE_END:
    write_message(events, &record);
    break;
  case OTF2_SEND_END:
    WRITE(MpiIsendComplete, NULL, record.message.request);
    break;
  case OTF2_RECEIVE_START:
    WRITE(MpiIrecvRequest, NULL, record.message.request);
    break;
  case OTF2_ACQUIRE:
    WRITE(ThreadAcquireLock, NULL, record.lock.paradigm, record.lock.number, record.lock.acquisition);
    break;
  case OTF2_RELEASE:
    WRITE(ThreadReleaseLock, NULL, record.lock.paradigm, record.lock.number, record.lock.acquisition);
    break;
  case OTF2_THREAD_CREATE:
    WRITE(ThreadCreate, NULL, OTF2_ALL_THREADS, record.thread);
    break;
  case OTF2_THREAD_BEGIN:
    WRITE(ThreadBegin, NULL, OTF2_ALL_THREADS, record.thread);
    break;
  case OTF2_THREAD_END:
    WRITE(ThreadEnd, NULL, OTF2_ALL_THREADS, record.thread);
    break;
  case OTF2_THREAD_WAIT:
    WRITE(ThreadWait, NULL, OTF2_ALL_THREADS, record.thread);
    break;
  case OTF2_NOTE:
    write_note(events, record.caption.site, sorted->bytes + sizeof record, end);
    break;
  case OTF2_COUNTER:
    WRITE(Metric, NULL,
          otf2_define_metric(events->definitions, record.counter.label, record.counter.is_of_process), 1,
          &(OTF2_Type){OTF2_TYPE_DOUBLE}, &(OTF2_MetricValue){.floating_point = record.counter.value});
    break;
  }
}

struct otf2_events *otf2_events_new(struct otf2_definitions *definitions, OTF2_EvtWriter *writer) {
  struct otf2_events *events = g_new(struct otf2_events, 1);
  *events = (struct otf2_events){definitions, writer, OTF2_AttributeList_New(),
                                 .frames = g_array_new(false, false, sizeof(struct frame))};
  return events;
}

void otf2_events_free(struct otf2_events *events) {
  OTF2_AttributeList_Delete(events->attributes);
  g_array_unref(events->frames);
  g_free(events);
}
