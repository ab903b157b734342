// One sink that turns each item of the model into a row.
#include "viewer-export/tables/rows.h"

#include "viewer-export/analysis/performance/profile.h"
#include "viewer-export/tables/cells.h"

#define EVENT_CELLS(owner, index)                                                                            \
  .event = cell_event(owner, index), .rank = cell_integer((owner)->rank),                                    \
  .thread = cell_integer((owner)->recorded->number), .event_index = cell_count(index)
#define SITE_CELLS(place)                                                                                    \
  .site = cell_site(place_of(place)), .file = cell_text(place_of(place)->file),                              \
  .line = cell_line(place_of(place)), .function = cell_text(place_of(place)->function)
#define SPAN_CELLS(first, last)                                                                              \
  .start = cell_count(first), .end = cell_count(last), .duration = cell_count((last) - (first))

struct thread_rows {
  struct thread_profile profile;
  GHashTable *lock_waits; // by the event of a lock call whose hold has not ended; may be null
  GHashTable *wildcards;  // the rowids of receives with an open source or tag, by event; may be null
};

struct rows {
  const struct model *model;
  struct inserter inserters[TABLE_COUNT];
  struct thread_rows *threads;
  struct profile *profile;
  sqlite3 *database;
  sqlite3_stmt *resolution; // of a wildcard
  GError **error;
};

static bool wants(const struct rows *rows, enum table_id table) { return rows->inserters[table].statement; }

static void add(struct rows *rows, enum table_id table, const void *row) {
  inserter_add(&rows->inserters[table], row, rows->error);
}

static struct cell either(struct cell first, struct cell second) { return first.type ? first : second; }

static void remember(GHashTable **by_event, uint64_t event, uint64_t value) {
  if (!*by_event)
    *by_event = g_hash_table_new(NULL, NULL);
  g_hash_table_insert(*by_event, GSIZE_TO_POINTER(event), GSIZE_TO_POINTER(value));
}

// Also forgets it.
static bool recall(GHashTable *by_event, uint64_t event, uint64_t *value) {
  void *found = NULL;
  bool is_known = by_event && g_hash_table_steal_extended(by_event, GSIZE_TO_POINTER(event), NULL, &found);
  *value = GPOINTER_TO_SIZE(found);
  return is_known;
}

static void describe_call(struct calls_row *row, const struct model_call *call) {
  row->role = cell_text(role_names[call->function->role]);
  row->object = cell_address(call->object);
  row->communicator = cell_address(call->communicator);
  if (!row->unfinished.integer)
    row->result = cell_integer(call->result);
  if (call->posted.messages) {
    row->source = cell_integer(call->posted.peer);
    row->tag = cell_integer(call->posted.tag);
    row->posted_bytes = cell_count(call->posted.bytes);
    row->any_source = cell_integer(call->posted.peer == -1);
  }
  if (call->received.messages) {
    row->source = cell_integer(call->received.peer);
    row->tag = cell_integer(call->received.tag);
    row->received_bytes = cell_count(call->received.bytes);
  }
  if (call->sent.messages) {
    row->destination = cell_integer(call->sent.peer);
    row->tag = cell_integer(call->sent.tag);
    row->sent_bytes = cell_count(call->sent.bytes);
  }
  if (call->is_collective) {
    if (call->collective.root >= 0)
      row->root = cell_integer(call->collective.root);
    row->sent_bytes = cell_count(call->collective.sent_bytes);
    row->received_bytes = cell_count(call->collective.received_bytes);
  }
  row->peer = either(row->destination, row->source);
  row->bytes = either(row->sent_bytes, either(row->received_bytes, row->posted_bytes));
}

