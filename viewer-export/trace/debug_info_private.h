// What the readers of functions (debug_info.c) and of variables (variables.c) share.
#ifndef PARTRACE_TRACE_DEBUG_INFO_PRIVATE_H
#define PARTRACE_TRACE_DEBUG_INFO_PRIVATE_H

#include "viewer-export/trace/debug_info.h"

#include <libdwarf/dwarf.h>
#include <libdwarf/libdwarf.h>

struct debug_info {
  Dwarf_Debug dwarf;
  GPtrArray *units; // of Dwarf_Die; clang writes no .debug_aranges to search instead
  GArray *statics;  // null until variables.c has listed them
};

struct query {
  Dwarf_Debug dwarf;
  Dwarf_Die unit;
  Dwarf_Addr address;
};

// What is absent is null or 0.
Dwarf_Attribute debug_attribute(Dwarf_Die entry, Dwarf_Half name);
Dwarf_Unsigned debug_number(Dwarf_Die entry, Dwarf_Half name);
Dwarf_Die debug_follow(const struct query *query, Dwarf_Die entry, Dwarf_Half name);
// The entry that has the attribute: this one, the function that it is an inlined copy of, or its declaration.
Dwarf_Die debug_inherit(const struct query *query, Dwarf_Die entry, Dwarf_Half name);
// The caller frees these two.
char *debug_text(const struct query *query, Dwarf_Die entry, Dwarf_Half name);
char *debug_file_name(const struct query *query, Dwarf_Unsigned number);

bool debug_covers(const struct query *query, Dwarf_Die entry);
// The function and the inlined calls that hold the query's address, outermost first.
GPtrArray *debug_find_scopes(const struct query *query);

// debug_variables.c. 0 if unknown.
uint64_t debug_type_size(const struct query *query, Dwarf_Die type);
// Appends the subscripts and fields that lead to an offset in the type. Returns the type that is there.
Dwarf_Die debug_append_path(const struct query *query, Dwarf_Die type, uint64_t offset, GString *path);

static inline Dwarf_Half debug_tag(Dwarf_Die entry) {
  Dwarf_Half tag = 0;
  return entry && dwarf_tag(entry, &tag, NULL) == DW_DLV_OK ? tag : 0;
}

static inline Dwarf_Die debug_first_child(Dwarf_Die entry) {
  Dwarf_Die child = NULL;
  return dwarf_child(entry, &child, NULL) == DW_DLV_OK ? child : NULL;
}

static inline Dwarf_Die debug_next(const struct query *query, Dwarf_Die entry) {
  Dwarf_Die sibling = NULL;
  return dwarf_siblingof_b(query->dwarf, entry, true, &sibling, NULL) == DW_DLV_OK ? sibling : NULL;
}

#endif
