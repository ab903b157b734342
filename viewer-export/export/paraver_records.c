// Turns items into lines, with blanks for the numbers that only the assembly knows.
#include "viewer-export/export/paraver_records.h"

#include "viewer-export/export/caption.h"
#include "viewer-export/export/communicators.h"
#include "viewer-export/export/paraver_labels.h"

enum record_kind { RECORD_STATE = 1, RECORD_EVENT, RECORD_MESSAGE };
// After the tree of states; each of these comes from one worker, in a fixed order.
enum { TURN_HOLD = 1, TURN_INSTANT, TURN_NOTICE, TURN_LABELS };
enum { MAX_NAME = 1000 };

struct paraver {
  struct part *part;
  GHashTable *calls; // struct extrae_call by struct trace_call
  uint64_t *painted; // by thread index: where its state records have got to
};

// A record that is being written.
struct line {
  struct paraver *paraver;
  sorter_key key;
  char *cursor;
};

static void put(struct line *line, uint64_t number) {
  *line->cursor = ':';
  line->cursor = digits_signed(line->cursor + 1, (int64_t)number);
}

static void begin_blank(struct line *line, enum paraver_blank blank) {
  line->cursor = mempcpy(line->cursor, (char[]){':', '\0', (char)blank}, 3);
}

static void put_blank(struct line *line, enum paraver_blank blank, uint64_t number) {
  begin_blank(line, blank);
  line->cursor = mempcpy(line->cursor, &number, sizeof number);
}

static void end_with_text(struct line *line, const char *text) {
  line->cursor = caption_clip(line->cursor, text, MAX_NAME);
  *line->cursor++ = '\0';
}

static void put_name(struct line *line, enum paraver_blank blank, const char *text) {
  begin_blank(line, blank);
  end_with_text(line, text);
}

static void put_type(struct line *line, uint32_t type) {
  if (type >= FIRST_OWN_TYPE)
    put_blank(line, BLANK_OWN_TYPE, type);
  else
    put(line, type);
}

static void put_pair(struct line *line, uint32_t type, uint64_t value) {
  put_type(line, type);
  put(line, value);
}

// Paraver has no texts but labels.
static void put_label(struct line *line, const struct trace_label *label, const char *text) {
  g_autofree char *both = text && *text ? g_strconcat(label->name, ": ", text, NULL) : NULL;
  put_name(line, BLANK_NAME, both ? both : label->name);
}

static void put_time(struct line *line, uint64_t time) {
  struct part_totals *totals = &line->paraver->part->totals;
  totals->end = MAX(totals->end, time);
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
  put(line, function_type);
  put_blank(line, BLANK_FUNCTION, site->id);
  put(line, line_type);
  put_blank(line, BLANK_LINE, site->id);
}

static void put_caller(struct line *line, const struct trace_site *site) {
  put_site(line, TYPE_caller, TYPE_caller_line, site);
}

// Lines of one time are ordered by kind and thread, and then by a rank that the caller may add to the key.
static struct line begin_line(struct paraver *paraver, enum record_kind kind,
                              const struct model_thread *thread, uint64_t time) {
  uint64_t tie = (uint64_t)kind << 62 | (uint64_t)thread->index << 32;
  struct line line = {paraver, ((sorter_key)time + 1) << 64 | tie, sorter_reserve(paraver->part->records)};
  *line.cursor++ = (char)('0' + kind);
  put_thread(&line, thread);
  put_time(&line, time);
  return line;
}

static void end_line(struct line *line) {
  *line->cursor++ = '\n';
  sorter_add(line->paraver->part->records, line->key, line->cursor);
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

static const struct extrae_call *describe_call(struct paraver *paraver, const struct trace_call *call) {
  struct extrae_call *described = g_hash_table_lookup(paraver->calls, call);
  if (!described) {
    described = g_new(struct extrae_call, 1);
    *described = extrae_describe_call(call);
    g_hash_table_insert(paraver->calls, (void *)call, described);
  }
  return described;
}

// Functions, and calls that count as running, show the state around them.
static bool find_colour(struct paraver *paraver, const struct model_state *state, enum extrae_state *colour) {
  *colour = state->kind == MODEL_TRANSFER ? STATE_overhead : STATE_running;
  if (state->kind == MODEL_CALL)
    *colour = describe_call(paraver, state->call.function)->state;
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
  put(line, TYPE_collective_communicator);
  put_blank(line, BLANK_COMMUNICATOR, call->collective.communicator);
}

static void put_transfer(struct line *line, const struct model_transfer *transfer) {
  enum { MAX_SOURCES = 12 };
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
    const struct trace_call *call = state->call.function;
    put_type(&line, types[0] = describe_call(paraver, call)->type);
    begin_blank(&line, BLANK_CALL);
    *line.cursor++ = (char)(call->role + 1);
    end_with_text(&line, call->name);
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
    put_pair(&line, types[0] = TYPE_first_hold + 2 * state->hold.slot, state->hold.object);
    put_type(&line, types[1] = types[0] + 1);
    put_blank(&line, BLANK_LINE, state->site->id);
    break;
  case MODEL_NAMED:
    put_type(&line, types[0] = TYPE_region);
    put_label(&line, state->named.label, state->named.text);
    put_caller(&line, state->site);
    break;
  case MODEL_ASIDE:
    put_name(&line, BLANK_TRACK, state->named.track->name);
    put_label(&line, state->named.label, state->named.text);
    break;
  }
  if (state->is_estimate)
    put_pair(&line, TYPE_estimated, 1);
  uint32_t turn = state->kind == MODEL_HOLD ? TURN_HOLD : 0;
  if (state->kind == MODEL_ASIDE)
    turn = TURN_LABELS + state->named.track->id;
  line.key += turn;
  end_line(&line);

  line = begin_line(paraver, RECORD_EVENT, state->thread, state->end);
  line.key += turn;
  if (state->kind == MODEL_ASIDE) {
    put_name(&line, BLANK_TRACK, state->named.track->name);
    put(&line, 0);
  }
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
  static const int64_t tags[] = {
      [MODEL_HAND_OVER] = TAG_HAND_OVER, [MODEL_CREATION] = TAG_CREATION, [MODEL_JOIN] = TAG_JOIN,
      [MODEL_FORK] = TAG_FORK,           [MODEL_TASK_START] = TAG_TASK,   [MODEL_NAMED_LINK] = TAG_NAMED};
  struct line line = begin_line(context, RECORD_MESSAGE, link->from.thread, link->from.since);
  line.key += (uint32_t)caption_link_id(link);
  put_time(&line, link->from.time);
  put_thread(&line, link->to.thread);
  put_time(&line, link->to.since);
  put_time(&line, link->to.time);
  put(&line, link->bytes);
  put(&line, (uint64_t)(link->kind == MODEL_MESSAGE ? link->tag : tags[link->kind]));
  end_line(&line);
  if (link->kind != MODEL_NAMED_LINK)
    return;
  line = begin_line(context, RECORD_EVENT, link->from.thread, link->from.time);
  line.key += TURN_LABELS + link->label->id;
  put_type(&line, TYPE_arrow);
  put_label(&line, link->label, NULL);
  end_line(&line);
}

