// The records of a Paraver trace. They are sorted on the side, and the header is written once all are known.
#include "viewer-export/export/export.h"
#include "viewer-export/export/paraver_labels.h"
#include "viewer-export/export/paraver_layout.h"
#include "viewer-export/export/sorter.h"

#define SUFFIX ".prv"

enum record_kind { RECORD_COMMUNICATOR, RECORD_STATE, RECORD_EVENT, RECORD_MESSAGE, RECORD_KINDS };
enum { MAX_THREADS = 65535 };

struct paraver {
  const struct model *model;
  struct sorter *sorter;
  struct paraver_labels *labels;
  GHashTable *communicators; // numbers by id
  uint64_t *painted;         // by thread index: where its state records have got to
  uint64_t end;
};

// A record that is being written.
struct line {
  struct paraver *paraver;
  uint64_t key;
  char *cursor;
};

static void put(struct line *line, uint64_t number) {
  *line->cursor = ':';
  line->cursor = digits_signed(line->cursor + 1, (int64_t)number);
}

static void put_pair(struct line *line, uint32_t type, uint64_t value) {
  put(line, type);
  put(line, value);
}

static void put_time(struct line *line, uint64_t time) {
  line->paraver->end = MAX(line->paraver->end, time);
  put(line, time);
}

// The CPU is unknown, and there is one application.
static void put_thread(struct line *line, const struct model_thread *thread) {
  line->cursor = mempcpy(line->cursor, ":0:1", 4);
  put(line, thread->rank + 1);
  put(line, thread->position + 1);
}

static void put_site(struct line *line, enum extrae_type function_type, enum extrae_type line_type,
                     const struct trace_site *site) {
  struct paraver_site values = paraver_labels_site(line->paraver->labels, site);
  put_pair(line, function_type, values.function);
  put_pair(line, line_type, values.line);
}

static void put_caller(struct line *line, const struct trace_site *site) {
  put_site(line, TYPE_caller, TYPE_caller_line, site);
}

static struct line begin_line(struct paraver *paraver, enum record_kind kind,
                              const struct model_thread *thread, uint64_t time) {
  struct line line = {paraver, time * RECORD_KINDS + kind, sorter_reserve(paraver->sorter)};
  *line.cursor++ = (char)('0' + kind);
  put_thread(&line, thread);
  put_time(&line, time);
  return line;
}

static void end_line(struct line *line) {
  *line->cursor++ = '\n';
  sorter_add(line->paraver->sorter, line->key, line->cursor);
}

static void paint_until(struct paraver *paraver, const struct model_thread *thread, enum extrae_state colour,
                        uint64_t time) {
  uint64_t *painted = &paraver->painted[thread->index];
  if (time <= *painted)
    return;
  struct line line = begin_line(paraver, RECORD_STATE, thread, *painted);
  put_time(&line, time);
  put(&line, colour);
  end_line(&line);
  *painted = time;
}

// Functions, and calls that count as running, show the state around them.
static bool find_colour(struct paraver *paraver, const struct model_state *state, enum extrae_state *colour) {
  *colour = state->kind == MODEL_TRANSFER ? STATE_overhead : STATE_running;
  if (state->kind == MODEL_CALL)
    *colour = paraver_labels_call(paraver->labels, state->call.function)->state;
  return state->kind == MODEL_LIFE || *colour != STATE_running;
}

// Paraver's states do not nest, so what surrounds a state is written up to its begin first.
static void paint(struct paraver *paraver, const struct model_state *state, uint64_t until) {
  enum extrae_state colour;
  while (!find_colour(paraver, state, &colour))
    state = state->surrounding;
  if (state->begin > paraver->painted[state->thread->index]) {
    if (state->surrounding)
      paint(paraver, state->surrounding, state->begin);
    else
      paint_until(paraver, state->thread, STATE_not_created, state->begin);
  }
  paint_until(paraver, state->thread, colour, until);
}

