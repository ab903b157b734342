#include "viewer-export/checks/history.h"

#include "viewer-export/checks/signatures.h"

enum { BLOCK_SIZE = 1 << 20 };

static void free_scope(void *untyped) {
  struct scope *scope = untyped;
  g_array_unref(scope->members);
  g_hash_table_unref(scope->places);
  g_ptr_array_unref(scope->meetings);
}

static void free_window_call(void *untyped) {
  struct window_call *call = untyped;
  if (call->peers)
    g_array_unref(call->peers);
}

static void clear_open_call(void *call) { g_ptr_array_unref(((struct open_mpi_call *)call)->awaited); }

struct history *history_new(const struct trace *trace, struct findings *findings) {
  struct history history = {trace,
                            findings,
                            g_new0(struct rank_history, trace->rank_count),
                            g_hash_table_new_full(NULL, NULL, NULL, free_scope),
                            signatures_new(),
                            .texts = g_string_chunk_new(BLOCK_SIZE / 256),
                            .blocks = g_ptr_array_new_with_free_func(g_free)};
  for (uint32_t i = 0; i < trace->rank_count; i++) {
    history.ranks[i] =
        (struct rank_history){trace_find_process(trace, i), g_ptr_array_new(), g_ptr_array_new(),
                              g_ptr_array_new_with_free_func(free_window_call),
                              .open_calls = g_array_new(false, false, sizeof(struct open_mpi_call))};
    g_array_set_clear_func(history.ranks[i].open_calls, clear_open_call);
  }
  return g_memdup2(&history, sizeof history);
}

void history_free(struct history *history) {
  for (uint32_t i = 0; i < history->trace->rank_count; i++) {
    g_ptr_array_unref(history->ranks[i].steps);
    g_ptr_array_unref(history->ranks[i].transfers);
    g_ptr_array_unref(history->ranks[i].window_calls);
    g_array_unref(history->ranks[i].open_calls);
  }
  g_free(history->ranks);
  g_hash_table_unref(history->scopes);
  signatures_free(history->signatures);
  g_string_chunk_free(history->texts);
  g_ptr_array_unref(history->blocks);
  g_free(history);
}

// Blocks are used from their end.
void *history_allocate(struct history *history, size_t size) {
  size = (size + sizeof(void *)) / sizeof(void *) * sizeof(void *);
  if (size > history->block_left) {
    history->block_left = MAX(size, BLOCK_SIZE);
    g_ptr_array_add(history->blocks, g_malloc0(history->block_left));
  }
  history->block_left -= size;
  return (char *)history->blocks->pdata[history->blocks->len - 1] + history->block_left;
}

struct scope *history_find_scope(const struct history *history, uint64_t id) {
  return g_hash_table_lookup(history->scopes, GSIZE_TO_POINTER(id));
}

struct scope *history_add_scope(struct history *history, uint64_t id, const struct mpi_call *creation) {
  struct scope *scope = history_allocate(history, sizeof *scope);
  *scope = (struct scope){id, g_array_new(false, false, sizeof(uint32_t)), g_hash_table_new(NULL, NULL),
                          .meetings = g_ptr_array_new(), .creation = creation};
  g_hash_table_insert(history->scopes, GSIZE_TO_POINTER(id), scope);
  return scope;
}

void history_add_member(struct scope *scope, uint32_t rank) {
  g_array_append_val(scope->members, rank);
  g_hash_table_insert(scope->places, GUINT_TO_POINTER(rank), GUINT_TO_POINTER(scope->members->len));
}

int history_place_in(const struct scope *scope, int64_t rank) {
  return rank < 0 ? -1 : GPOINTER_TO_INT(g_hash_table_lookup(scope->places, GSIZE_TO_POINTER(rank))) - 1;
}

bool history_are_peers(const struct scope *scope, guint first, guint second) {
  return !scope->second_group || (first < scope->second_group) != (second < scope->second_group);
}

static int compare_scopes(const void *left, const void *right) {
  uint64_t first = ((const struct scope *)left)->id;
  uint64_t second = ((const struct scope *)right)->id;
  return (first > second) - (first < second);
}

GList *history_list_scopes(const struct history *history) {
  return g_list_sort(g_hash_table_get_values(history->scopes), compare_scopes);
}

struct rank_history *history_rank(const struct history *history, int64_t rank) {
  return rank >= 0 && rank < history->trace->rank_count && history->ranks[rank].process
             ? &history->ranks[rank]
             : NULL;
}

bool history_is_gone(const struct rank_history *rank) {
  const struct trace_ending *ending = rank ? rank->process->ending : NULL;
  return rank && (rank->finish || (rank->start && ending && ending->how == ENDING_EXIT && !ending->status));
}

char *history_name_scope(const struct history *history, uint64_t id) {
  const struct scope *scope = history_find_scope(history, id);
  const struct mpi_call *creation = scope ? scope->creation : NULL;
  if (id == HISTORY_WORLD)
    return g_strdup("MPI_COMM_WORLD");
  if (creation && (call_id(creation) == CALL_MPI_Init || call_id(creation) == CALL_MPI_Init_thread))
    return g_strdup("MPI_COMM_SELF");
  const char *noun = scope && scope->parts ? "window" : "communicator";
  if (!creation || !creation->place.site->id)
    return g_strdup_printf("another %s", noun);
  g_autofree char *file = g_path_get_basename(creation->place.site->file);
  return g_strdup_printf("the %s of %s:%u", noun, file, creation->place.site->line);
}

char *history_describe(const struct history *history, const struct request *transfer) {
  GString *text = g_string_new(transfer->kind == REQUEST_SEND ? "to " : "from ");
  if (transfer->peer == HISTORY_ANY)
    g_string_append(text, "any rank");
  else
    g_string_append_printf(text, "rank %d", transfer->peer);
  if (transfer->tag == HISTORY_ANY)
    g_string_append(text, " with any tag");
  else if (!transfer->is_signal)
    g_string_append_printf(text, " with tag %d", transfer->tag);
  g_autofree char *scope = history_name_scope(history, transfer->scope);
  g_string_append_printf(text, " on %s", scope);
  return g_string_free(text, false);
}