static void add_call(struct rows *rows, const struct model_state *state, struct cell self) {
  struct calls_row row = {
      EVENT_CELLS(state->thread, state->event),
      .name = cell_text(profile_name(state)),
      .kind = cell_text(profile_kind_name(state->kind)),
      SPAN_CELLS(state->begin, state->end),
      .self = self,
      .depth = cell_integer(state->depth - (state->parent != NULL)),
      SITE_CELLS(state->site),
      .unfinished = cell_integer(state->is_unfinished),
      .estimated = cell_integer(state->is_estimate),
  };
  if (state->parent && state->parent->kind != MODEL_LIFE) {
    row.caller = cell_text(profile_name(state->parent));
    row.caller_event = cell_event(state->thread, state->parent->event);
  }
  if (state->kind == MODEL_CALL)
    describe_call(&row, &state->call);
  else if (state->kind == MODEL_NAMED || state->kind == MODEL_ASIDE)
    row.category = cell_text(state->named.label->category);
  add(rows, TABLE_calls, &row);
  if (state->kind == MODEL_CALL && state->call.function->role == ROLE_mpi_immediate_receive &&
      (row.source.integer == -1 || row.tag.integer == -1))
    remember(&rows->threads[state->thread->index].wildcards, state->event,
             (uint64_t)sqlite3_last_insert_rowid(rows->database));
}

// A condition on a receive's source or tag should hold whether or not the program named them.
static void resolve_wildcard(struct rows *rows, const struct model_link *message) {
  uint64_t row = 0;
  if (!message->posted.thread || *rows->error ||
      !recall(rows->threads[message->posted.thread->index].wildcards, message->posted.event, &row))
    return;
  if (!rows->resolution)
    sqlite3_prepare_v2(rows->database, "UPDATE calls SET source = ?1, peer = ?1, tag = ?2 WHERE rowid = ?3",
                       -1, &rows->resolution, NULL);
  sqlite3_bind_int64(rows->resolution, 1, message->from.thread->rank);
  sqlite3_bind_int64(rows->resolution, 2, message->tag);
  sqlite3_bind_int64(rows->resolution, 3, (int64_t)row);
  if (sqlite3_step(rows->resolution) != SQLITE_DONE)
    cells_fail(rows->database, rows->error);
  sqlite3_reset(rows->resolution);
}

static void remember_lock_wait(struct thread_rows *thread, const struct model_state *state) {
  enum call_role role = state->call.function->role;
  if ((role == ROLE_lock || role == ROLE_read_lock || role == ROLE_write_lock) && !state->call.result)
    remember(&thread->lock_waits, state->event, state->end - state->begin);
}

static void add_hold(struct rows *rows, const struct thread_rows *thread, const struct model_state *state) {
  struct locks_row row = {
      EVENT_CELLS(state->thread, state->event),
      .object = cell_address(state->hold.object),
      .shared = cell_integer(state->hold.is_shared),
      SPAN_CELLS(state->begin, state->end),
      SITE_CELLS(state->site),
      .unfinished = cell_integer(state->is_unfinished),
  };
  uint64_t wait = 0;
  if (recall(thread->lock_waits, state->event, &wait))
    row.wait = cell_count(wait);
  add(rows, TABLE_locks, &row);
}

static void add_thread(struct rows *rows, struct thread_rows *thread, const struct model_state *life) {
  const struct trace_thread *recorded = life->thread->recorded;
  g_autofree char *name = model_thread_name(recorded);
  add(rows, TABLE_threads,
      &(struct threads_row){
          EVENT_CELLS(life->thread, 0),
          .name = cell_text(name),
          .host = cell_text(recorded->process->host),
          .pid = cell_count(recorded->process->pid),
          .tid = cell_count(recorded->tid),
          .creator = recorded->creator < 0 ? (struct cell){0} : cell_integer(recorded->creator),
          SPAN_CELLS(life->begin, life->end),
          .events = cell_count(recorded->event_count),
      });
  g_autoptr(GByteArray) packed = g_byte_array_new();
  thread_profile_pack(&thread->profile, packed);
  profile_add_thread(rows->profile, life->thread->index, packed->data);
}

static void add_transfer(struct rows *rows, const struct model_state *state) {
  add(rows, TABLE_transfers,
      &(struct transfers_row){
          EVENT_CELLS(state->thread, state->event),
          .address = cell_address(state->transfer.address),
          .is_write = cell_integer(state->transfer.is_write),
          .cache_lines = cell_count(state->transfer.lines),
          SPAN_CELLS(state->begin, state->end),
          SITE_CELLS(state->site),
      });
}

