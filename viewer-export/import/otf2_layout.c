// What the definitions stand for. A location group is a process, with MPI's rank if it has one. A device's
// streams are threads of the process that made it.
#include "viewer-export/import/naming.h"
#include "viewer-export/import/otf2_reader.h"

#include <inttypes.h>

static struct archive_definition *find_process_group(const struct archive_reader *reader,
                                                     const struct archive_definition *location) {
  struct archive_definition *group = archive_find(reader, ARCHIVE_LOCATION_GROUPS, location->location.group);
  struct archive_definition *creator =
      group ? archive_find(reader, ARCHIVE_LOCATION_GROUPS, group->location_group.creator) : NULL;
  if (!group)
    archive_fail(reader, "the group of location %" PRIu64 " is not defined", location->location.id);
  return creator ? creator : group;
}

static struct import_process *find_process(const struct archive_reader *reader,
                                           struct archive_definition *group) {
  if (!group->location_group.process) {
    const struct archive_definition *node = archive_find(reader, ARCHIVE_NODES, group->location_group.node);
    group->location_group.process = staging_add_process(reader->staging, archive_text(reader, group->name),
                                                        node ? archive_text(reader, node->name) : NULL);
  }
  return group->location_group.process;
}

static int compare_ids(const void *left, const void *right) { return (left > right) - (left < right); }

// The caller frees the list of ids.
static GList *list_ids(const struct archive_reader *reader, enum archive_table table) {
  return g_list_sort(g_hash_table_get_keys(reader->tables[table]), compare_ids);
}

static void add_ranks(struct archive_reader *reader) {
  g_autoptr(GList) ids = list_ids(reader, ARCHIVE_GROUPS);
  for (const GList *id = ids; id && !reader->ranks->len; id = id->next) {
    const struct archive_definition *world = archive_find(reader, ARCHIVE_GROUPS, GPOINTER_TO_SIZE(id->data));
    if (world->group.type != OTF2_GROUP_TYPE_COMM_LOCATIONS || world->group.paradigm != OTF2_PARADIGM_MPI)
      continue;
    for (uint32_t rank = 0; rank < world->group.size; rank++) {
      const struct archive_definition *location =
          archive_find(reader, ARCHIVE_LOCATIONS, world->group.members[rank]);
      struct archive_definition *group = location ? find_process_group(reader, location) : NULL;
      if (!group) {
        archive_fail(reader, "the location of rank %u is not defined", rank);
        return;
      }
      g_ptr_array_add(reader->ranks, find_process(reader, group));
    }
  }
}

// Metrics of a group without threads, such as a node's power, go to the first process.
static void add_threads(const struct archive_reader *reader) {
  for (guint i = 0; i < reader->locations->len; i++) {
    struct archive_definition *location = reader->locations->pdata[i];
    struct archive_definition *group = find_process_group(reader, location);
    if (!group || location->location.type == OTF2_LOCATION_TYPE_METRIC ||
        location->location.beside != OTF2_UNDEFINED_LOCATION)
      continue;
    location->location.thread = staging_add_thread(reader->staging, find_process(reader, group),
                                                   archive_text(reader, location->name));
  }
  for (guint i = 0; i < reader->locations->len; i++) {
    struct archive_definition *location = reader->locations->pdata[i];
    const struct archive_definition *group = find_process_group(reader, location);
    const struct archive_definition *beside =
        archive_find(reader, ARCHIVE_LOCATIONS, location->location.beside);
    if (beside)
      location->location.thread = beside->location.thread;
    location->location.process = group ? group->location_group.process : NULL;
  }
}

// Ours keep their ids, which their names tell.
static uint64_t choose_id(const struct archive_reader *reader, uint64_t reference, const char *name) {
  static const char own_prefix[] = "communicator ";
  if (g_str_equal(name, "MPI_COMM_WORLD"))
    return IMPORT_WORLD;
  if (reader->staging->is_ours && g_str_has_prefix(name, own_prefix))
    return g_ascii_strtoull(name + sizeof own_prefix - 1, NULL, 0);
  return IMPORT_WORLD + 1 + reference;
}

