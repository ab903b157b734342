#include "viewer-export/analysis/objects.h"

#include "runtime/os/system.h"
#include "viewer-export/trace/variables.h"

#include <inttypes.h>

// The kernel maps everything else below that stack.
static bool is_on_main_stack(const struct trace_process *process, uint64_t address) {
  for (guint i = 0; i < process->modules->len; i++) {
    const struct trace_module *module = &g_array_index(process->modules, struct trace_module, i);
    if (*module->path == '/' && address < module->end)
      return false;
  }
  return address >= OS_RUNTIME_BASE;
}

bool objects_is_private(const struct trace_process *process, uint64_t address) {
  return (address >= OS_HEAP_BASE && address < OS_HEAP_END) ||
         (address >= OS_STACKS_BASE && address < OS_RUNTIME_BASE) || symbols_find_module(process, address) ||
         is_on_main_stack(process, address);
}

struct object_names {
  GHashTable *known;
  // Symbols hold their modules' debug information, so only the last process's stay open.
  const struct trace_process *process;
  struct symbols *symbols;
};

struct object_names *objects_new_names(void) {
  struct object_names names = {.known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
  return g_memdup2(&names, sizeof names);
}

void objects_free_names(struct object_names *names) {
  g_hash_table_unref(names->known);
  g_clear_pointer(&names->symbols, symbols_close);
  g_free(names);
}

static char *look_up(struct object_names *names, const struct trace_process *process, uint64_t address) {
  if (names->process != process) {
    g_clear_pointer(&names->symbols, symbols_close);
    names->process = process;
    names->symbols = symbols_open(process);
  }
  struct variable variable;
  char *name = variables_find(names->symbols, address, &variable) ? g_strdup(variable.path)
                                                                  : g_strdup_printf("0x%" PRIx64, address);
  variable_clear(&variable);
  return name;
}

// Ranks that have loaded the same file at the same address share one reading of its debug information.
const char *objects_name(struct object_names *names, const struct trace_process *process, uint64_t address) {
  const struct trace_module *module = symbols_find_module(process, address);
  g_autofree char *key = module ? g_strdup_printf("%" PRIx64 " %" PRIx64 " %s %s", address, module->bias,
                                                  module->build_id, module->path)
                                : g_strdup_printf("%" PRIx64, address);
  char *name = g_hash_table_lookup(names->known, key);
  if (!name)
    g_hash_table_insert(names->known, g_steal_pointer(&key), name = look_up(names, process, address));
  return name;
}
