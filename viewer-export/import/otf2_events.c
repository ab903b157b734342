// OTF2's events, but for MPI's.
#include "viewer-export/import/otf2_location.h"

#include <inttypes.h>

bool archive_arrive(struct archive_location *location, OTF2_TimeStamp tick, uint64_t position) {
  const struct archive_reader *reader = location->reader;
  // Our own exports count from the job's start, also when they are cut.
  __int128 ticks = (__int128)tick - (reader->staging->is_ours ? 0 : reader->first_tick);
  __int128 time = ticks * 1000000000 / reader->ticks_per_second;
  archive_note_event(position);
  if (time <= -IMPORT_MAX_TIME || time >= IMPORT_MAX_TIME)
    archive_fail(reader, "the time %" PRIu64 " is out of range", tick);
  // A location's clock correction may step back a little.
  location->point.time = location->point.order ? MAX(location->point.time, (int64_t)time) : (int64_t)time;
  location->point.order++;
  return !*reader->staging->error;
}

OTF2_CallbackCode archive_add(const struct archive_location *location, struct import_item item) {
  if (location->point.thread)
    staging_add(location->reader->staging, location->point, item);
  return OTF2_CALLBACK_SUCCESS;
}

static struct import_name *find_site(const struct archive_reader *reader,
                                     OTF2_SourceCodeLocationRef reference, const char *function) {
  const struct archive_definition *site = archive_find(reader, ARCHIVE_SITES, reference);
  return site ? staging_site(reader->staging, archive_text(reader, site->region.file), site->region.line,
                             function)
              : NULL;
}

// Takes the source location of any tool, and the details of our own exports.
static void read_attributes(const struct archive_reader *reader, const OTF2_AttributeList *attributes,
                            struct import_item *item) {
  OTF2_SourceCodeLocationRef site = OTF2_UNDEFINED_SOURCE_CODE_LOCATION;
  const char *function = NULL;
  for (uint32_t i = 0; attributes && i < OTF2_AttributeList_GetNumberOfElements(attributes); i++) {
    OTF2_AttributeRef reference;
    OTF2_Type type;
    OTF2_AttributeValue value;
    OTF2_AttributeList_GetAttributeByIndex(attributes, i, &reference, &type, &value);
    const struct archive_definition *attribute =
        reader->staging->is_ours ? archive_find(reader, ARCHIVE_ATTRIBUTES, reference) : NULL;
    const char *key = attribute ? archive_text(reader, attribute->name) : "";
    if (type == OTF2_TYPE_SOURCE_CODE_LOCATION) {
      site = value.sourceCodeLocationRef;
    } else if (g_str_equal(key, "function")) {
      function = archive_text(reader, value.stringRef);
    } else if (item->kind == ITEM_MARK && g_str_equal(key, "value")) {
      item->mark.value = value.int64;
      item->mark.has_value = true;
    } else if (item->kind == ITEM_BEGIN) {
      item->state.object = g_str_equal(key, "object") ? value.uint64 : item->state.object;
      item->state.result = g_str_equal(key, "result") ? value.int64 : item->state.result;
      item->state.is_estimate |= g_str_equal(key, "estimated");
    }
  }
  if (!item->site)
    item->site = find_site(reader, site, function);
}

static OTF2_CallbackCode add_state(struct archive_location *location, enum import_item_kind kind,
                                   OTF2_RegionRef reference, const OTF2_AttributeList *attributes) {
  const struct archive_reader *reader = location->reader;
  struct archive_definition *region = archive_find(reader, ARCHIVE_REGIONS, reference);
  if (!region)
    return archive_fail(reader, "region %u is not defined", reference);
  struct import_item item = {kind, .name = archive_name_region(reader, region), .track = location->track,
                             .state.scope = (uint64_t)reference + 1};
  if (location->track && item.name->kind != NAME_LABEL)
    item.name =
        staging_label(reader->staging, item.name->text, archive_text(reader, region->region.description));
  location->critical =
      kind == ITEM_BEGIN && region->region.role == OTF2_REGION_ROLE_CRITICAL ? item.state.scope : 0;
  if (kind == ITEM_BEGIN)
    read_attributes(reader, attributes, &item);
  if (kind == ITEM_BEGIN && !item.site && region->region.line && item.name->kind != NAME_FUNCTION)
    item.site =
        staging_site(reader->staging, archive_text(reader, region->region.file), region->region.line, NULL);
  return archive_add(location, item);
}

