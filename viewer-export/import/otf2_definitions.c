// Keeps the global definitions as they come.
#include "viewer-export/import/otf2_reader.h"

#include <inttypes.h>
#include <string.h>

// The library fixes the callbacks' parameters.
#pragma GCC diagnostic ignored "-Wunused-parameter"

struct archive_definition *archive_find(const struct archive_reader *reader, enum archive_table table,
                                        uint64_t id) {
  return g_hash_table_lookup(reader->tables[table], GSIZE_TO_POINTER(id));
}

const char *archive_text(const struct archive_reader *reader, OTF2_StringRef string) {
  const struct archive_definition *definition = archive_find(reader, ARCHIVE_STRINGS, string);
  return definition ? definition->text : "";
}

// Some tools repeat a definition. The first one counts.
static OTF2_CallbackCode keep(struct archive_reader *reader, enum archive_table table, uint64_t id,
                              struct archive_definition definition) {
  if (archive_find(reader, table, id))
    return OTF2_CALLBACK_SUCCESS;
  void *copy = g_memdup2(&definition, sizeof definition);
  g_hash_table_insert(reader->tables[table], GSIZE_TO_POINTER(id), copy);
  if (table == ARCHIVE_LOCATIONS)
    g_ptr_array_add(reader->locations, copy);
  return OTF2_CALLBACK_SUCCESS;
}

#define KEEP(table, ...) keep(context, ARCHIVE_##table, id, (struct archive_definition){__VA_ARGS__})

static const void *copy_array(struct archive_reader *reader, const void *items, size_t size) {
  return size ? memcpy(staging_allocate(reader->staging, size), items, size) : NULL;
}

