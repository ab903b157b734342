// Whatever libdwarf cannot read counts as absent. Entries and attributes last until dwarf_finish.
#include "viewer-export/trace/debug_info_private.h"
#include "viewer-export/trace/hex.h"

enum { MAX_ORIGIN_LINKS = 8 };

// Without a handler, libdwarf aborts.
static void ignore_error(Dwarf_Error error, Dwarf_Ptr argument) {
  (void)error;
  (void)argument;
}

struct debug_info *debug_info_open(const struct elf_file *file) {
  Dwarf_Debug dwarf = NULL;
  Dwarf_Error error = NULL;
  if (dwarf_init_b(file->descriptor, DW_DLC_READ, DW_GROUPNUMBER_ANY, ignore_error, NULL, &dwarf, &error) !=
      DW_DLV_OK) {
    if (error)
      dwarf_dealloc_error(NULL, error);
    return NULL;
  }
  struct debug_info *info = g_new(struct debug_info, 1);
  *info = (struct debug_info){dwarf, g_ptr_array_new(), NULL};
  while (dwarf_next_cu_header_d(dwarf, true, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL,
                                NULL) == DW_DLV_OK) {
    Dwarf_Die unit = NULL;
    if (dwarf_siblingof_b(dwarf, NULL, true, &unit, NULL) == DW_DLV_OK)
      g_ptr_array_add(info->units, unit);
  }
  return info;
}

void debug_info_close(struct debug_info *info) {
  dwarf_finish(info->dwarf, NULL);
  g_ptr_array_unref(info->units);
  if (info->statics)
    g_array_unref(info->statics);
  g_free(info);
}

Dwarf_Attribute debug_attribute(Dwarf_Die entry, Dwarf_Half name) {
  Dwarf_Attribute attribute = NULL;
  return entry && dwarf_attr(entry, name, &attribute, NULL) == DW_DLV_OK ? attribute : NULL;
}

Dwarf_Unsigned debug_number(Dwarf_Die entry, Dwarf_Half name) {
  Dwarf_Attribute attribute = debug_attribute(entry, name);
  Dwarf_Unsigned number = 0;
  return attribute && dwarf_formudata(attribute, &number, NULL) == DW_DLV_OK ? number : 0;
}

static bool is_version_5(Dwarf_Die entry) {
  Dwarf_Half version = 0;
  Dwarf_Half offset_size = 0;
  return dwarf_get_version_of_die(entry, &version, &offset_size) == DW_DLV_OK && version >= 5;
}

static bool range_list_covers(const struct query *query, Dwarf_Attribute ranges) {
  Dwarf_Half form = 0;
  Dwarf_Unsigned list = 0;
  Dwarf_Rnglists_Head head = NULL;
  Dwarf_Unsigned count = 0;
  Dwarf_Unsigned offset = 0;
  dwarf_whatform(ranges, &form, NULL);
  int found = form == DW_FORM_rnglistx ? dwarf_formudata(ranges, &list, NULL)
                                       : dwarf_global_formref(ranges, &list, NULL);
  if (found != DW_DLV_OK ||
      dwarf_rnglists_get_rle_head(ranges, form, list, &head, &count, &offset, NULL) != DW_DLV_OK)
    return false;

  bool covers = false;
  for (Dwarf_Unsigned i = 0; i < count && !covers; i++) {
    unsigned size = 0;
    unsigned code = 0;
    Dwarf_Bool is_unavailable = false;
    Dwarf_Unsigned raw[2];
    Dwarf_Unsigned low = 0;
    Dwarf_Unsigned high = 0;
    covers = dwarf_get_rnglists_entry_fields_a(head, i, &size, &code, &raw[0], &raw[1], &is_unavailable, &low,
                                               &high, NULL) == DW_DLV_OK &&
             !is_unavailable && code != DW_RLE_base_address && code != DW_RLE_base_addressx &&
             code != DW_RLE_end_of_list && low <= query->address && query->address < high;
  }
  dwarf_dealloc_rnglists_head(head);
  return covers;
}

