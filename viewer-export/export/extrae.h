// Extrae's numbers for states and events, which Paraver's stock views select, and our own additions.
#ifndef PARTRACE_EXPORT_EXTRAE_H
#define PARTRACE_EXPORT_EXTRAE_H

#include "viewer-export/trace/trace.h"

enum extrae_state {
#define STATE(name, number, label, red, green, blue) STATE_##name = number,
#define TYPE(name, number, label)
#include "viewer-export/export/extrae.def"
};

enum extrae_type {
#define STATE(name, number, label, red, green, blue)
#define TYPE(name, number, label) TYPE_##name = number,
#include "viewer-export/export/extrae.def"
};

// The tags of communication records that are no MPI messages.
enum {
  TAG_HAND_OVER = 77000101,
  TAG_CREATION = 77000102,
  TAG_JOIN = 77000103,
  TAG_FORK = 77000104,
  TAG_TASK = 77000105,
  TAG_NAMED = 77000106
};

enum { FIRST_OWN_TYPE = 77000000 };

// The values of Extrae's OpenMP types.
enum { OMP_BEGIN = 1, OMP_REGION = 3, OMP_LOOP = 4, OMP_SECTIONS = 5, OMP_SINGLE = 6 };
enum { OMP_LOCK_REQUESTED = 3, OMP_LOCK_RELEASING = 5, OMP_LOCK_HELD = 6 };

struct extrae_call {
  enum extrae_state state;
  enum extrae_type type;
  uint32_t value;    // 0 if Extrae has none
  const char *label; // of the value
};

struct extrae_state_description {
  enum extrae_state number;
  const char *label;
  int colour[3];
};

struct extrae_type_description {
  enum extrae_type number;
  const char *label; // null for the first of a range
};

// Both end with an entry without a number and a label.
extern const struct extrae_state_description extrae_states[];
extern const struct extrae_type_description extrae_types[];

// The caller frees the name with g_free. Null if the value has no MPI call.
char *extrae_mpi_name(int64_t value);
struct extrae_call extrae_describe_call(const struct trace_call *call);
// The lines that label the type's values in a .pcf file, if those are fixed; otherwise null.
const char *extrae_fixed_values(enum extrae_type type);

#endif
