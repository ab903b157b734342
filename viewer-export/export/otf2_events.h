// Writes the records of one OTF2 location as events.
#ifndef PARTRACE_EXPORT_OTF2_EVENTS_H
#define PARTRACE_EXPORT_OTF2_EVENTS_H

#include "viewer-export/export/otf2_definitions.h"

struct otf2_events;

struct otf2_events *otf2_events_new(struct otf2_definitions *definitions, OTF2_EvtWriter *writer);
void otf2_events_write(struct otf2_events *events, const struct sorter_record *record);
void otf2_events_free(struct otf2_events *events);

#endif