// NOLINTBEGIN(misc-unused-parameters): the library fixes the callbacks' parameters
static OTF2_CallbackCode on_enter(EVENT_PARAMETERS, OTF2_RegionRef region) {
  ARRIVE;
  return add_state(location, ITEM_BEGIN, region, attributes);
}

static OTF2_CallbackCode on_leave(EVENT_PARAMETERS, OTF2_RegionRef region) {
  ARRIVE;
  return add_state(location, ITEM_END, region, attributes);
}

static OTF2_RegionRef find_context_region(const struct archive_location *location,
                                          OTF2_CallingContextRef reference) {
  const struct archive_definition *known = archive_find(location->reader, ARCHIVE_CONTEXTS, reference);
  if (!known)
    archive_fail(location->reader, "calling context %u is not defined", reference);
  return known ? known->context.region : OTF2_UNDEFINED_REGION;
}

static OTF2_CallbackCode on_context_enter(EVENT_PARAMETERS, OTF2_CallingContextRef reference,
                                          uint32_t distance) {
  ARRIVE;
  return add_state(location, ITEM_BEGIN, find_context_region(location, reference), attributes);
}

static OTF2_CallbackCode on_context_leave(EVENT_PARAMETERS, OTF2_CallingContextRef reference) {
  ARRIVE;
  return add_state(location, ITEM_END, find_context_region(location, reference), attributes);
}

static OTF2_CallbackCode on_sample(EVENT_PARAMETERS, OTF2_CallingContextRef reference, uint32_t distance,
                                   OTF2_InterruptGeneratorRef generator) {
  ARRIVE;
  const struct archive_reader *reader = location->reader;
  const struct archive_definition *region =
      archive_find(reader, ARCHIVE_REGIONS, find_context_region(location, reference));
  if (!region)
    return archive_fail(reader, "the region of calling context %u is not defined", reference);
  const char *name = archive_text(reader, region->name);
  OTF2_SourceCodeLocationRef site = archive_find(reader, ARCHIVE_CONTEXTS, reference)->context.site;
  return archive_add(location,
                     (struct import_item){ITEM_MARK, .name = staging_label(reader->staging, name, "sample"),
                                          find_site(reader, site, name)});
}

static OTF2_CallbackCode add_parameter(const struct archive_location *location,
                                       const OTF2_AttributeList *attributes, OTF2_ParameterRef reference,
                                       struct import_item item) {
  const struct archive_reader *reader = location->reader;
  const struct archive_definition *parameter = archive_find(reader, ARCHIVE_PARAMETERS, reference);
  if (!parameter)
    return archive_fail(reader, "parameter %u is not defined", reference);
  item.name = staging_label(reader->staging, archive_text(reader, parameter->name), "parameter");
  read_attributes(reader, attributes, &item);
  return archive_add(location, item);
}

static OTF2_CallbackCode on_text(EVENT_PARAMETERS, OTF2_ParameterRef parameter, OTF2_StringRef text) {
  ARRIVE;
  return add_parameter(location, attributes, parameter,
                       (struct import_item){ITEM_MARK, .mark.text = archive_text(location->reader, text)});
}

static OTF2_CallbackCode on_integer(EVENT_PARAMETERS, OTF2_ParameterRef parameter, int64_t value) {
  ARRIVE;
  return add_parameter(location, attributes, parameter,
                       (struct import_item){ITEM_MARK, .mark = {value, .has_value = true}});
}