static bool version_4_ranges_cover(const struct query *query, Dwarf_Die entry, Dwarf_Attribute attribute) {
  Dwarf_Off offset = 0;
  Dwarf_Ranges *ranges = NULL;
  Dwarf_Signed count = 0;
  if (dwarf_global_formref(attribute, &offset, NULL) != DW_DLV_OK ||
      dwarf_get_ranges_a(query->dwarf, offset, entry, &ranges, &count, NULL, NULL) != DW_DLV_OK)
    return false;

  Dwarf_Addr base = 0;
  dwarf_lowpc(query->unit, &base, NULL);
  bool covers = false;
  for (const Dwarf_Ranges *range = ranges; range != ranges + count && !covers; range++) {
    if (range->dwr_type == DW_RANGES_ADDRESS_SELECTION)
      base = range->dwr_addr2;
    else
      covers = base + range->dwr_addr1 <= query->address && query->address < base + range->dwr_addr2;
  }
  dwarf_ranges_dealloc(query->dwarf, ranges, count);
  return covers;
}

bool debug_covers(const struct query *query, Dwarf_Die entry) {
  Dwarf_Attribute ranges = debug_attribute(entry, DW_AT_ranges);
  if (ranges)
    return is_version_5(entry) ? range_list_covers(query, ranges)
                               : version_4_ranges_cover(query, entry, ranges);

  Dwarf_Addr low = 0;
  Dwarf_Addr high = 0;
  Dwarf_Half form = 0;
  enum Dwarf_Form_Class form_class = DW_FORM_CLASS_UNKNOWN;
  // Linkers move discarded functions to address 0.
  if (dwarf_lowpc(entry, &low, NULL) != DW_DLV_OK || !low ||
      dwarf_highpc_b(entry, &high, &form, &form_class, NULL) != DW_DLV_OK)
    return false;
  return low <= query->address && query->address < (form_class == DW_FORM_CLASS_CONSTANT ? low + high : high);
}

GPtrArray *debug_find_scopes(const struct query *query) {
  GPtrArray *scopes = g_ptr_array_new();
  g_autoptr(GPtrArray) parents = g_ptr_array_new();
  g_ptr_array_add(parents, query->unit);
  while (parents->len) {
    Dwarf_Die entry = NULL;
    for (int found = dwarf_child(g_ptr_array_steal_index(parents, parents->len - 1), &entry, NULL);
         found == DW_DLV_OK; found = dwarf_siblingof_b(query->dwarf, entry, true, &entry, NULL)) {
      Dwarf_Half tag = 0;
      dwarf_tag(entry, &tag, NULL);
      if (tag == DW_TAG_namespace || tag == DW_TAG_lexical_block) {
        g_ptr_array_add(parents, entry);
      } else if ((tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) &&
                 debug_covers(query, entry)) {
        g_ptr_array_add(scopes, entry);
        g_ptr_array_set_size(parents, 0);
        g_ptr_array_add(parents, entry);
        break;
      }
    }
  }
  return scopes;
}

Dwarf_Die debug_follow(const struct query *query, Dwarf_Die entry, Dwarf_Half name) {
  Dwarf_Attribute link = debug_attribute(entry, name);
  Dwarf_Off offset = 0;
  Dwarf_Die target = NULL;
  return link && dwarf_global_formref(link, &offset, NULL) == DW_DLV_OK &&
                 dwarf_offdie_b(query->dwarf, offset, true, &target, NULL) == DW_DLV_OK
             ? target
             : NULL;
}

Dwarf_Die debug_inherit(const struct query *query, Dwarf_Die entry, Dwarf_Half name) {
  for (int links = 0; entry && links < MAX_ORIGIN_LINKS; links++) {
    if (debug_attribute(entry, name))
      return entry;
    Dwarf_Die origin = debug_follow(query, entry, DW_AT_abstract_origin);
    entry = origin ? origin : debug_follow(query, entry, DW_AT_specification);
  }
  return NULL;
}

char *debug_text(const struct query *query, Dwarf_Die entry, Dwarf_Half name) {
  char *text = NULL;
  entry = debug_inherit(query, entry, name);
  return entry && dwarf_die_text(entry, name, &text, NULL) == DW_DLV_OK ? g_strdup(text) : NULL;
}

static char *function_name(const struct query *query, Dwarf_Die scope) {
  char *name = debug_text(query, scope, DW_AT_linkage_name);
  return name ? name : debug_text(query, scope, DW_AT_name);
}

char *debug_file_name(const struct query *query, Dwarf_Unsigned number) {
  char **files = NULL;
  Dwarf_Signed count = 0;
  Dwarf_Unsigned index = is_version_5(query->unit) ? number : number - 1;
  if (dwarf_srcfiles(query->unit, &files, &count, NULL) != DW_DLV_OK || index >= (Dwarf_Unsigned)count)
    return NULL;
  return g_strdup(files[index]);
}