static bool is_in_calls(enum model_state_kind kind) {
  return kind == MODEL_FUNCTION || kind == MODEL_CALL || kind == MODEL_CONSTRUCT || kind == MODEL_NAMED ||
         kind == MODEL_ASIDE;
}

static void take_state(void *context, const struct model_state *state) {
  struct rows *rows = context;
  struct thread_rows *thread = &rows->threads[state->thread->index];
  struct cell self = {0};
  if (profile_takes(state))
    self = cell_count(
        thread_profile_add(&thread->profile, state, state->end - state->begin, &rows->model->filter));
  if (state->kind == MODEL_CALL && wants(rows, TABLE_locks))
    remember_lock_wait(thread, state);
  if (state->kind == MODEL_LIFE)
    add_thread(rows, thread, state);
  else if (state->kind == MODEL_HOLD && wants(rows, TABLE_locks))
    add_hold(rows, thread, state);
  else if (state->kind == MODEL_TRANSFER && wants(rows, TABLE_transfers))
    add_transfer(rows, state);
  else if (is_in_calls(state->kind) && !profile_is_recorders(state) && wants(rows, TABLE_calls))
    add_call(rows, state, self);
}

static struct messages_row describe_send(const struct model_link *link, uint32_t receiver) {
  const struct model_point *from = &link->from;
  return (struct messages_row){
      EVENT_CELLS(from->thread, from->event),
      .sender = cell_integer(from->thread->rank),
      .receiver = cell_integer(receiver),
      .tag = cell_integer(link->tag),
      .communicator = cell_address(link->object),
      .sent_bytes = cell_count(link->bytes),
      .send_time = cell_count(from->time),
      .send_call = cell_text(from->call ? from->call->name : NULL),
      SITE_CELLS(from->site),
  };
}

static void take_unreceived(void *context, const struct model_link *link, uint32_t receiver) {
  struct messages_row row = describe_send(link, receiver);
  add(context, TABLE_messages, &row);
}

static void add_message(struct rows *rows, const struct model_link *link) {
  const struct model_point *to = &link->to;
  struct messages_row row = describe_send(link, to->thread->rank);
  row.receiver_thread = cell_integer(to->thread->recorded->number);
  row.posted_bytes = cell_count(link->posted_bytes);
  row.post_time = cell_count(to->since);
  row.receive_time = cell_count(to->time);
  row.duration = cell_count(to->time - link->from.time);
  row.receive_event = cell_event(to->thread, to->event);
  row.receive_call = cell_text(to->call ? to->call->name : NULL);
  row.receive_site = cell_site(place_of(to->site));
  row.receive_file = cell_text(place_of(to->site)->file);
  row.receive_line = cell_line(place_of(to->site));
  if (link->posted.thread) {
    row.post_site = cell_site(place_of(link->posted.site));
    row.post_event = cell_event(link->posted.thread, link->posted.event);
  }
  add(rows, TABLE_messages, &row);
}

static void take_link(void *context, const struct model_link *link) {
  static const char *const kinds[] = {[MODEL_HAND_OVER] = "hand-over",
                                      [MODEL_CREATION] = "creation",
                                      [MODEL_JOIN] = "join",
                                      [MODEL_FORK] = "fork",
                                      [MODEL_TASK_START] = "task"};
  if (link->kind == MODEL_MESSAGE) {
    if (wants(context, TABLE_messages))
      add_message(context, link);
    resolve_wildcard(context, link);
    return;
  }
  add(context, TABLE_links,
      &(struct links_row){
          EVENT_CELLS(link->from.thread, link->from.event),
          .kind = cell_text(link->label ? link->label->name : kinds[link->kind]),
          .object = cell_address(link->object),
          SPAN_CELLS(link->from.time, link->to.time),
          SITE_CELLS(link->from.site),
          .to_event = cell_event(link->to.thread, link->to.event),
          .to_rank = cell_integer(link->to.thread->rank),
          .to_thread = cell_integer(link->to.thread->recorded->number),
          .to_site = cell_site(place_of(link->to.site)),
      });
}

