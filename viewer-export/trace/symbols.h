// Turns the addresses of a recorded process into functions and source lines.
#ifndef PARTRACE_TRACE_SYMBOLS_H
#define PARTRACE_TRACE_SYMBOLS_H

#include "viewer-export/trace/trace.h"

// What is unknown is null or 0.
struct symbols_frame {
  uint64_t address;
  const struct trace_module *module;
  char *function;
  char *file;
  uint32_t line;
  uint32_t column;
  bool is_inlined;    // into the next frame
  bool is_definition; // the line is where the function starts, since the place inside it is not known
};

// An empty array of them, which owns their texts.
GArray *symbols_new_frames(void);

// Null if no module holds the address.
const struct trace_module *symbols_find_module(const struct trace_process *process, uint64_t address);

// The frames of the process's ending, innermost first, as an array of `struct symbols_frame` that owns its
// texts. A module is read from its kept copy, or from its own path if the build id still matches.
GArray *symbols_resolve_backtrace(const struct trace_process *process);

#endif
