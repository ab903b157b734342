// The reading of one OTF2 location's events.
#ifndef PARTRACE_IMPORT_OTF2_LOCATION_H
#define PARTRACE_IMPORT_OTF2_LOCATION_H

#include "viewer-export/import/otf2_reader.h"

// The library fixes the callbacks' parameters.
#pragma GCC diagnostic ignored "-Wunused-parameter"

// Every callback starts with these parameters, and with ARRIVE, which declares `location`.
#define EVENT_PARAMETERS                                                                                     \
  OTF2_LocationRef location_id, OTF2_TimeStamp tick, uint64_t position, void *context,                       \
      OTF2_AttributeList *attributes
#define ARRIVE                                                                                               \
  struct archive_location *location = context;                                                               \
  if (!archive_arrive(location, tick, position))                                                             \
  return OTF2_CALLBACK_INTERRUPT
#define ON(kind, function) OTF2_EvtReaderCallbacks_Set##kind##Callback(callbacks, function)

struct archive_location {
  struct archive_reader *reader;
  const struct archive_definition *definition;
  struct import_point point; // of the current event
  struct import_name *track; // null unless it is one of our own tracks
  GHashTable *requests;      // those that are under way, by id
  uint64_t last_request;
  uint64_t critical; // the scope of a critical section that waits for its lock; else 0
};

// Returns false if the reading must stop.
bool archive_arrive(struct archive_location *location, OTF2_TimeStamp tick, uint64_t position);
OTF2_CallbackCode archive_add(const struct archive_location *location, struct import_item item);
void archive_listen_to_mpi(OTF2_EvtReaderCallbacks *callbacks);

#endif
