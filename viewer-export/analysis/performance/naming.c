#include "viewer-export/analysis/performance/naming.h"

#include "runtime/abi.h"
#include "viewer-export/analysis/performance/statement.h"
#include "viewer-export/trace/variables.h"

#include <inttypes.h>

struct lookup {
  const struct model *model;
  GHashTable *by_process; // of struct symbols
};

static bool look_up(struct lookup *lookup, uint32_t thread, uint64_t address, struct variable *variable) {
  const struct trace_process *process = lookup->model->threads[thread].recorded->process;
  struct symbols *symbols = g_hash_table_lookup(lookup->by_process, process);
  if (!symbols) {
    // Each holds its modules' debug information.
    enum { OPEN_PROCESSES = 8 };
    if (g_hash_table_size(lookup->by_process) == OPEN_PROCESSES)
      g_hash_table_remove_all(lookup->by_process);
    g_hash_table_insert(lookup->by_process, (void *)process, symbols = symbols_open(process));
  }
  return variables_find(symbols, address, variable);
}

static char *name_by_use(const struct lookup *lookup, uint64_t address, const struct trace_site *site) {
  g_autofree char *statement = statement_at(lookup->model->trace, site);
  return statement ? g_strdup_printf("0x%" PRIx64 " in `%s`", address, statement)
                   : g_strdup_printf("0x%" PRIx64, address);
}

static void name_lock(struct lookup *lookup, struct lock_entry *lock) {
  struct variable variable = {0};
  lock->name = look_up(lookup, lock->thread, lock->object, &variable)
                   ? g_strdup(variable.path)
                   : name_by_use(lookup, lock->object, lock->site);
  variable_clear(&variable);
}

static void clear_lock(void *entry) { g_free(((struct lock_entry *)entry)->name); }

static void clear_variable(void *data) {
  struct variable_entry *entry = data;
  g_free(entry->name);
  g_free(entry->definition);
}

static int compare_variables(const void *first, const void *second) {
  return tally_descending(((const struct variable_entry *)first)->transfers,
                          ((const struct variable_entry *)second)->transfers);
}

// The entries come by falling transfers, so the first of a group speaks for it.
static GArray *join_variables(struct lookup *lookup, const GArray *addresses) {
  GArray *joined = g_array_new(false, false, sizeof(struct variable_entry));
  g_array_set_clear_func(joined, clear_variable);
  struct tally groups = TALLY_OF(struct tally_key);
  for (guint i = 0; i < addresses->len; i++) {
    struct variable_entry entry = g_array_index(addresses, struct variable_entry, i);
    struct variable variable = {0};
    bool is_named = look_up(lookup, entry.thread, entry.address, &variable);
    uint64_t start = is_named ? variable.start : entry.address - entry.address % PARTRACE_LINE_SIZE;
    const void *key = tally_obtain(&groups, lookup->model->threads[entry.thread].rank, start);
    uint32_t group = tally_index(&groups, key);
    if (group == joined->len) {
      entry.name = is_named ? g_strdup(variable.path) : name_by_use(lookup, entry.address, entry.site);
      entry.definition =
          is_named && variable.file ? g_strdup_printf("%s:%u", variable.file, variable.line) : NULL;
      g_array_append_val(joined, entry);
    } else {
      struct variable_entry *first = &g_array_index(joined, struct variable_entry, group);
      first->transfers += entry.transfers;
      first->true_transfers += entry.true_transfers;
      first->false_transfers += entry.false_transfers;
      first->stall_time += entry.stall_time;
    }
    variable_clear(&variable);
  }
  tally_clear(&groups);
  g_array_sort(joined, compare_variables);
  return joined;
}

void naming_apply(struct performance *performance) {
  struct lookup lookup = {performance->model,
                          g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)symbols_close)};
  g_array_set_clear_func(performance->locks, clear_lock);
  for (guint i = 0; i < performance->locks->len; i++)
    name_lock(&lookup, &g_array_index(performance->locks, struct lock_entry, i));
  g_autoptr(GArray) addresses = performance->variables;
  performance->variables = join_variables(&lookup, addresses);
  g_hash_table_unref(lookup.by_process);
}