static void take_instant(void *context, const struct model_instant *instant) {
  static const char *const kinds[] = {
      [MODEL_POLLS] = "polls", [MODEL_SIGNAL] = "signal", [MODEL_MARK] = "mark"};
  static const char *const names[] = {[MODEL_POLLS] = "failed polls", [MODEL_SIGNAL] = "signal"};
  bool is_mark = instant->kind == MODEL_MARK;
  add(context, TABLE_marks,
      &(struct marks_row){
          EVENT_CELLS(instant->thread, instant->event),
          .name = cell_text(is_mark ? instant->label->name : names[instant->kind]),
          .kind = cell_text(kinds[instant->kind]),
          .time = cell_count(instant->time),
          .value = is_mark && !instant->has_value ? (struct cell){0} : cell_integer((int64_t)instant->value),
          .text = cell_text(instant->text),
          SITE_CELLS(instant->site),
          .category = cell_text(is_mark ? instant->label->category : NULL),
      });
}

static void take_counter(void *context, const struct model_counter *counter) {
  add(context, TABLE_counters,
      &(struct counters_row){
          .rank = cell_integer(counter->process->rank),
          .thread = counter->thread ? cell_integer(counter->thread->recorded->number) : (struct cell){0},
          .name = cell_text(counter->name),
          .time = cell_count(counter->time),
          .value = cell_real(counter->value),
          .unit = cell_text(counter->label ? counter->label->unit : NULL),
      });
}

static void take_communicator(void *context, const struct model_communicator *communicator) {
  for (size_t i = 0; i < communicator->size; i++)
    add(context, TABLE_communicators,
        &(struct communicators_row){cell_address(communicator->id), cell_count(communicator->size),
                                    cell_count(i), cell_integer(communicator->members[i])});
}

static void add_functions(struct rows *rows) {
  g_autoptr(GArray) entries = profile_list_flat(rows->profile);
  for (guint i = 0; i < entries->len; i++) {
    const struct profile_entry *entry = &g_array_index(entries, struct profile_entry, i);
    if (is_in_calls(entry->kind))
      add(rows, TABLE_functions,
          &(struct functions_row){
              .name = cell_text(entry->name),
              .kind = cell_text(profile_kind_name(entry->kind)),
              .source = cell_site(entry->site),
              .file = cell_text(entry->site->file),
              .line = cell_line(entry->site),
              .count = cell_count(entry->count),
              .total = cell_count(entry->total),
              .self = cell_count(entry->self),
              .minimum = cell_count(entry->minimum),
              .maximum = cell_count(entry->maximum),
              .threads = cell_count(entry->threads),
              .estimated = cell_integer(entry->is_estimate),
          });
  }
}

bool rows_fill(sqlite3 *database, unsigned wanted, struct model *model, GError **error) {
  struct rows rows = {model, .threads = g_new0(struct thread_rows, model->thread_count + 1),
                      .profile = profile_new(model->trace), .database = database, .error = error};
  for (enum table_id table = 0; table < TABLE_COUNT; table++)
    if (wanted & 1U << table)
      inserter_open(&rows.inserters[table], database, table, error);
  struct model_sink sink = {&rows,
                            .state = take_state,
                            .link = take_link,
                            .instant = take_instant,
                            .counter = take_counter,
                            .communicator = take_communicator,
                            .unreceived = take_unreceived,
                            .takes_internal_calls = true};
  if (!*error && model_read(model, &sink, error))
    add_functions(&rows);

  for (size_t i = 0; i < model->thread_count; i++) {
    thread_profile_clear(&rows.threads[i].profile);
    g_clear_pointer(&rows.threads[i].lock_waits, g_hash_table_unref);
    g_clear_pointer(&rows.threads[i].wildcards, g_hash_table_unref);
  }
  for (enum table_id table = 0; table < TABLE_COUNT; table++)
    inserter_close(&rows.inserters[table]);
  sqlite3_finalize(rows.resolution);
  profile_free(rows.profile);
  g_free(rows.threads);
  return !*error;
}
