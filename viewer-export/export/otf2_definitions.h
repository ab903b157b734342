// The global definitions of an OTF2 export. Each is written at its first use, after those that it refers to.
#ifndef PARTRACE_EXPORT_OTF2_DEFINITIONS_H
#define PARTRACE_EXPORT_OTF2_DEFINITIONS_H

#include "viewer-export/export/communicators.h"
#include "viewer-export/export/otf2_common.h"
#include "viewer-export/export/otf2_records.h"

// Each detail is the attribute with its key's number.
enum { OTF2_ATTRIBUTE_SITE = DETAIL_KEYS };

enum otf2_table { OTF2_STRINGS, OTF2_REGIONS, OTF2_SITES, OTF2_PARAMETERS, OTF2_METRICS, OTF2_TABLES };

struct otf2_definitions {
  const struct model *model;
  const char *path; // for messages
  GError **error;
  OTF2_GlobalDefWriter *writer;
  struct communicators communicators;
  GHashTable *numbers[OTF2_TABLES]; // each plus 1
};

// Sets the error, unless it is set or `code` is a success. Returns whether all is well.
bool otf2_check(const struct otf2_definitions *definitions, OTF2_ErrorCode code);

// Defines the clock, the attributes, the hosts and the ranks.
void otf2_definitions_start(struct otf2_definitions *definitions, uint64_t end);
// Defines the groups and communicators, which must follow the locations, and frees the tables.
void otf2_definitions_finish(struct otf2_definitions *definitions);

OTF2_StringRef otf2_define_string(struct otf2_definitions *definitions, const char *text);
OTF2_RegionRef otf2_define_region(struct otf2_definitions *definitions, const struct otf2_record *entry,
                                  const char *name, const char *category);
OTF2_SourceCodeLocationRef otf2_define_site(struct otf2_definitions *definitions, uint32_t site);
OTF2_ParameterRef otf2_define_parameter(struct otf2_definitions *definitions, const char *name);
OTF2_MetricRef otf2_define_metric(struct otf2_definitions *definitions, uint32_t label, bool is_of_process);
// One that the trace does not describe gets all ranks.
const struct communicator *otf2_define_communicator(struct otf2_definitions *definitions, uint64_t id);

// MPI's communicators follow the one that lists the threads.
enum { OTF2_ALL_THREADS };
static inline OTF2_CommRef otf2_communicator_number(const struct communicator *communicator) {
  return communicator->number + 1;
}

// As in Score-P, a rank's first thread has the rank's number.
static inline OTF2_LocationRef otf2_location_number(uint32_t rank, uint32_t position) {
  return (uint64_t)position << 32 | rank;
}

#endif
