// Finds the element or field at an offset in a variable, from its DWARF type.
#include "viewer-export/trace/debug_info_private.h"

#include <inttypes.h>

// Damaged debug information may have cycles.
enum { DEEPEST_TYPE = 64 };

static Dwarf_Die without_aliases(const struct query *query, Dwarf_Die type) {
  for (int depth = 0; depth < DEEPEST_TYPE; depth++) {
    Dwarf_Half tag = debug_tag(type);
    if (tag != DW_TAG_typedef && tag != DW_TAG_const_type && tag != DW_TAG_volatile_type &&
        tag != DW_TAG_atomic_type && tag != DW_TAG_restrict_type)
      return type;
    type = debug_follow(query, type, DW_AT_type);
  }
  return NULL;
}

static uint64_t length_of(Dwarf_Die dimension) {
  return debug_attribute(dimension, DW_AT_upper_bound) ? debug_number(dimension, DW_AT_upper_bound) + 1
                                                       : debug_number(dimension, DW_AT_count);
}

// Of this dimension and those after it.
static uint64_t count_elements(const struct query *query, Dwarf_Die dimension) {
  uint64_t count = 1;
  for (; dimension; dimension = debug_next(query, dimension))
    count *= length_of(dimension);
  return count;
}

uint64_t debug_type_size(const struct query *query, Dwarf_Die type) {
  uint64_t count = 1;
  type = without_aliases(query, type);
  for (int depth = 0; depth < DEEPEST_TYPE && debug_tag(type) == DW_TAG_array_type; depth++) {
    count *= count_elements(query, debug_first_child(type));
    type = without_aliases(query, debug_follow(query, type, DW_AT_type));
  }
  Dwarf_Half tag = debug_tag(type);
  bool is_address =
      tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type;
  return count * (is_address ? sizeof(void *) : type ? debug_number(type, DW_AT_byte_size) : 0);
}

static Dwarf_Die enter_array(const struct query *query, Dwarf_Die array, uint64_t *offset, GString *path) {
  Dwarf_Die element = debug_follow(query, array, DW_AT_type);
  uint64_t size = debug_type_size(query, element);
  for (Dwarf_Die dimension = debug_first_child(array); dimension;) {
    dimension = debug_next(query, dimension);
    uint64_t stride = size * count_elements(query, dimension);
    if (!stride)
      return NULL;
    g_string_append_printf(path, "[%" PRIu64 "]", *offset / stride);
    *offset %= stride;
  }
  return element;
}

// The C++ library's own fields would only be in the way.
static Dwarf_Die enter_structure(const struct query *query, Dwarf_Die structure, uint64_t *offset,
                                 GString *path) {
  for (Dwarf_Die member = debug_first_child(structure); member; member = debug_next(query, member)) {
    bool is_bit_field = debug_attribute(member, DW_AT_data_bit_offset);
    if (!is_bit_field && !debug_attribute(member, DW_AT_data_member_location))
      continue;
    Dwarf_Die type = debug_follow(query, member, DW_AT_type);
    uint64_t bit = debug_number(member, DW_AT_data_bit_offset);
    uint64_t start = is_bit_field ? bit / 8 : debug_number(member, DW_AT_data_member_location);
    uint64_t size = is_bit_field ? (bit % 8 + debug_number(member, DW_AT_bit_size) + 7) / 8
                                 : debug_type_size(query, type);
    bool is_empty_base = debug_tag(member) == DW_TAG_inheritance && size == 1;
    if (*offset - start >= size || is_empty_base)
      continue;
    g_autofree char *name = debug_text(query, member, DW_AT_name);
    if (name && !g_str_has_prefix(name, "_M_") && !g_str_has_prefix(name, "__"))
      g_string_append_printf(path, ".%s", name);
    *offset -= start;
    return type;
  }
  return NULL;
}

Dwarf_Die debug_append_path(const struct query *query, Dwarf_Die type, uint64_t offset, GString *path) {
  for (int depth = 0; depth < DEEPEST_TYPE; depth++) {
    type = without_aliases(query, type);
    Dwarf_Half tag = debug_tag(type);
    if (tag == DW_TAG_array_type)
      type = enter_array(query, type, &offset, path);
    else if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type)
      type = enter_structure(query, type, &offset, path);
    else
      return type;
  }
  return NULL;
}