static bool is_thread_function(const struct model_state *state) {
  return state->depth == 1 && state->thread->recorded->creator >= 0;
}

static uint32_t find_communicator(const struct paraver *paraver, uint64_t id) {
  return GPOINTER_TO_UINT(g_hash_table_lookup(paraver->communicators, GSIZE_TO_POINTER(id)));
}

static void put_call(struct line *line, const struct model_state *state) {
  const struct model_call *call = &state->call;
  if (call->object)
    put_pair(line, TYPE_object, call->object);
  if (!call->is_collective)
    return;
  put_pair(line, TYPE_collective_sent, call->collective.sent_bytes);
  put_pair(line, TYPE_collective_received, call->collective.received_bytes);
  if (call->collective.root == state->thread->rank)
    put_pair(line, TYPE_collective_root, 1);
  put_pair(line, TYPE_collective_communicator,
           find_communicator(line->paraver, call->collective.communicator));
}

static void put_transfer(struct line *line, const struct model_transfer *transfer) {
  enum { MAX_SOURCES = 12 }; // keeps the line within SORTER_MAX_RECORD
  put_pair(line, transfer->is_write ? TYPE_store_address : TYPE_load_address, transfer->address);
  for (size_t i = 0; i < MIN(transfer->source_count, MAX_SOURCES); i++)
    put_pair(line, TYPE_transfer_source, (uint64_t)transfer->sources[i] + 1);
}

static void put_construct(struct line *line, const struct model_state *state, uint32_t *types) {
  static const uint32_t worksharing[] = {
      [MODEL_LOOP] = OMP_LOOP, [MODEL_SECTIONS] = OMP_SECTIONS, [MODEL_SINGLE] = OMP_SINGLE};
  const struct model_construct *construct = &state->construct;
  if (construct->kind == MODEL_REGION) {
    put_pair(line, types[0] = TYPE_omp_parallel, OMP_REGION);
    put_site(line, types[1] = TYPE_omp_function, types[2] = TYPE_omp_function_line, state->site);
  } else if (construct->kind == MODEL_TASK) {
    put_pair(line, TYPE_omp_task_number, construct->number);
    put_site(line, types[0] = TYPE_omp_task, types[1] = TYPE_omp_task_line, state->site);
  } else {
    bool is_masked = construct->kind == MODEL_MASKED;
    put_pair(line, types[0] = is_masked ? TYPE_omp_masked : TYPE_omp_worksharing,
             is_masked ? OMP_BEGIN : worksharing[construct->kind]);
    put_caller(line, state->site);
  }
}

// Returns the value with which the call's own type ends.
static uint32_t put_openmp_call(struct line *line, const struct model_state *state, uint32_t *types) {
  const struct model_call *call = &state->call;
  if (call->function->role == ROLE_omp_task_create) {
    put_pair(line, TYPE_omp_task_number, call->argument);
    put_site(line, types[1] = TYPE_omp_new_task, types[2] = TYPE_omp_new_task_line, state->site);
  }
  if (types[0] == TYPE_omp_named_lock)
    put_pair(line, TYPE_omp_lock_address, call->object);
  bool is_lock = types[0] == TYPE_omp_named_lock || types[0] == TYPE_omp_unnamed_lock;
  return is_lock && call->function->role == ROLE_lock && !call->result && !state->is_unfinished
             ? OMP_LOCK_HELD
             : 0;
}

