#include "viewer-export/trace/symbols.h"

#include "viewer-export/trace/debug_info.h"

// From the C++ ABI, whose header is not C.
char *demangle(const char *name, char *buffer, size_t *size, int *status) __asm__("__cxa_demangle");

struct symbols {
  const struct trace_process *process;
  GHashTable *files; // by module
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

const struct symbols_file *symbols_find_file(struct symbols *symbols, uint64_t address) {
  const struct trace_module *module = symbols_find_module(symbols->process, address);
  if (!module)
    return NULL;
  struct symbols_file *file = g_hash_table_lookup(symbols->files, module);
  if (!file) {
    struct elf_file *elf = open_recorded_file(module);
    file = g_new(struct symbols_file, 1);
    *file = (struct symbols_file){module, elf, elf ? debug_info_open(elf) : NULL};
    g_hash_table_insert(symbols->files, (gpointer)module, file);
  }
  return file->elf ? file : NULL;
}

static void close_file(void *untyped) {
  struct symbols_file *file = untyped;
  if (file->debug_info)
    debug_info_close(file->debug_info);
  if (file->elf)
    elf_file_close(file->elf);
  g_free(file);
}

struct symbols *symbols_open(const struct trace_process *process) {
  struct symbols *symbols = g_new(struct symbols, 1);
  *symbols = (struct symbols){process, g_hash_table_new_full(NULL, NULL, NULL, close_file)};
  return symbols;
}

void symbols_close(struct symbols *symbols) {
  g_hash_table_unref(symbols->files);
  g_free(symbols);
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

char *symbols_demangle(const char *name) {
  char *readable = name && g_str_has_prefix(name, "_Z") ? demangle(name, NULL, NULL, NULL) : NULL;
  return readable ? readable : g_strdup(name);
}

void symbols_append_frames(struct symbols *symbols, GArray *frames, uint64_t address,
                           bool is_return_address) {
  // A return address may already belong to the next line or function.
  uint64_t instruction = address - is_return_address;
  const struct trace_module *module = symbols_find_module(symbols->process, instruction);
  const struct symbols_file *file = symbols_find_file(symbols, instruction);

  guint first = frames->len;
  if (file && file->debug_info)
    debug_info_resolve(file->debug_info, instruction - file->module->bias, frames);
  if (frames->len == first)
    g_array_set_size(frames, first + 1);
  struct symbols_frame *outermost = &g_array_index(frames, struct symbols_frame, frames->len - 1);
  if (!outermost->function && file)
    outermost->function =
        g_strdup(elf_file_symbol_at(file->elf, STT_FUNC, instruction - file->module->bias).name);

  for (guint i = first; i < frames->len; i++) {
    struct symbols_frame *frame = &g_array_index(frames, struct symbols_frame, i);
    g_autofree char *function = frame->function;
    frame->address = address;
    frame->module = module;
    frame->function = symbols_demangle(function);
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

// runtime/seal.sh gives the runtime's private functions this prefix. Its wrappers keep their names.
static bool is_inside_runtime(const struct symbols_frame *frame) {
  return frame->function && g_str_has_prefix(frame->function, "partrace_") && !frame->line;
}

GArray *symbols_resolve_backtrace(const struct trace_process *process) {
  GArray *frames = symbols_new_frames();
  struct symbols *symbols = symbols_open(process);
  for (guint i = 0; process->ending && i < process->ending->backtrace->len; i++)
    symbols_append_frames(symbols, frames, g_array_index(process->ending->backtrace, uint64_t, i), i > 0);
  for (guint i = frames->len; i-- > 1;)
    if (is_inside_runtime(&g_array_index(frames, struct symbols_frame, i)))
      g_array_remove_index(frames, i);
  symbols_close(symbols);
  return frames;
}

GHashTable *symbols_read_source_sums(const struct trace_process *process) {
  GHashTable *sums = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  struct symbols *symbols = symbols_open(process);
  for (guint i = 0; i < process->modules->len; i++) {
    const struct trace_module *module = &g_array_index(process->modules, struct trace_module, i);
    const struct symbols_file *file = module->instrumented ? symbols_find_file(symbols, module->start) : NULL;
    if (file && file->debug_info)
      debug_info_add_source_sums(file->debug_info, sums);
  }
  symbols_close(symbols);
  return sums;
}
