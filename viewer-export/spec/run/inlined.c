// A function that was inlined is not timed, but the sites of its wrapped calls tell where it was called from.
// Each series of those becomes a row of `calls`. One ends at a call from elsewhere, or when its first recurs.
#include "viewer-export/spec/file/nodes.h"
#include "viewer-export/spec/function_names.h"
#include "viewer-export/spec/run/run.h"
#include "viewer-export/tables/cells.h"
#include "viewer-export/trace/place.h"

struct stay {
  const struct trace_site *frame; // in the function; it is inlined at the function's call
  struct model_state first;
  uint64_t end;
  bool is_unfinished;
};

struct inference {
  struct run *run;
  GHashTable *functions; // the names of the inlined ones that events ask for
  GPtrArray *stays;      // for each thread, a GArray of those that have not ended
  struct inserter inserter;
  GError **error;
};

static bool is_asked_for(const struct specification *specification, const char *function) {
  for (guint i = 0; i < specification->events->len; i++) {
    g_autoptr(GPtrArray) texts = spec_read_texts(specification_event(specification, i)->functions, "", NULL);
    for (guint k = 0; k < texts->len; k++)
      if (function_name_fits(((const struct spec_node *)texts->pdata[k])->text, function))
        return true;
  }
  return false;
}

static GHashTable *list_functions(const struct run *run) {
  g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
  GHashTable *functions = g_hash_table_new(g_str_hash, g_str_equal);
  for (guint i = 0; i < run->trace->sites->len; i++) {
    const struct trace_site *site = run->trace->sites->pdata[i];
    if (site->inlined_at && g_hash_table_add(seen, (char *)site->function) &&
        is_asked_for(run->specification, site->function))
      g_hash_table_add(functions, (char *)site->function);
  }
  return functions;
}

static void add_row(struct inference *inference, const struct stay *stay) {
  const struct model_state *first = &stay->first;
  const struct trace_site *site = place_of(stay->frame->inlined_at);
  inference->run->inlined = stay->frame->function;
  inserter_add(&inference->inserter,
               &(struct calls_row){
                   .event = cell_event(first->thread, first->event),
                   .rank = cell_integer(first->thread->rank),
                   .thread = cell_integer(first->thread->recorded->number),
                   .event_index = cell_count(first->event),
                   .name = cell_text(stay->frame->function),
                   .kind = cell_text("function"),
                   .start = cell_count(first->begin),
                   .end = cell_count(stay->end),
                   .duration = cell_count(stay->end - first->begin),
                   .caller = cell_text(stay->frame->inlined_at->function),
                   .site = cell_site(site),
                   .file = cell_text(site->file),
                   .line = cell_line(site),
                   .function = cell_text(site->function),
                   .unfinished = cell_integer(stay->is_unfinished),
                   .estimated = cell_integer(true),
               },
               inference->error);
}

static bool lies_in(const struct trace_site *site, const struct stay *stay) {
  while (site && site->inlined_at != stay->frame->inlined_at)
    site = site->inlined_at;
  return site;
}

// A deeper call may come from a timed function that the inlined one has called.
static bool ends(const struct model_state *call, const struct stay *stay) {
  return lies_in(call->site, stay) ? call->site == stay->first.site : call->depth <= stay->first.depth;
}

static struct stay *find_stay(GArray *stays, const struct trace_site *frame, const struct model_state *call) {
  for (guint i = 0; i < stays->len; i++)
    if (g_array_index(stays, struct stay, i).frame->inlined_at == frame->inlined_at)
      return &g_array_index(stays, struct stay, i);
  g_array_append_val(stays, ((struct stay){frame, .first = *call}));
  return &g_array_index(stays, struct stay, stays->len - 1);
}

static void take_state(void *context, const struct model_state *call) {
  struct inference *inference = context;
  if (call->kind != MODEL_CALL)
    return;
  GArray *stays = inference->stays->pdata[call->thread->index];
  for (guint i = stays->len; i-- > 0;)
    if (ends(call, &g_array_index(stays, struct stay, i))) {
      add_row(inference, &g_array_index(stays, struct stay, i));
      g_array_remove_index(stays, i);
    }
  for (const struct trace_site *frame = call->site; frame && frame->inlined_at; frame = frame->inlined_at)
    if (g_hash_table_contains(inference->functions, frame->function)) {
      struct stay *stay = find_stay(stays, frame, call);
      stay->end = call->end;
      stay->is_unfinished = call->is_unfinished;
    }
}

bool run_add_inlined(struct run *run, GError **error) {
  g_autoptr(GHashTable) functions = list_functions(run);
  if (!g_hash_table_size(functions))
    return true;
  g_autoptr(GPtrArray) stays = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
  while (stays->len < run->model->thread_count)
    g_ptr_array_add(stays, g_array_new(false, false, sizeof(struct stay)));
  struct inference inference = {run, functions, stays, .error = error};
  sqlite3 *database = tables_database(run->tables);
  sqlite3_exec(database, "BEGIN", NULL, NULL, NULL);
  inserter_open(&inference.inserter, database, TABLE_calls, error);
  GError *failure = NULL;
  model_read(run->model, &(struct model_sink){&inference, take_state, .takes_any_order = true}, &failure);
  for (guint i = 0; i < stays->len; i++)
    for (guint k = 0; k < ((GArray *)stays->pdata[i])->len; k++)
      add_row(&inference, &g_array_index((GArray *)stays->pdata[i], struct stay, k));
  inserter_close(&inference.inserter);
  if (failure) {
    g_clear_error(error);
    g_propagate_error(error, failure);
  }
  return !*error &&
         (sqlite3_exec(database, "COMMIT", NULL, NULL, NULL) == SQLITE_OK || cells_fail(database, error));
}
