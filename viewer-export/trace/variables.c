// Only a variable with one place for all its life is found, which is what one whose address is taken has.
#include "viewer-export/trace/variables.h"

#include "viewer-export/trace/debug_info_private.h"

// A location of one operation.
struct place {
  uint8_t operation; // 0 for any other location
  uint64_t operand;
};

struct static_variable {
  Dwarf_Die unit;
  Dwarf_Die entry;
  uint64_t start;
};

static struct place place_of(Dwarf_Die entry, Dwarf_Half name) {
  Dwarf_Attribute attribute = debug_attribute(entry, name);
  Dwarf_Loc_Head_c head = NULL;
  Dwarf_Unsigned count = 0;
  if (!attribute || dwarf_get_loclist_c(attribute, &head, &count, NULL) != DW_DLV_OK)
    return (struct place){0};
  struct place place = {0};
  Dwarf_Small kind = 0;
  Dwarf_Addr low = 0;
  Dwarf_Addr high = 0;
  Dwarf_Unsigned operations = 0;
  Dwarf_Locdesc_c description = NULL;
  Dwarf_Unsigned unused[3];
  Dwarf_Unsigned operand = 0;
  if (count == 1 &&
      dwarf_get_locdesc_entry_c(head, 0, &kind, &low, &high, &operations, &description, &kind, &unused[0],
                                &unused[1], NULL) == DW_DLV_OK &&
      operations == 1 &&
      dwarf_get_location_op_value_c(description, 0, &kind, &operand, &unused[0], &unused[1], &unused[2],
                                    NULL) == DW_DLV_OK)
    place = (struct place){kind, operand};
  dwarf_loc_head_c_dealloc(head);
  return place;
}

static uint64_t static_address(Dwarf_Die entry) {
  struct place place = place_of(entry, DW_AT_location);
  Dwarf_Addr address = place.operation == DW_OP_addr ? place.operand : 0;
  if (place.operation == DW_OP_addrx)
    dwarf_debug_addr_index_to_addr(entry, place.operand, &address, NULL);
  return address;
}

static void list_statics(struct debug_info *info) {
  info->statics = g_array_new(false, false, sizeof(struct static_variable));
  g_autoptr(GPtrArray) parents = g_ptr_array_new();
  for (guint i = 0; i < info->units->len; i++) {
    struct query query = {info->dwarf, info->units->pdata[i], 0};
    for (g_ptr_array_add(parents, query.unit); parents->len;)
      for (Dwarf_Die entry = debug_first_child(g_ptr_array_steal_index(parents, parents->len - 1)); entry;
           entry = debug_next(&query, entry)) {
        Dwarf_Half tag = debug_tag(entry);
        struct static_variable found = {query.unit, entry,
                                        tag == DW_TAG_variable ? static_address(entry) : 0};
        if (found.start)
          g_array_append_val(info->statics, found);
        else if (tag == DW_TAG_namespace || tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block)
          g_ptr_array_add(parents, entry);
      }
  }
}

static bool describe(const struct query *query, Dwarf_Die entry, uint64_t start, uint64_t address,
                     struct variable *variable) {
  Dwarf_Die type = debug_follow(query, debug_inherit(query, entry, DW_AT_type), DW_AT_type);
  uint64_t size = debug_type_size(query, type);
  char *name = address - start < size ? debug_text(query, entry, DW_AT_name) : NULL;
  if (!name)
    return false;
  GString *path = g_string_new(name);
  type = debug_append_path(query, type, address - start, path);
  Dwarf_Die declaration = debug_inherit(query, entry, DW_AT_decl_line);
  *variable = (struct variable){
      .name = name,
      .path = g_string_free(path, false),
      .type = debug_tag(type) == DW_TAG_base_type ? debug_text(query, type, DW_AT_name) : NULL,
      .file = declaration ? debug_file_name(query, debug_number(declaration, DW_AT_decl_file)) : NULL,
      .line = (uint32_t)debug_number(declaration, DW_AT_decl_line),
      .start = start,
      .size = size};
  return true;
}

