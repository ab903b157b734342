// Names the variable, element and field that an address of a recorded process belongs to.
#ifndef PARTRACE_TRACE_VARIABLES_H
#define PARTRACE_TRACE_VARIABLES_H

#include "viewer-export/trace/symbols.h"

// Without debug information a symbol gives only the name, the start and the size; the rest is null or 0.
struct variable {
  char *name;     // like "counters"
  char *path;     // like "counters[3].hits"; never null
  char *type;     // of what the path names, if that is a basic type like "unsigned int"
  char *function; // that a local variable belongs to
  char *file;     // of the declaration
  uint32_t line;
  uint64_t start;
  uint64_t size;
};

// A function that has made a call, with its registers at that moment.
struct variables_frame {
  uint64_t return_address;
  uint64_t stack_pointer;
  uint64_t frame_pointer;
};

// These return false if they find nothing, and leave `variable` zeroed. The first knows static storage only.
bool variables_find(struct symbols *symbols, uint64_t address, struct variable *variable);
bool variables_find_local(struct symbols *symbols, struct variables_frame frame, uint64_t address,
                          struct variable *variable);
void variable_clear(struct variable *variable);

#endif