static OTF2_CallbackCode on_unsigned(EVENT_PARAMETERS, OTF2_ParameterRef parameter, uint64_t value) {
  return on_integer(location_id, tick, position, context, attributes, parameter, (int64_t)value);
}

static struct import_name *name_metric(const struct archive_reader *reader,
                                       struct archive_definition *member) {
  if (!member->converted) {
    const char *unit = archive_text(reader, member->metric_member.unit);
    member->converted = staging_name(
        reader->staging, (struct import_name){NAME_LABEL, .text = archive_text(reader, member->name),
                                              "metric", g_str_equal(unit, "#") ? "" : unit});
  }
  return member->converted;
}

static double convert_value(OTF2_Type type, OTF2_MetricValue value) {
  if (type == OTF2_TYPE_DOUBLE)
    return value.floating_point;
  return type == OTF2_TYPE_INT64 ? (double)value.signed_int : (double)value.unsigned_int;
}

static OTF2_CallbackCode on_metric(EVENT_PARAMETERS, OTF2_MetricRef reference, uint8_t count,
                                   const OTF2_Type *types, const OTF2_MetricValue *values) {
  ARRIVE;
  const struct archive_reader *reader = location->reader;
  const struct archive_definition *metric = archive_find(reader, ARCHIVE_METRICS, reference);
  const struct archive_definition *class =
      metric ? archive_find(reader, ARCHIVE_METRICS, metric->metric.class) : NULL;
  if (!class || class->metric.size != count)
    return archive_fail(reader, "metric %u is not defined with %u values", reference, count);
  struct import_point point = location->point;
  point.thread = metric->metric.is_of_process ? NULL : point.thread;
  for (uint8_t i = 0; i < count; i++) {
    struct archive_definition *member =
        archive_find(reader, ARCHIVE_METRIC_MEMBERS, class->metric.members[i]);
    if (!member)
      return archive_fail(reader, "a member of metric %u is not defined", reference);
    struct import_item item = {ITEM_COUNTER, .name = name_metric(reader, member),
                               .counter = {convert_value(types[i], values[i]) * member->metric_member.scale,
                                           point.thread ? NULL : location->definition->location.process}};
    staging_add(reader->staging, point, item);
  }
  return OTF2_CALLBACK_SUCCESS;
}

