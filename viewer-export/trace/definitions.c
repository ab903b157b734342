#include "viewer-export/trace/definitions.h"

enum { MAX_INLINING_DEPTH = 1024 };

struct pending_site {
  struct trace_site site;
  uint64_t inlined_at;
};

// Texts are stored once, so their addresses identify them.
static guint hash_site(const void *key) {
  const struct trace_site *site = key;
  guint hash = g_direct_hash(site->file) ^ g_direct_hash(site->function) ^ g_direct_hash(site->inlined_at);
  return (hash * 8191 + site->line) * 8191 + site->column;
}

static gboolean sites_are_equal(const void *left, const void *right) {
  const struct trace_site *a = left;
  const struct trace_site *b = right;
  return a->file == b->file && a->function == b->function && a->inlined_at == b->inlined_at &&
         a->line == b->line && a->column == b->column && a->kind == b->kind;
}

static struct trace_site *register_site(const struct trace *trace, const struct trace_site *site) {
  struct trace_site *copy = g_memdup2(site, sizeof *site);
  copy->id = trace->sites->len;
  g_ptr_array_add(trace->sites, copy);
  return copy;
}

void definitions_start(struct trace *trace) {
  trace->store->distinct_sites = g_hash_table_new(hash_site, sites_are_equal);
  trace->store->call_ids = g_hash_table_new(NULL, NULL);
  trace->sites = g_ptr_array_new_with_free_func(g_free);
  register_site(trace, &(struct trace_site){.file = "", .function = ""});
}

GHashTable *definitions_new_pending_sites(void) { return g_hash_table_new_full(NULL, NULL, NULL, g_free); }

void definitions_add_site(GHashTable *pending, const struct trace_event *event) {
  const struct event_site *recorded = &event->as.site;
  if (!recorded->site)
    return;
  struct pending_site site = {{.file = store_text(event->process->trace, recorded->file),
                               .function = store_text(event->process->trace, recorded->function),
                               .line = (uint32_t)recorded->line,
                               .column = (uint32_t)recorded->column,
                               .kind = (uint32_t)recorded->kind},
                              recorded->inlined_at};
  g_hash_table_insert(pending, store_key(recorded->site), g_memdup2(&site, sizeof site));
}

static const struct trace_site *distinct_site(const struct trace *trace, const struct trace_site *site) {
  struct trace_site *known = g_hash_table_lookup(trace->store->distinct_sites, site);
  if (!known) {
    known = register_site(trace, site);
    g_hash_table_add(trace->store->distinct_sites, known);
  }
  return known;
}

// Links the site's chain from the outermost call inwards. Returns false if it is too long, as a cycle is.
static bool link_site(const struct trace_process *process, GHashTable *pending, gpointer key) {
  gpointer chain[MAX_INLINING_DEPTH];
  size_t length = 0;
  for (const struct pending_site *link; (link = g_hash_table_lookup(pending, key));
       key = store_key(link->inlined_at)) {
    if (length == MAX_INLINING_DEPTH)
      return false;
    chain[length++] = key;
  }
  const struct trace_site *outer = NULL;
  while (length--) {
    struct pending_site *link = g_hash_table_lookup(pending, chain[length]);
    link->site.inlined_at = outer;
    outer = distinct_site(process->trace, &link->site);
    g_hash_table_insert(process->log->sites, chain[length], (gpointer)outer);
  }
  return true;
}

bool definitions_link_sites(const struct trace_process *process, GHashTable *pending, GError **error) {
  GHashTableIter iterator;
  g_hash_table_iter_init(&iterator, pending);
  for (gpointer key; g_hash_table_iter_next(&iterator, &key, NULL);)
    if (!link_site(process, pending, key)) {
      g_set_error(error, TRACE_ERROR, TRACE_ERROR_CORRUPT,
                  "%s is corrupt: site %zu is inlined more than %d calls deep", process->log->log_path,
                  GPOINTER_TO_SIZE(key), MAX_INLINING_DEPTH);
      return false;
    }
  return true;
}

const struct trace_site *trace_find_site(const struct trace_process *process, uint64_t site) {
  const struct trace_site *found = g_hash_table_lookup(process->log->sites, store_key(site));
  return found ? found : g_ptr_array_index(process->trace->sites, 0);
}

// `name` is a stored text.
static enum call_id identify_call(const struct trace *trace, const char *name) {
  void *known = NULL;
  if (g_hash_table_lookup_extended(trace->store->call_ids, name, NULL, &known))
    return GPOINTER_TO_UINT(known);
  enum call_id id = 0;
  while (id < CALL_COUNT && !g_str_equal(call_descriptions[id].name, name))
    id++;
  g_hash_table_insert(trace->store->call_ids, (gpointer)name, store_key(id));
  return id;
}

void definitions_add_call(const struct trace_event *event) {
  const struct event_describe_call *recorded = &event->as.describe_call;
  struct trace_call *call = g_new(struct trace_call, 1);
  *call = (struct trace_call){store_text(event->process->trace, recorded->name), CALL_COUNT, ROLE_other,
                              recorded->call};
  call->id = identify_call(event->process->trace, call->name);
  const char *role_name = store_text(event->process->trace, recorded->role);
  for (enum call_role role = 0; role < ROLE_COUNT; role++)
    if (g_str_equal(role_names[role], role_name))
      call->role = role;
  g_hash_table_insert(event->process->log->calls, store_key(recorded->call), call);
}

const struct trace_call *trace_find_call(const struct trace_process *process, uint64_t call) {
  static const struct trace_call unknown = {"unknown", CALL_COUNT, ROLE_other, UINT64_MAX};
  const struct trace_call *found = g_hash_table_lookup(process->log->calls, store_key(call));
  return found ? found : &unknown;
}