static bool find_static(struct debug_info *info, uint64_t bias, uint64_t address, struct variable *variable) {
  if (!info->statics)
    list_statics(info);
  const struct static_variable *nearest = NULL;
  for (guint i = 0; i < info->statics->len; i++) {
    const struct static_variable *each = &g_array_index(info->statics, struct static_variable, i);
    if (each->start <= address - bias && (!nearest || each->start > nearest->start))
      nearest = each;
  }
  return nearest && describe(&(struct query){info->dwarf, nearest->unit, 0}, nearest->entry,
                             nearest->start + bias, address, variable);
}

// The compiler calls the lock of `omp critical(NAME)` .gomp_critical_user_NAME.var.
static char *name_symbol(const char *symbol) {
  static const char prefix[] = ".gomp_critical_user_";
  if (!g_str_has_prefix(symbol, prefix))
    return symbols_demangle(symbol);
  const char *name = symbol + strlen(prefix);
  return *name == '.' ? g_strdup("critical")
                      : g_strdup_printf("critical(%.*s)", (int)strcspn(name, "."), name);
}

bool variables_find(struct symbols *symbols, uint64_t address, struct variable *variable) {
  *variable = (struct variable){0};
  const struct symbols_file *file = symbols_find_file(symbols, address);
  if (!file)
    return false;
  uint64_t bias = file->module->bias;
  if (file->debug_info && find_static(file->debug_info, bias, address, variable))
    return true;
  struct elf_symbol symbol = elf_file_symbol_at(file->elf, STT_OBJECT, address - bias);
  if (!symbol.name)
    return false;
  *variable =
      (struct variable){.name = name_symbol(symbol.name), .start = symbol.start + bias, .size = symbol.size};
  variable->path = address == variable->start
                       ? g_strdup(variable->name)
                       : g_strdup_printf("%s+%" G_GUINT64_FORMAT, variable->name, address - variable->start);
  return true;
}

// 0 if the place is not in the frame.
static uint64_t local_address(struct place place, struct place base, struct variables_frame frame) {
  uint8_t operation = place.operation == DW_OP_fbreg ? base.operation : place.operation;
  if (operation == (place.operation == DW_OP_fbreg ? DW_OP_reg6 : DW_OP_breg6))
    return frame.frame_pointer + place.operand;
  if (operation == (place.operation == DW_OP_fbreg ? DW_OP_reg7 : DW_OP_breg7))
    return frame.stack_pointer + place.operand;
  return 0;
}

// Blocks that do not overlap share their places, so only those that hold the call count.
static bool find_in_function(const struct query *query, Dwarf_Die function, struct variables_frame frame,
                             uint64_t address, struct variable *variable) {
  struct place base = place_of(function, DW_AT_frame_base);
  g_autoptr(GPtrArray) parents = g_ptr_array_new();
  for (g_ptr_array_add(parents, function); parents->len;) {
    Dwarf_Die parent = g_ptr_array_steal_index(parents, parents->len - 1);
    function = debug_tag(parent) == DW_TAG_lexical_block ? function : parent;
    for (Dwarf_Die entry = debug_first_child(parent); entry; entry = debug_next(query, entry)) {
      Dwarf_Half tag = debug_tag(entry);
      if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) && debug_covers(query, entry))
        g_ptr_array_add(parents, entry);
      if (tag != DW_TAG_variable && tag != DW_TAG_formal_parameter)
        continue;
      uint64_t start = local_address(place_of(entry, DW_AT_location), base, frame);
      if (start && describe(query, entry, start, address, variable)) {
        variable->function = debug_text(query, function, DW_AT_name);
        return true;
      }
    }
  }
  return false;
}

bool variables_find_local(struct symbols *symbols, struct variables_frame frame, uint64_t address,
                          struct variable *variable) {
  *variable = (struct variable){0};
  const struct symbols_file *file = symbols_find_file(symbols, frame.return_address);
  const struct debug_info *info = file ? file->debug_info : NULL;
  for (guint i = 0; info && i < info->units->len; i++) {
    struct query query = {info->dwarf, info->units->pdata[i], frame.return_address - 1 - file->module->bias};
    g_autoptr(GPtrArray) scopes = debug_covers(&query, query.unit) ? debug_find_scopes(&query) : NULL;
    if (scopes && scopes->len)
      return find_in_function(&query, scopes->pdata[0], frame, address, variable);
  }
  return false;
}

void variable_clear(struct variable *variable) {
  g_free(variable->name);
  g_free(variable->path);
  g_free(variable->type);
  g_free(variable->function);
  g_free(variable->file);
  *variable = (struct variable){0};
}