// The calls of our own exports name their locks. A critical section's region goes on while the lock is held,
// but only its wait is a call.
static OTF2_CallbackCode add_lock(struct archive_location *location, enum import_item_kind kind,
                                  OTF2_Paradigm paradigm, uint32_t lock) {
  if (!location->reader->staging->is_ours)
    archive_add(location, (struct import_item){kind, .state.object = ((uint64_t)paradigm + 1) << 32 | lock});
  if (location->critical)
    archive_add(location, (struct import_item){ITEM_END, .state.scope = location->critical});
  location->critical = 0;
  return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_acquire(EVENT_PARAMETERS, OTF2_Paradigm paradigm, uint32_t lock, uint32_t order) {
  ARRIVE;
  return add_lock(location, ITEM_ACQUIRE, paradigm, lock);
}

static OTF2_CallbackCode on_release(EVENT_PARAMETERS, OTF2_Paradigm paradigm, uint32_t lock, uint32_t order) {
  ARRIVE;
  return add_lock(location, ITEM_RELEASE, paradigm, lock);
}

static struct import_thread **find_thread_slot(const struct archive_location *location,
                                               OTF2_CommRef contingent, uint64_t sequence) {
  const struct archive_reader *reader = location->reader;
  g_autofree char *key = g_strdup_printf("%u %" PRIu64, contingent, sequence);
  void *slot = g_hash_table_lookup(reader->threads, key);
  if (!slot)
    g_hash_table_insert(reader->threads, g_steal_pointer(&key),
                        slot = staging_allocate(reader->staging, sizeof(struct import_thread *)));
  return slot;
}

static OTF2_CallbackCode on_thread_create(EVENT_PARAMETERS, OTF2_CommRef contingent, uint64_t sequence) {
  ARRIVE;
  return archive_add(
      location, (struct import_item){ITEM_SPAWN, .other = find_thread_slot(location, contingent, sequence)});
}

static OTF2_CallbackCode on_thread_wait(EVENT_PARAMETERS, OTF2_CommRef contingent, uint64_t sequence) {
  ARRIVE;
  return archive_add(
      location, (struct import_item){ITEM_JOIN, .other = find_thread_slot(location, contingent, sequence)});
}

static OTF2_CallbackCode on_thread_bound(EVENT_PARAMETERS, OTF2_CommRef contingent, uint64_t sequence) {
  ARRIVE;
  *find_thread_slot(location, contingent, sequence) = location->point.thread;
  return archive_add(location, (struct import_item){.kind = ITEM_PRESENCE});
}

static OTF2_CallbackCode on_program_begin(EVENT_PARAMETERS, OTF2_StringRef name, uint32_t count,
                                          const OTF2_StringRef *arguments) {
  ARRIVE;
  return archive_add(location, (struct import_item){.kind = ITEM_PRESENCE});
}

static OTF2_CallbackCode on_program_end(EVENT_PARAMETERS, int64_t status) {
  ARRIVE;
  return archive_add(location, (struct import_item){.kind = ITEM_PRESENCE});
}

// Ours are called "TRACK of thread N".
static struct import_name *name_track(const struct archive_reader *reader,
                                      const struct archive_definition *location) {
  if (location->location.beside == OTF2_UNDEFINED_LOCATION)
    return NULL;
  g_autofree char *name = g_strdup(archive_text(reader, location->name));
  char *owner = g_strrstr(name, " of thread ");
  if (owner)
    *owner = '\0';
  return staging_label(reader->staging, name, "otf2");
}

void archive_read_events(struct archive_reader *reader, const struct archive_definition *definition,
                         OTF2_EvtReader *events) {
  g_autoptr(GHashTable) requests = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  struct archive_location location = {reader,
                                      definition,
                                      {.thread = definition->location.thread},
                                      name_track(reader, definition),
                                      .requests = requests};
  OTF2_EvtReaderCallbacks *callbacks = OTF2_EvtReaderCallbacks_New();
  ON(Enter, on_enter);
  ON(Leave, on_leave);
  ON(CallingContextEnter, on_context_enter);
  ON(CallingContextLeave, on_context_leave);
  ON(CallingContextSample, on_sample);
  ON(ParameterString, on_text);
  ON(ParameterInt, on_integer);
  ON(ParameterUnsignedInt, on_unsigned);
  ON(Metric, on_metric);
  ON(ThreadAcquireLock, on_acquire);
  ON(ThreadReleaseLock, on_release);
  ON(ThreadCreate, on_thread_create);
  ON(ThreadBegin, on_thread_bound);
  ON(ThreadEnd, on_thread_bound);
  ON(ThreadWait, on_thread_wait);
  ON(ProgramBegin, on_program_begin);
  ON(ProgramEnd, on_program_end);
  archive_listen_to_mpi(callbacks);
  OTF2_Reader_RegisterEvtCallbacks(reader->handle, events, callbacks, &location);
  OTF2_EvtReaderCallbacks_Delete(callbacks);

  uint64_t count = 0;
  OTF2_ErrorCode code = OTF2_Reader_ReadAllLocalEvents(reader->handle, events, &count);
  archive_note_event(count + 1);
  if (archive_check(reader, code) && count < definition->location.event_count)
    archive_fail(reader, "the file ends, and its location is defined with %" PRIu64 " events",
                 definition->location.event_count);
}
// NOLINTEND(misc-unused-parameters)