// NOLINTBEGIN(misc-unused-parameters): the library fixes the callbacks' parameters
static OTF2_CallbackCode on_clock(void *context, uint64_t resolution, uint64_t offset, uint64_t length,
                                  uint64_t wall_time) {
  struct archive_reader *reader = context;
  reader->ticks_per_second = resolution;
  reader->first_tick = offset;
  reader->staging->wall_time = wall_time < INT64_MAX ? wall_time : 0;
  if (reader->staging->is_ours)
    reader->staging->wall_time -= MIN(reader->staging->wall_time, offset);
  return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_string(void *context, OTF2_StringRef id, const char *text) {
  return KEEP(STRINGS, .text = staging_text(((struct archive_reader *)context)->staging, text));
}

static OTF2_CallbackCode on_attribute(void *context, OTF2_AttributeRef id, OTF2_StringRef name,
                                      OTF2_StringRef description, OTF2_Type type) {
  return KEEP(ATTRIBUTES, .name = name);
}

static OTF2_CallbackCode on_node(void *context, OTF2_SystemTreeNodeRef id, OTF2_StringRef name,
                                 OTF2_StringRef class, OTF2_SystemTreeNodeRef parent) {
  return KEEP(NODES, .name = name);
}

static OTF2_CallbackCode on_location_group(void *context, OTF2_LocationGroupRef id, OTF2_StringRef name,
                                           OTF2_LocationGroupType type, OTF2_SystemTreeNodeRef node,
                                           OTF2_LocationGroupRef creator) {
  bool is_device = type == OTF2_LOCATION_GROUP_TYPE_ACCELERATOR;
  return KEEP(LOCATION_GROUPS, name,
              .location_group = {node, .creator = is_device ? creator : OTF2_UNDEFINED_LOCATION_GROUP});
}

static OTF2_CallbackCode on_location(void *context, OTF2_LocationRef id, OTF2_StringRef name,
                                     OTF2_LocationType type, uint64_t event_count,
                                     OTF2_LocationGroupRef group) {
  return KEEP(LOCATIONS, name, .location = {id, type, group, event_count, .beside = OTF2_UNDEFINED_LOCATION});
}

static OTF2_CallbackCode on_location_property(void *context, OTF2_LocationRef id, OTF2_StringRef name,
                                              OTF2_Type type, OTF2_AttributeValue value) {
  struct archive_definition *location = archive_find(context, ARCHIVE_LOCATIONS, id);
  if (location && type == OTF2_TYPE_UINT64 && g_str_equal(archive_text(context, name), OTF2_BESIDE_PROPERTY))
    location->location.beside = value.uint64;
  return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_region(void *context, OTF2_RegionRef id, OTF2_StringRef name,
                                   OTF2_StringRef canonical_name, OTF2_StringRef description,
                                   OTF2_RegionRole role, OTF2_Paradigm paradigm, OTF2_RegionFlag flags,
                                   OTF2_StringRef file, uint32_t line, uint32_t last_line) {
  return KEEP(REGIONS, name, .region = {description, file, line, role, paradigm});
}

static OTF2_CallbackCode on_site(void *context, OTF2_SourceCodeLocationRef id, OTF2_StringRef file,
                                 uint32_t line) {
  return KEEP(SITES, .region = {.file = file, line});
}

static OTF2_CallbackCode on_context(void *context, OTF2_CallingContextRef id, OTF2_RegionRef region,
                                    OTF2_SourceCodeLocationRef site, OTF2_CallingContextRef parent) {
  return KEEP(CONTEXTS, .context = {region, site});
}

static OTF2_CallbackCode on_parameter(void *context, OTF2_ParameterRef id, OTF2_StringRef name,
                                      OTF2_ParameterType type) {
  return KEEP(PARAMETERS, .name = name);
}

static OTF2_CallbackCode on_group(void *context, OTF2_GroupRef id, OTF2_StringRef name, OTF2_GroupType type,
                                  OTF2_Paradigm paradigm, OTF2_GroupFlag flags, uint32_t size,
                                  const uint64_t *members) {
  return KEEP(GROUPS, name,
              .group = {type, paradigm, flags, size, copy_array(context, members, size * sizeof *members)});
}

static OTF2_CallbackCode on_communicator(void *context, OTF2_CommRef id, OTF2_StringRef name,
                                         OTF2_GroupRef group, OTF2_CommRef parent, OTF2_CommFlag flags) {
  return KEEP(COMMUNICATORS, name, .communicator.groups = {group, OTF2_UNDEFINED_GROUP});
}

static OTF2_CallbackCode on_intercommunicator(void *context, OTF2_CommRef id, OTF2_StringRef name,
                                              OTF2_GroupRef first, OTF2_GroupRef second, OTF2_CommRef common,
                                              OTF2_CommFlag flags) {
  return KEEP(COMMUNICATORS, name, .communicator.groups = {first, second});
}

static OTF2_CallbackCode on_metric_member(void *context, OTF2_MetricMemberRef id, OTF2_StringRef name,
                                          OTF2_StringRef description, OTF2_MetricType type,
                                          OTF2_MetricMode mode, OTF2_Type value_type, OTF2_Base base,
                                          int64_t exponent, OTF2_StringRef unit) {
  int power = (int)CLAMP(exponent, -2000, 2000);
  return KEEP(METRIC_MEMBERS, name,
              .metric_member = {unit, __builtin_powi(base == OTF2_BASE_BINARY ? 2 : 10, power)});
}

static OTF2_CallbackCode on_metric_class(void *context, OTF2_MetricRef id, uint8_t size,
                                         const OTF2_MetricMemberRef *members,
                                         OTF2_MetricOccurrence occurrence, OTF2_RecorderKind recorder) {
  return KEEP(METRICS, .metric = {id, recorder == OTF2_RECORDER_KIND_ABSTRACT, size,
                                  copy_array(context, members, size * sizeof *members)});
}

static OTF2_CallbackCode on_metric_instance(void *context, OTF2_MetricRef id, OTF2_MetricRef class,
                                            OTF2_LocationRef recorder, OTF2_MetricScope kind,
                                            uint64_t scope) {
  return KEEP(METRICS, .metric = {class, .is_of_process = kind != OTF2_SCOPE_LOCATION});
}

bool archive_read_definitions(struct archive_reader *reader) {
  OTF2_GlobalDefReader *definitions = OTF2_Reader_GetGlobalDefReader(reader->handle);
  if (!definitions)
    return archive_check(reader, OTF2_ERROR_INVALID);
  OTF2_GlobalDefReaderCallbacks *callbacks = OTF2_GlobalDefReaderCallbacks_New();
#define ON(kind, function) OTF2_GlobalDefReaderCallbacks_Set##kind##Callback(callbacks, function)
  ON(ClockProperties, on_clock);
  ON(String, on_string);
  ON(Attribute, on_attribute);
  ON(SystemTreeNode, on_node);
  ON(LocationGroup, on_location_group);
  ON(Location, on_location);
  ON(LocationProperty, on_location_property);
  ON(Region, on_region);
  ON(SourceCodeLocation, on_site);
  ON(CallingContext, on_context);
  ON(Parameter, on_parameter);
  ON(Group, on_group);
  ON(Comm, on_communicator);
  ON(InterComm, on_intercommunicator);
  ON(MetricMember, on_metric_member);
  ON(MetricClass, on_metric_class);
  ON(MetricInstance, on_metric_instance);
  OTF2_Reader_RegisterGlobalDefCallbacks(reader->handle, definitions, callbacks, reader);
  OTF2_GlobalDefReaderCallbacks_Delete(callbacks);

  uint64_t expected = 0;
  uint64_t count = 0;
  OTF2_Reader_GetNumberOfGlobalDefinitions(reader->handle, &expected);
  OTF2_ErrorCode code = OTF2_Reader_ReadGlobalDefinitions(reader->handle, definitions, expected, &count);
  OTF2_Reader_CloseGlobalDefReader(reader->handle, definitions);
  if (code != OTF2_SUCCESS || count < expected)
    archive_fail(reader, "after definition %" PRIu64 " of %" PRIu64 ": %s", count, expected,
                 code == OTF2_SUCCESS ? "the file ends" : otf2_complaint(code));
  else if (!reader->ticks_per_second)
    archive_fail(reader, "the clock's resolution is not defined");
  return !*reader->staging->error;
}
// NOLINTEND(misc-unused-parameters)
