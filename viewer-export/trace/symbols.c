#include "viewer-export/trace/symbols.h"

#include "viewer-export/trace/debug_info.h"

// From the C++ ABI, whose header is not C.
char *demangle(const char *name, char *buffer, size_t *size, int *status) __asm__("__cxa_demangle");

// Either part may be null.
struct open_module {
  struct elf_file *file;
  struct debug_info *debug_info;
};

static struct elf_file *open_recorded_file(const struct trace_module *module) {
  struct elf_file *file = elf_file_open(module->copy);
  if (file || !*module->build_id || !(file = elf_file_open(module->path)))
    return file;
  g_autofree char *build_id = elf_file_build_id(file);
  if (g_str_equal(build_id, module->build_id))
    return file;
  elf_file_close(file);
  return NULL;
}

static const struct open_module *open_module(GHashTable *opened, const struct trace_module *module) {
  struct open_module *entry = g_hash_table_lookup(opened, module);
  if (!entry) {
    entry = g_new(struct open_module, 1);
    entry->file = open_recorded_file(module);
    entry->debug_info = entry->file ? debug_info_open(entry->file) : NULL;
    g_hash_table_insert(opened, (gpointer)module, entry);
  }
  return entry;
}

static void close_module(void *untyped) {
  struct open_module *entry = untyped;
  if (entry->debug_info)
    debug_info_close(entry->debug_info);
  if (entry->file)
    elf_file_close(entry->file);
  g_free(entry);
}

// A later module may have taken the addresses of one that was unloaded.
const struct trace_module *symbols_find_module(const struct trace_process *process, uint64_t address) {
  for (guint i = process->modules->len; i-- > 0;) {
    const struct trace_module *module = &g_array_index(process->modules, struct trace_module, i);
    if (module->start <= address && address < module->end)
      return module;
  }
  return NULL;
}

static void demangle_function(struct symbols_frame *frame) {
  bool is_mangled = frame->function && g_str_has_prefix(frame->function, "_Z");
  char *readable = is_mangled ? demangle(frame->function, NULL, NULL, NULL) : NULL;
  if (readable) {
    g_free(frame->function);
    frame->function = readable;
  }
}

static void append_frames(GArray *frames, GHashTable *opened, const struct trace_process *process,
                          uint64_t address, bool is_return_address) {
  // A return address may already belong to the next line or function.
  uint64_t instruction = address - is_return_address;
  const struct trace_module *module = symbols_find_module(process, instruction);
  const struct open_module *entry = module ? open_module(opened, module) : NULL;

  guint first = frames->len;
  if (entry && entry->debug_info)
    debug_info_resolve(entry->debug_info, instruction - module->bias, frames);
  if (frames->len == first)
    g_array_set_size(frames, first + 1);
  struct symbols_frame *outermost = &g_array_index(frames, struct symbols_frame, frames->len - 1);
  if (!outermost->function && entry && entry->file)
    outermost->function = elf_file_function_at(entry->file, instruction - module->bias);

  for (guint i = first; i < frames->len; i++) {
    struct symbols_frame *frame = &g_array_index(frames, struct symbols_frame, i);
    frame->address = address;
    frame->module = module;
    demangle_function(frame);
  }
}

static void clear_frame(void *untyped) {
  struct symbols_frame *frame = untyped;
  g_free(frame->function);
  g_free(frame->file);
}

GArray *symbols_new_frames(void) {
  GArray *frames = g_array_new(false, true, sizeof(struct symbols_frame));
  g_array_set_clear_func(frames, clear_frame);
  return frames;
}

GArray *symbols_resolve_backtrace(const struct trace_process *process) {
  GArray *frames = symbols_new_frames();
  g_autoptr(GHashTable) opened = g_hash_table_new_full(NULL, NULL, NULL, close_module);
  for (guint i = 0; process->ending && i < process->ending->backtrace->len; i++)
    append_frames(frames, opened, process, g_array_index(process->ending->backtrace, uint64_t, i), i > 0);
  return frames;
}
