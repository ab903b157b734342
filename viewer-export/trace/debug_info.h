// Reads functions, inlined calls and lines from a file's DWARF, versions 4 and 5, with libdwarf.
#ifndef PARTRACE_TRACE_DEBUG_INFO_H
#define PARTRACE_TRACE_DEBUG_INFO_H

#include "viewer-export/trace/elf_file.h"
#include "viewer-export/trace/symbols.h"

struct debug_info;

// Null if the file has no readable DWARF. The file must stay open.
struct debug_info *debug_info_open(const struct elf_file *file);
void debug_info_close(struct debug_info *info);

// Appends the `struct symbols_frame`s of a link-time address, innermost first, without address or module.
// Function names may be mangled.
void debug_info_resolve(const struct debug_info *info, uint64_t address, GArray *frames);

// Adds to the table of symbols_read_source_sums.
void debug_info_add_source_sums(const struct debug_info *info, GHashTable *sums);

#endif