static enum extrae_type find_instant_type(const struct model_instant *instant) {
  if (instant->kind != MODEL_POLLS)
    return instant->kind == MODEL_SIGNAL ? TYPE_signal : TYPE_mark_value;
  enum call_role role = instant->call ? instant->call->role : ROLE_other;
  if (role == ROLE_mpi_probe)
    return TYPE_failed_probes;
  return role == ROLE_mpi_wait ? TYPE_failed_tests : TYPE_failed_polls;
}

static void write_instant(void *context, const struct model_instant *instant) {
  struct line line = begin_line(context, RECORD_EVENT, instant->thread, instant->time);
  line.key += TURN_INSTANT;
  if (instant->kind == MODEL_MARK) {
    put_type(&line, TYPE_mark);
    put_label(&line, instant->label, instant->text);
  }
  if (instant->kind != MODEL_MARK || instant->has_value)
    put_pair(&line, find_instant_type(instant), instant->value);
  put_caller(&line, instant->site);
  end_line(&line);
}

// What concerns a process goes to its first thread.
static struct line begin_process_event(struct paraver *paraver, const struct trace_process *process,
                                       uint64_t time) {
  return begin_line(paraver, RECORD_EVENT,
                    &(struct model_thread){.rank = process->rank, .index = process->rank}, time);
}

// The place is part of the label: a caller event here would be taken for that of the first thread's call.
static void write_notice(void *context, const struct model_notice *notice) {
  struct paraver *paraver = context;
  const struct trace_site *site = notice->site;
  g_autofree char *label = site->id ? g_strdup_printf("%s: %u (%s)", notice->text, site->line, site->file)
                                    : g_strdup(notice->text);
  struct line line = begin_process_event(paraver, notice->process, notice->time);
  line.key += TURN_NOTICE;
  put_type(&line, TYPE_notice);
  put_name(&line, BLANK_NOTICE, label);
  end_line(&line);
}

static void write_counter(void *context, const struct model_counter *counter) {
  struct paraver *paraver = context;
  struct line line = counter->thread ? begin_line(paraver, RECORD_EVENT, counter->thread, counter->time)
                                     : begin_process_event(paraver, counter->process, counter->time);
  line.key += TURN_LABELS + counter->label->id;
  g_autofree char *with_unit =
      *counter->label->unit ? g_strdup_printf("%s [%s]", counter->name, counter->label->unit) : NULL;
  put_name(&line, BLANK_COUNTER, with_unit ? with_unit : counter->name);
  double value = CLAMP(counter->value, -0x1p62, 0x1p62);
  int64_t whole = (int64_t)(value < 0 ? value - 0.5 : value + 0.5);
  paraver->part->totals.left_out += (double)whole != counter->value;
  put(&line, (uint64_t)whole);
  end_line(&line);
}

static void write_communicator(void *context, const struct model_communicator *communicator) {
  communicators_encode(((struct paraver *)context)->part, communicator);
}

void paraver_records_encode(struct part *part) {
  const struct model *model = part->model;
  struct paraver paraver = {part, g_hash_table_new_full(NULL, NULL, NULL, g_free),
                            g_new(uint64_t, model->thread_count)};
  for (size_t i = 0; i < model->thread_count; i++)
    paraver.painted[i] = model->filter.from;
  part_read(part, &(struct model_sink){&paraver, write_state, write_link, write_instant, write_notice,
                                       write_counter, write_communicator, .takes_any_order = true});
  g_hash_table_unref(paraver.calls);
  g_free(paraver.painted);
}
