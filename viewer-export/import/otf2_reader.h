// What the parts of the OTF2 reader share: the archive's global definitions.
#ifndef PARTRACE_IMPORT_OTF2_READER_H
#define PARTRACE_IMPORT_OTF2_READER_H

#include "viewer-export/export/otf2_common.h"
#include "viewer-export/import/staging.h"

enum archive_table {
  ARCHIVE_STRINGS,
  ARCHIVE_ATTRIBUTES,
  ARCHIVE_NODES,
  ARCHIVE_LOCATION_GROUPS,
  ARCHIVE_LOCATIONS,
  ARCHIVE_REGIONS,
  ARCHIVE_SITES,
  ARCHIVE_CONTEXTS,
  ARCHIVE_PARAMETERS,
  ARCHIVE_GROUPS,
  ARCHIVE_COMMUNICATORS,
  ARCHIVE_METRIC_MEMBERS,
  ARCHIVE_METRICS,
  ARCHIVE_TABLES
};

// Definitions may refer to later ones, so they keep references and not pointers.
struct archive_definition {
  OTF2_StringRef name;
  struct import_name *converted; // from the first use of a region or a metric's member
  union {
    const char *text;
    struct {
      OTF2_SystemTreeNodeRef node;
      OTF2_LocationGroupRef creator;
      struct import_process *process;
    } location_group;
    struct {
      OTF2_LocationRef id;
      OTF2_LocationType type;
      OTF2_LocationGroupRef group;
      uint64_t event_count;
      OTF2_LocationRef beside; // OTF2_UNDEFINED_LOCATION unless it is a track of ours
      struct import_process *process;
      struct import_thread *thread; // null for one that only has metrics
    } location;
    struct {
      OTF2_StringRef description;
      OTF2_StringRef file;
      uint32_t line;
      OTF2_RegionRole role;
      OTF2_Paradigm paradigm;
    } region; // or a site
    struct {
      OTF2_RegionRef region;
      OTF2_SourceCodeLocationRef site;
    } context;
    struct {
      OTF2_GroupType type;
      OTF2_Paradigm paradigm;
      OTF2_GroupFlag flags;
      uint32_t size;
      const uint64_t *members;
    } group;
    struct {
      OTF2_GroupRef groups[2]; // the second is defined for an intercommunicator
      struct import_communicator *members;
      const GPtrArray *peers; // what events' ranks index; null for a communicator of one's self
    } communicator;
    struct {
      OTF2_StringRef unit;
      double scale;
    } metric_member;
    struct {
      OTF2_MetricRef class; // its own reference, unless it is an instance
      bool is_of_process;
      uint8_t size;
      const OTF2_MetricMemberRef *members;
    } metric;
  };
};

struct archive_reader {
  struct staging *staging;
  OTF2_Reader *handle;
  GHashTable *tables[ARCHIVE_TABLES];
  GPtrArray *locations; // in order of definition
  GPtrArray *ranks;     // of struct import_process *: MPI's
  GHashTable *threads;  // where the thread of a contingent and sequence number goes, by a text of both
  uint64_t ticks_per_second;
  uint64_t first_tick;
};

// Sets the error, with the current position, unless it is set. Returns what makes libotf2 stop.
OTF2_CallbackCode archive_fail(const struct archive_reader *reader, const char *format, ...)
    G_GNUC_PRINTF(2, 3);
// Returns whether all is well.
bool archive_check(const struct archive_reader *reader, OTF2_ErrorCode code);
// Counts the events of the location that is being read.
void archive_note_event(uint64_t position);

bool archive_read_definitions(struct archive_reader *reader);
// Null if there is none.
struct archive_definition *archive_find(const struct archive_reader *reader, enum archive_table table,
                                        uint64_t id);
// Empty if there is none.
const char *archive_text(const struct archive_reader *reader, OTF2_StringRef string);

// Makes the processes, threads and communicators.
bool archive_lay_out(struct archive_reader *reader);
struct import_name *archive_name_region(const struct archive_reader *reader,
                                        struct archive_definition *region);
void archive_read_events(struct archive_reader *reader, const struct archive_definition *location,
                         OTF2_EvtReader *events);

#endif