static void add_members(const struct archive_reader *reader, const struct archive_definition *group,
                        GPtrArray *members) {
  for (uint32_t i = 0; i < group->group.size; i++) {
    uint64_t rank = group->group.members[i];
    if (group->group.type != OTF2_GROUP_TYPE_COMM_GROUP) {
      const struct archive_definition *location = archive_find(reader, ARCHIVE_LOCATIONS, rank);
      rank = location && location->location.process ? location->location.process->rank : UINT32_MAX;
    }
    if (rank >= reader->ranks->len) {
      archive_fail(reader, "a communicator has rank %" PRIu64 ", and the job has %u ranks", rank,
                   reader->ranks->len);
      return;
    }
    g_ptr_array_add(members, reader->ranks->pdata[rank]);
  }
}

static void add_communicator(const struct archive_reader *reader, uint64_t reference) {
  struct archive_definition *definition = archive_find(reader, ARCHIVE_COMMUNICATORS, reference);
  const struct archive_definition *first =
      archive_find(reader, ARCHIVE_GROUPS, definition->communicator.groups[0]);
  const struct archive_definition *second =
      archive_find(reader, ARCHIVE_GROUPS, definition->communicator.groups[1]);
  if (first && first->group.type == OTF2_GROUP_TYPE_COMM_SELF)
    return;
  // Some tools use a communicator that they do not describe as MPI's. It is taken for the world.
  definition->communicator.peers = reader->ranks;
  if (!first || first->group.paradigm != OTF2_PARADIGM_MPI)
    return;
  struct import_communicator *communicator = staging_communicator(
      reader->staging, choose_id(reader, reference, archive_text(reader, definition->name)));
  if (!communicator->is_defined) {
    add_members(reader, first, communicator->members);
    communicator->second_group = second ? communicator->members->len : 0;
    if (second)
      add_members(reader, second, communicator->members);
  }
  communicator->is_defined = true;
  definition->communicator.members = communicator;
  definition->communicator.peers =
      first->group.flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS ? reader->ranks : communicator->members;
}

bool archive_lay_out(struct archive_reader *reader) {
  add_ranks(reader);
  add_threads(reader);
  if (!reader->ranks->len)
    g_ptr_array_extend(reader->ranks, reader->staging->processes, NULL, NULL);
  g_autoptr(GList) ids = list_ids(reader, ARCHIVE_COMMUNICATORS);
  for (const GList *id = ids; id; id = id->next)
    add_communicator(reader, GPOINTER_TO_SIZE(id->data));
  return !*reader->staging->error;
}

static enum call_role find_role(const struct archive_definition *region) {
  bool is_mpi = region->region.paradigm == OTF2_PARADIGM_MPI;
  switch (region->region.role) {
  case OTF2_REGION_ROLE_BARRIER:
  case OTF2_REGION_ROLE_IMPLICIT_BARRIER:
    return is_mpi ? ROLE_mpi_collective : ROLE_omp_barrier;
  case OTF2_REGION_ROLE_COLL_ONE2ALL ... OTF2_REGION_ROLE_COLL_OTHER:
    return is_mpi ? ROLE_mpi_collective : ROLE_other;
  case OTF2_REGION_ROLE_TASK_WAIT:
    return ROLE_omp_task_wait;
  case OTF2_REGION_ROLE_CRITICAL:
    return ROLE_lock;
  case OTF2_REGION_ROLE_FILE_IO:
    return is_mpi ? ROLE_mpi_file : ROLE_output;
  default:
    return is_mpi ? ROLE_mpi_other : ROLE_other;
  }
}

static struct import_name *name_region(const struct archive_reader *reader,
                                       const struct archive_definition *region) {
  struct staging *staging = reader->staging;
  const char *name = archive_text(reader, region->name);
  const char *file = archive_text(reader, region->region.file);
  OTF2_RegionRole role = region->region.role;
  OTF2_Paradigm paradigm = region->region.paradigm;
  if (staging->is_ours)
    return naming_by_category(staging, name, archive_text(reader, region->region.description), file,
                              region->region.line);
  if (naming_is_call(name) || find_role(region) != ROLE_other || role == OTF2_REGION_ROLE_WRAPPER)
    return naming_call(staging, name, find_role(region));
  if (role == OTF2_REGION_ROLE_FUNCTION || role == OTF2_REGION_ROLE_UNKNOWN)
    return naming_function(staging, name, file, region->region.line);
  if (paradigm == OTF2_PARADIGM_OPENMP)
    return staging_label(staging, name, "openmp");
  return staging_label(staging, name, paradigm == OTF2_PARADIGM_MEASUREMENT_SYSTEM ? "measurement" : "user");
}

struct import_name *archive_name_region(const struct archive_reader *reader,
                                        struct archive_definition *region) {
  if (!region->converted)
    region->converted = name_region(reader, region);
  return region->converted;
}
