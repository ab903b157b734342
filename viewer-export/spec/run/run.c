#include "viewer-export/spec/run/run.h"

#include "viewer-export/trace/place.h"

static guint hash_site(const void *data) {
  const struct trace_site *site = data;
  return g_str_hash(site->file) + site->line;
}

static gboolean share_line(const void *first, const void *second) {
  const struct trace_site *a = first;
  const struct trace_site *b = second;
  return a->line == b->line && g_str_equal(a->file, b->file);
}

// A row has only a file and a line, so of several sites on a line it tells neither the column nor the caller.
static void add_site(GHashTable *sites, struct trace_site site) {
  const struct trace_site *other = g_hash_table_lookup(sites, &site);
  if (other && other->column != site.column)
    site.column = 0;
  if (other && other->inlined_at != site.inlined_at)
    site.inlined_at = NULL;
  g_hash_table_add(sites, g_memdup2(&site, sizeof site));
}

struct run *run_open_bare(const struct specification *specification, const struct trace *trace,
                          GError **error) {
  struct run *run = g_new(struct run, 1);
  *run = (struct run){specification,
                      trace,
                      model_open(trace, &(struct model_filter){.to = UINT64_MAX}),
                      .occurrences = g_array_new(false, false, sizeof(struct occurrence)),
                      .population = g_array_new(false, false, sizeof(struct member)),
                      .sites = g_hash_table_new_full(hash_site, share_line, g_free, NULL),
                      .texts = g_string_chunk_new(256)};
  for (guint id = trace->sites->len; id-- > 0;)
    add_site(run->sites, *place_of_id(trace, id));
  run->tables = tables_open(run->model, error);
  if (run->tables)
    conditions_prepare(run->tables);
  else
    g_clear_pointer(&run, run_close);
  return run;
}

void run_close(struct run *run) {
  g_clear_pointer(&run->topology, topology_free);
  g_clear_pointer(&run->mpi, mpi_topology_free);
  g_clear_pointer(&run->tables, tables_close);
  model_close(run->model);
  g_array_unref(run->occurrences);
  g_array_unref(run->population);
  g_hash_table_unref(run->sites);
  g_string_chunk_free(run->texts);
  g_free(run->counts);
  g_free(run);
}

bool run_query(const struct run *run, const char *query, const struct spec_node *author, row_taker *take,
               void *context, GError **error) {
  return condition_query(run->tables, run->trace, query, author, take, context, error);
}

// A thread counts if it sends or receives; if none is declared to, if it has any named event.
static void list_threads(struct run *run) {
  enum { HAS_NOTHING, HAS_EVENTS, HAS_MESSAGES };
  g_autofree guint8 *levels = g_new0(guint8, run->model->thread_count + 1);
  guint8 highest = HAS_NOTHING;
  for (guint i = 0; i < run->occurrences->len; i++) {
    const struct occurrence *occurrence = run_occurrence(run, i);
    guint8 level =
        specification_event(run->specification, occurrence->event)->is_declared ? HAS_MESSAGES : HAS_EVENTS;
    levels[occurrence->thread->index] = MAX(levels[occurrence->thread->index], level);
    highest = MAX(highest, level);
  }
  for (size_t i = 0; i < run->model->thread_count; i++) {
    const struct trace_thread *thread = run->model->threads[i].recorded;
    struct member member = {thread->process->rank, thread->number, thread->name, levels[i] == highest,
                            thread->number};
    g_array_append_val(run->population, member);
  }
}

static void list_population(struct run *run) {
  if (run->is_over_threads)
    list_threads(run);
  for (uint32_t rank = 0; !run->is_over_threads && rank < run->trace->rank_count; rank++)
    g_array_append_val(run->population, ((struct member){rank, -1, "", true, rank}));
}