static struct symbols_frame find_line(const struct query *query) {
  struct symbols_frame frame = {0};
  Dwarf_Unsigned version = 0;
  Dwarf_Small table_count = 0;
  Dwarf_Line_Context context = NULL;
  if (dwarf_srclines_b(query->unit, &version, &table_count, &context, NULL) != DW_DLV_OK)
    return frame;

  Dwarf_Line *rows = NULL;
  Dwarf_Signed count = 0;
  dwarf_srclines_from_linecontext(context, &rows, &count, NULL);
  for (Dwarf_Signed i = 0; i + 1 < count; i++) {
    Dwarf_Addr low = 0;
    Dwarf_Addr high = 0;
    Dwarf_Bool ends_sequence = false;
    dwarf_lineaddr(rows[i], &low, NULL);
    dwarf_lineaddr(rows[i + 1], &high, NULL);
    dwarf_lineendsequence(rows[i], &ends_sequence, NULL);
    if (ends_sequence || query->address < low || high <= query->address)
      continue;
    Dwarf_Unsigned file = 0;
    Dwarf_Unsigned line = 0;
    Dwarf_Unsigned column = 0;
    dwarf_line_srcfileno(rows[i], &file, NULL);
    dwarf_lineno(rows[i], &line, NULL);
    dwarf_lineoff_b(rows[i], &column, NULL);
    frame = (struct symbols_frame){
        .file = debug_file_name(query, file), .line = (uint32_t)line, .column = (uint32_t)column};
    break;
  }
  dwarf_srclines_dealloc_b(context);
  return frame;
}

static void resolve_in_unit(const struct query *query, GArray *frames) {
  g_autoptr(GPtrArray) scopes = debug_find_scopes(query);
  struct symbols_frame frame = find_line(query);
  for (guint i = scopes->len; i-- > 1;) {
    Dwarf_Die call = g_ptr_array_index(scopes, i);
    frame.function = function_name(query, call);
    frame.is_inlined = true;
    g_array_append_val(frames, frame);
    frame = (struct symbols_frame){.file = debug_file_name(query, debug_number(call, DW_AT_call_file)),
                                   .line = (uint32_t)debug_number(call, DW_AT_call_line),
                                   .column = (uint32_t)debug_number(call, DW_AT_call_column)};
  }
  frame.function = scopes->len ? function_name(query, g_ptr_array_index(scopes, 0)) : NULL;
  g_array_append_val(frames, frame);
}

void debug_info_resolve(const struct debug_info *info, uint64_t address, GArray *frames) {
  for (guint i = 0; i < info->units->len; i++) {
    struct query query = {info->dwarf, g_ptr_array_index(info->units, i), address};
    if (debug_covers(&query, query.unit)) {
      resolve_in_unit(&query, frames);
      return;
    }
  }
}

static void add_source_sums(Dwarf_Line_Context context, GHashTable *sums) {
  Dwarf_Signed first = 0;
  Dwarf_Signed count = 0;
  Dwarf_Signed end = 0;
  dwarf_srclines_files_indexes(context, &first, &count, &end, NULL);
  for (Dwarf_Signed i = first; i < end; i++) {
    const char *path = NULL;
    Dwarf_Unsigned unused = 0;
    Dwarf_Form_Data16 *sum = NULL;
    if (dwarf_srclines_files_data_b(context, i, &path, &unused, &unused, &unused, &sum, NULL) != DW_DLV_OK ||
        !sum)
      continue;
    char *name = g_path_get_basename(path);
    const char *known = g_hash_table_lookup(sums, name);
    g_autofree char *digits = hex_encode(sum->fd_data, sizeof sum->fd_data);
    g_hash_table_replace(
        sums, name, known && strstr(known, digits) ? g_strdup(known) : g_strjoin(" ", digits, known, NULL));
  }
}

void debug_info_add_source_sums(const struct debug_info *info, GHashTable *sums) {
  for (guint i = 0; i < info->units->len; i++) {
    Dwarf_Unsigned version = 0;
    Dwarf_Small table_count = 0;
    Dwarf_Line_Context context = NULL;
    if (dwarf_srclines_b(info->units->pdata[i], &version, &table_count, &context, NULL) != DW_DLV_OK)
      continue;
    add_source_sums(context, sums);
    dwarf_srclines_dealloc_b(context);
  }
}