// A state is an event at its begin, and one that sets the same types to 0 at its end.
static void write_events(struct paraver *paraver, const struct model_state *state) {
  uint32_t types[4] = {0};
  uint32_t first_end_value = 0;
  struct line line = begin_line(paraver, RECORD_EVENT, state->thread, state->begin);
  switch (state->kind) {
  case MODEL_LIFE:
    put_pair(&line, types[0] = TYPE_application, 1);
    break;
  case MODEL_FUNCTION:
    put_site(&line, types[0] = TYPE_function, types[1] = TYPE_function_line, state->site);
    if (is_thread_function(state))
      put_site(&line, types[2] = TYPE_thread_function, types[3] = TYPE_thread_function_line, state->site);
    break;
  case MODEL_CALL: {
    const struct extrae_call *call = paraver_labels_call(paraver->labels, state->call.function);
    put_pair(&line, types[0] = call->type, call->value);
    put_call(&line, state);
    first_end_value = put_openmp_call(&line, state, types);
    put_caller(&line, state->site);
    break;
  }
  case MODEL_TRANSFER:
    put_pair(&line, types[0] = TYPE_transfer, MAX(state->transfer.lines, 1));
    put_transfer(&line, &state->transfer);
    put_caller(&line, state->site);
    break;
  case MODEL_CONSTRUCT:
    put_construct(&line, state, types);
    break;
  case MODEL_HOLD:
    put_pair(&line, types[0] = paraver_labels_hold(paraver->labels, state->hold.slot), state->hold.object);
    put_pair(&line, types[1] = types[0] + 1, paraver_labels_site(paraver->labels, state->site).line);
    break;
  }
  end_line(&line);

  line = begin_line(paraver, RECORD_EVENT, state->thread, state->end);
  for (size_t i = 0; i < G_N_ELEMENTS(types) && types[i]; i++)
    put_pair(&line, types[i], i ? 0 : first_end_value);
  if (state->is_unfinished)
    put_pair(&line, TYPE_unfinished, 1);
  end_line(&line);
}

static void write_state(void *context, const struct model_state *state) {
  enum extrae_state colour;
  if (find_colour(context, state, &colour))
    paint(context, state, state->end);
  write_events(context, state);
}

static void write_link(void *context, const struct model_link *link) {
  static const int64_t tags[] = {[MODEL_HAND_OVER] = TAG_HAND_OVER,
                                 [MODEL_CREATION] = TAG_CREATION,
                                 [MODEL_JOIN] = TAG_JOIN,
                                 [MODEL_FORK] = TAG_FORK,
                                 [MODEL_TASK_START] = TAG_TASK};
  struct line line = begin_line(context, RECORD_MESSAGE, link->from.thread, link->from.since);
  put_time(&line, link->from.time);
  put_thread(&line, link->to.thread);
  put_time(&line, link->to.since);
  put_time(&line, link->to.time);
  put(&line, link->bytes);
  put(&line, (uint64_t)(link->kind == MODEL_MESSAGE ? link->tag : tags[link->kind]));
  end_line(&line);
}

static enum extrae_type find_instant_type(const struct model_instant *instant) {
  if (instant->kind == MODEL_SIGNAL)
    return TYPE_signal;
  enum call_role role = instant->call ? instant->call->role : ROLE_other;
  if (role == ROLE_mpi_probe)
    return TYPE_failed_probes;
  return role == ROLE_mpi_wait ? TYPE_failed_tests : TYPE_failed_polls;
}

static void write_instant(void *context, const struct model_instant *instant) {
  struct line line = begin_line(context, RECORD_EVENT, instant->thread, instant->time);
  put_pair(&line, find_instant_type(instant), instant->value);
  put_caller(&line, instant->site);
  end_line(&line);
}

// What concerns a process goes to its first thread.
static struct line begin_process_event(struct paraver *paraver, const struct trace_process *process,
                                       uint64_t time) {
  return begin_line(paraver, RECORD_EVENT, &(struct model_thread){.rank = process->rank}, time);
}

// The place is part of the label: a caller event here would be taken for that of the first thread's call.
static void write_notice(void *context, const struct model_notice *notice) {
  struct paraver *paraver = context;
  const struct trace_site *site = notice->site;
  g_autofree char *label = site->id ? g_strdup_printf("%s: %u (%s)", notice->text, site->line, site->file)
                                    : g_strdup(notice->text);
  struct line line = begin_process_event(paraver, notice->process, notice->time);
  put_pair(&line, TYPE_notice, paraver_labels_notice(paraver->labels, label));
  end_line(&line);
}