// One reading of the trace fills all the tables that a query mentions.
static bool fill_tables(const struct run *run, GError **error) {
  g_autoptr(GString) query = g_string_new("SELECT 1 WHERE 0 -- calls messages");
  for (guint i = 0; i < run->specification->events->len; i++)
    for (enum table_id table = 0; table < TABLE_COUNT; table++)
      if (specification_event(run->specification, i)->tests[table])
        g_string_append_printf(query, " %s", table_descriptions[table].name);
  return !run->specification->events->len || run_query(run, query->str, NULL, NULL, NULL, error);
}

static bool collect_all(struct run *run, GError **error) {
  const struct specification *specification = run->specification;
  run->counts = g_new0(uint64_t, specification->events->len + 1);
  for (guint i = 0; i < specification->events->len; i++) {
    guint earlier_count = run->occurrences->len;
    if (!run_collect(run, specification_event(specification, i), i, run->occurrences, error))
      return false;
    run->counts[i] = run->occurrences->len - earlier_count;
  }
  occurrences_sort(run->occurrences);
  return !run->occurrences->len || (run_find_peers(run, error) && run_pair_declared(run, error));
}

struct run *run_open(const struct specification *specification, const struct trace *trace, GError **error) {
  struct run *run = run_open_bare(specification, trace, error);
  if (!run)
    return NULL;
  enum shape_over over = specification->shape.over;
  run->is_over_threads = over == SHAPE_OVER_THREADS || (over == SHAPE_OVER_EITHER && trace->rank_count == 1 &&
                                                        run->model->thread_count > 1);
  run->mpi = mpi_topology_read(trace, error);
  if (!*error && fill_tables(run, error) && run_add_inlined(run, error) && collect_all(run, error)) {
    list_population(run);
    run->topology = topology_new(&specification->shape, run->population, run->mpi, error);
  }
  if (!run->topology)
    g_clear_pointer(&run, run_close);
  return run;
}

const struct model_thread *run_read_thread(const struct run *run, sqlite3_stmt *row, int column) {
  return model_find_thread(run->model, (uint32_t)row_integer_or(row, column, -1),
                           (uint64_t)row_integer_or(row, column + 1, 0));
}

const struct trace_site *run_read_site(const struct run *run, sqlite3_stmt *row, int column) {
  struct trace_site wanted = {row_text(row, column), .line = (uint32_t)row_integer_or(row, column + 1, 0)};
  const struct trace_site *site = g_hash_table_lookup(run->sites, &wanted);
  return site ? site : run->trace->sites->pdata[0];
}

int run_position(const struct run *run, struct party party) {
  if (party.rank < 0)
    return party.rank;
  if (run->is_over_threads && party.thread < 0)
    return PARTY_UNKNOWN;
  int position = topology_find(run->topology, (uint32_t)party.rank, party.thread);
  return position < 0 ? PARTY_OUTSIDER : position;
}

char *run_name(const struct run *run, struct party party) {
  return member_name((uint32_t)party.rank, run->is_over_threads ? party.thread : -1,
                     run->trace->rank_count > 1);
}

bool run_is_whole(const struct trace_process *process) {
  return (process->completeness == TRACE_CLOSED || process->completeness == TRACE_KILLED) &&
         !process->has_gap;
}

const char *run_find_untimed(const struct run *run, const GArray *occurrences, const bool *watches) {
  g_autoptr(GHashTable) untimed = g_hash_table_new(hash_site, share_line);
  for (guint i = 0; i < run->trace->processes->len; i++) {
    const GArray *list = ((const struct trace_process *)run->trace->processes->pdata[i])->untimed;
    for (guint k = 0; k < list->len; k++)
      g_hash_table_add(untimed, (gpointer)g_array_index(list, struct trace_untimed, k).function);
  }
  for (guint i = 0; g_hash_table_size(untimed) && i < occurrences->len; i++) {
    const struct occurrence *occurrence = &g_array_index(occurrences, struct occurrence, i);
    const struct trace_site *function = occurrence->is_function && (!watches || watches[occurrence->event])
                                            ? g_hash_table_lookup(untimed, occurrence->site)
                                            : NULL;
    if (function)
      return function->function;
  }
  return NULL;
}
