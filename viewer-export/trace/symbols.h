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

// The open modules of one process. Each is read from its kept copy, or from its own path if the build id
// still matches.
struct symbols;
struct symbols *symbols_open(const struct trace_process *process);
void symbols_close(struct symbols *symbols);

struct symbols_file {
  const struct trace_module *module;
  struct elf_file *elf;
  struct debug_info *debug_info; // may be null
};

// Null if no module holds the address, or it cannot be read.
const struct symbols_file *symbols_find_file(struct symbols *symbols, uint64_t address);
// Appends at least one frame, the innermost first.
void symbols_append_frames(struct symbols *symbols, GArray *frames, uint64_t address, bool is_return_address);
// The caller frees it. A name that is not mangled stays as it is, and null stays null.
char *symbols_demangle(const char *name);

// The frames of the process's ending, innermost first. Callers that are private to the runtime are left out.
GArray *symbols_resolve_backtrace(const struct trace_process *process);

// The MD5 sums that the sources of the instrumented modules had when they were compiled, as far as DWARF 5
// tells. Maps a file's base name to the sums of all files of that name, in hexadecimal, separated by spaces.
GHashTable *symbols_read_source_sums(const struct trace_process *process);

#endif