static void write_counter(void *context, const struct model_counter *counter) {
  struct paraver *paraver = context;
  struct line line = begin_process_event(paraver, counter->process, counter->time);
  put_pair(&line, paraver_labels_counter(paraver->labels, counter->name), (uint64_t)counter->value);
  end_line(&line);
}

// The line goes to the sorter in pieces, whose equal keys keep them together and ahead of all records.
static void write_communicator(void *context, const struct model_communicator *communicator) {
  struct paraver *paraver = context;
  for (size_t i = 0; i < communicator->size; i++)
    if ((uint64_t)communicator->members[i] >= paraver->model->trace->rank_count)
      return;
  uint32_t number = g_hash_table_size(paraver->communicators) + 1;
  g_hash_table_insert(paraver->communicators, GSIZE_TO_POINTER(communicator->id), GUINT_TO_POINTER(number));
  struct line line = {paraver, RECORD_COMMUNICATOR, mempcpy(sorter_reserve(paraver->sorter), "c:1", 3)};
  put(&line, number);
  put(&line, communicator->size);
  for (size_t i = 0; i < communicator->size; i++) {
    sorter_add(paraver->sorter, line.key, line.cursor);
    line.cursor = sorter_reserve(paraver->sorter);
    put(&line, (uint64_t)communicator->members[i] + 1);
  }
  end_line(&line);
}

static struct output *open_companion(const char *path, const char *suffix, GError **error) {
  g_autofree char *companion = g_strdup_printf("%.*s%s", (int)(strlen(path) - strlen(SUFFIX)), path, suffix);
  return output_open(companion, error);
}

static bool write_paraver(struct model *model, const char *path, GError **error) {
  enum { PRV, PCF, ROW, FILES };
  struct output *outputs[FILES];
  outputs[PRV] = output_open(path, error);
  outputs[PCF] = open_companion(path, ".pcf", error);
  outputs[ROW] = open_companion(path, ".row", error);
  g_autofree char *folder = g_path_get_dirname(path);
  struct paraver paraver = {
      .model = model,
      .sorter = sorter_new(folder, error),
      .labels = paraver_labels_new(model->trace),
      .communicators = g_hash_table_new(NULL, NULL),
      .painted = g_new(uint64_t, model->thread_count),
  };
  for (size_t i = 0; i < model->thread_count; i++)
    paraver.painted[i] = model->filter.from;
  model_read(model,
             &(struct model_sink){&paraver, write_state, write_link, write_instant, write_notice,
                                  write_counter, write_communicator},
             error);

  // Paraver refuses a trace without records.
  if (!paraver.end) {
    struct line line = begin_line(&paraver, RECORD_STATE, &(struct model_thread){0}, model->filter.from);
    put_time(&line, model->filter.from + 1);
    put(&line, STATE_not_created);
    end_line(&line);
  }
  paraver_layout_write_header(model, paraver.end, g_hash_table_size(paraver.communicators), outputs[PRV]);
  for (const struct sorter_record *record; (record = sorter_next(paraver.sorter));)
    output_bytes(outputs[PRV], record->bytes, record->size);
  sorter_free(paraver.sorter);
  paraver_labels_write(paraver.labels, outputs[PCF]);
  paraver_layout_write_rows(model, outputs[ROW]);
  if (model->thread_count > MAX_THREADS)
    g_ptr_array_add(model->warnings,
                    g_strdup_printf("a default build of Paraver loads at most %d threads", MAX_THREADS));

  paraver_labels_free(paraver.labels);
  g_hash_table_unref(paraver.communicators);
  g_free(paraver.painted);
  return output_commit(outputs, FILES);
}

const struct export_format paraver_format = {"paraver", SUFFIX, .write = write_paraver};
