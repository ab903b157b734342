// Messages come from links and not from calls, so that every filter leaves both ends or neither.
#include "viewer-export/export/otf2_records.h"

#include "viewer-export/export/communicators.h"
#include "viewer-export/model/roles.h"

enum { MAX_TEXT = 900 }; // a caption has at most four

// The order within a nanosecond. The low bits keep requests in their order of posting.
enum turn {
  TURN_REQUEST,
  TURN_RELEASE,
  TURN_POINT,
  TURN_NOTE,
  TURN_COUNTER,
  TURN_LEAVE,
  TURN_ENTER,
  TURN_LAST
};
enum { TURN_SHIFT = OTF2_KEY_TIME - 3 };

struct lock {
  uint32_t number;
  uint32_t acquisitions;
};

struct encoder {
  struct part *part;
  GHashTable *locks; // by rank: struct lock by address
};

struct place {
  const struct model_thread *thread;
  uint64_t time;
  enum turn turn;
  uint64_t tie;
  uint32_t track;
};

static char *put_text(char *cursor, const char *text) {
  cursor = caption_clip(cursor, text, MAX_TEXT);
  *cursor = '\0';
  return cursor + 1;
}

static char *put_caption(char *cursor, const struct caption *caption) {
  cursor = put_text(put_text(cursor, caption->name), caption->category);
  for (const struct detail *detail = caption->details; detail < caption->details + caption->detail_count;
       detail++) {
    *cursor++ = (char)detail->key;
    cursor = detail_descriptions[detail->key].type == VALUE_TEXT
                 ? put_text(cursor, detail->text)
                 : mempcpy(cursor, &detail->number, sizeof detail->number);
  }
  return cursor;
}

static void add(struct part *part, struct place place, struct otf2_record record,
                const struct caption *caption) {
  if (!place.thread)
    return;
  if (caption)
    record.caption.site = caption->site->id;
  char *cursor =
      mempcpy(sorter_reserve(part->records), &record, record.kind == OTF2_LEAVE ? 1 : sizeof record);
  part->totals.end = MAX(part->totals.end, place.time);
  sorter_add(part->records,
             ((sorter_key)place.thread->index + 1) << OTF2_KEY_THREAD |
                 (sorter_key)(place.track & OTF2_KEY_FIELD_MASK) << OTF2_KEY_TRACK |
                 (sorter_key)(place.time & OTF2_KEY_TIME_MASK) << OTF2_KEY_TIME | place.turn << TURN_SHIFT |
                 place.tie % (1 << TURN_SHIFT),
             caption ? put_caption(cursor, caption) : cursor);
}

static OTF2_Paradigm find_paradigm(const struct trace_call *call) {
  if (g_str_has_prefix(call->name, "MPI_") || role_is_mpi(call->role))
    return OTF2_PARADIGM_MPI;
  if (g_str_has_prefix(call->name, "omp_"))
    return OTF2_PARADIGM_OPENMP;
  return g_str_has_prefix(call->name, "pthread_") ? OTF2_PARADIGM_PTHREAD : OTF2_PARADIGM_NONE;
}

// The assembly refines a collective's role.
static void classify(struct otf2_record *record, const struct model_state *state) {
  static const OTF2_RegionRole by_role[ROLE_COUNT] = {
      [ROLE_output] = OTF2_REGION_ROLE_FILE_IO,
      [ROLE_thread_create] = OTF2_REGION_ROLE_THREAD_CREATE,
      [ROLE_thread_join] = OTF2_REGION_ROLE_THREAD_WAIT,
      [ROLE_barrier] = OTF2_REGION_ROLE_BARRIER,
      [ROLE_mpi_send] = OTF2_REGION_ROLE_POINT2POINT,
      [ROLE_mpi_immediate_send] = OTF2_REGION_ROLE_POINT2POINT,
      [ROLE_mpi_receive] = OTF2_REGION_ROLE_POINT2POINT,
      [ROLE_mpi_immediate_receive] = OTF2_REGION_ROLE_POINT2POINT,
      [ROLE_mpi_send_receive] = OTF2_REGION_ROLE_POINT2POINT,
      [ROLE_mpi_probe] = OTF2_REGION_ROLE_POINT2POINT,
      [ROLE_mpi_wait] = OTF2_REGION_ROLE_POINT2POINT,
      [ROLE_mpi_collective] = OTF2_REGION_ROLE_COLL_OTHER,
      [ROLE_mpi_one_sided] = OTF2_REGION_ROLE_RMA,
      [ROLE_mpi_file] = OTF2_REGION_ROLE_FILE_IO,
      [ROLE_omp_join] = OTF2_REGION_ROLE_IMPLICIT_BARRIER,
      [ROLE_omp_barrier] = OTF2_REGION_ROLE_BARRIER,
      [ROLE_omp_task_create] = OTF2_REGION_ROLE_TASK_CREATE,
      [ROLE_omp_task_wait] = OTF2_REGION_ROLE_TASK_WAIT};
  static const OTF2_RegionRole by_construct[] = {
      [MODEL_REGION] = OTF2_REGION_ROLE_PARALLEL,   [MODEL_LOOP] = OTF2_REGION_ROLE_LOOP,
      [MODEL_SECTIONS] = OTF2_REGION_ROLE_SECTIONS, [MODEL_SINGLE] = OTF2_REGION_ROLE_SINGLE,
      [MODEL_MASKED] = OTF2_REGION_ROLE_MASTER,     [MODEL_TASK] = OTF2_REGION_ROLE_TASK};
  record->caption.role = OTF2_REGION_ROLE_CODE;
  record->caption.paradigm = OTF2_PARADIGM_USER;
  if (state->kind == MODEL_FUNCTION) {
    record->caption.role = OTF2_REGION_ROLE_FUNCTION;
    record->caption.paradigm = OTF2_PARADIGM_COMPILER;
    record->caption.is_function = true;
  } else if (state->kind == MODEL_CALL) {
    OTF2_RegionRole role = by_role[state->call.function->role];
    record->caption.role = role ? role : OTF2_REGION_ROLE_WRAPPER;
    record->caption.paradigm = find_paradigm(state->call.function);
    record->caption.is_collective = state->call.is_collective;
  } else if (state->kind == MODEL_CONSTRUCT) {
    record->caption.role = by_construct[state->construct.kind];
    record->caption.paradigm = OTF2_PARADIGM_OPENMP;
  } else if (state->kind == MODEL_TRANSFER) {
    record->caption.role = OTF2_REGION_ROLE_ARTIFICIAL;
    record->caption.paradigm = OTF2_PARADIGM_MEASUREMENT_SYSTEM;
  }
}

static void write_hold(struct encoder *encoder, const struct model_state *state) {
  void *rank = GUINT_TO_POINTER(state->thread->rank);
  GHashTable *locks = g_hash_table_lookup(encoder->locks, rank);
  if (!locks)
    g_hash_table_insert(encoder->locks, rank, locks = g_hash_table_new_full(NULL, NULL, NULL, g_free));
  struct lock *lock = g_hash_table_lookup(locks, GSIZE_TO_POINTER(state->hold.object));
  if (!lock) {
    lock = g_memdup2(&(struct lock){.number = g_hash_table_size(locks)}, sizeof *lock);
    g_hash_table_insert(locks, GSIZE_TO_POINTER(state->hold.object), lock);
  }
  struct otf2_record record = {OTF2_ACQUIRE,
                               .lock = {lock->number, lock->acquisitions++, OTF2_PARADIGM_PTHREAD}};
  add(encoder->part, (struct place){state->thread, state->begin, .turn = TURN_POINT}, record, NULL);
  record.kind = OTF2_RELEASE;
  add(encoder->part, (struct place){state->thread, state->end, .turn = TURN_RELEASE}, record, NULL);
}

// It is a metric that is 1 or 0, and so needs no location of its own.
static void write_band(struct part *part, const struct model_state *state) {
  uint32_t track = state->named.track->id;
  add(part, (struct place){state->thread, state->begin, TURN_COUNTER, .tie = track},
      (struct otf2_record){OTF2_COUNTER, .counter = {1, .label = track}}, NULL);
  add(part, (struct place){state->thread, state->end, TURN_COUNTER, .tie = track},
      (struct otf2_record){OTF2_COUNTER, .counter = {0, .label = track}}, NULL);
}

static void write_state(void *context, const struct model_state *state) {
  struct encoder *encoder = context;
  if (state->kind == MODEL_HOLD)
    write_hold(encoder, state);
  if (caption_is_band(state))
    write_band(encoder->part, state);
  if (state->kind == MODEL_HOLD || state->kind == MODEL_LIFE || caption_is_band(state))
    return;
  struct caption caption;
  caption_state(&caption, state);
  struct otf2_record record = {.kind = OTF2_ENTER};
  classify(&record, state);
  uint32_t track = state->kind == MODEL_ASIDE ? state->named.track->id + 1 : 0;
  add(encoder->part, (struct place){state->thread, state->begin, TURN_ENTER, state->depth, track}, record,
      &caption);
  add(encoder->part, (struct place){state->thread, state->end, TURN_LEAVE, .track = track},
      (struct otf2_record){.kind = OTF2_LEAVE}, NULL);
}

static bool is_other_call(const struct model_point *point, const struct model_point *than) {
  return point->thread && (point->thread != than->thread || point->event != than->event);
}

// A request's events stay on one location, as readers expect.
static void write_message(struct part *part, const struct model_link *link) {
  const struct model_point *from = &link->from;
  const struct model_point *to = &link->to;
  const struct model_filter *filter = &part->model->filter;
  struct otf2_record record = {OTF2_SEND, .message = {link->object, link->bytes, link->send_request,
                                                      to->thread->rank, (uint32_t)link->tag}};
  const struct model_point *completed = &link->completed;
  bool is_completed = is_other_call(completed, from) && completed->thread == from->thread;
  if (is_completed || (from->call && from->call->role == ROLE_mpi_immediate_send))
    record.kind = OTF2_SEND_START;
  add(part, (struct place){from->thread, from->time, TURN_REQUEST, .tie = link->send_request}, record, NULL);
  record.kind = OTF2_SEND_END;
  if (is_completed && completed->time <= filter->to)
    add(part, (struct place){from->thread, completed->time, TURN_POINT, .tie = link->send_request}, record,
        NULL);

  record.message.peer = from->thread->rank;
  record.message.request = link->receive_request;
  record.kind = OTF2_RECEIVE;
  if (is_other_call(&link->posted, to)) {
    record.kind = OTF2_RECEIVE_START;
    uint64_t posted = CLAMP(MAX(link->posted.time, link->posted.entered + 1), filter->from, to->time);
    add(part, (struct place){to->thread, posted, TURN_REQUEST, .tie = link->receive_request}, record, NULL);
    record.kind = OTF2_RECEIVE_END;
  }
  add(part, (struct place){to->thread, to->time, TURN_POINT, .tie = link->receive_request}, record, NULL);
}

static void write_link_note(struct part *part, const struct model_link *link, bool is_arrival) {
  const struct model_point *point = is_arrival ? &link->to : &link->from;
  struct caption caption;
  caption_link_end(&caption, link, is_arrival);
  caption.details[0] = (struct detail){DETAIL_text, .text = is_arrival ? "arrives" : "leaves"};
  caption.detail_count = 1;
  add(part, (struct place){point->thread, point->time, TURN_NOTE, .tie = caption_link_id(link)},
      (struct otf2_record){.kind = OTF2_NOTE}, &caption);
}

// Readers find hand-overs from the order of acquisitions.
static void write_link(void *context, const struct model_link *link) {
  struct part *part = ((struct encoder *)context)->part;
  struct place from = {link->from.thread, link->from.time, .turn = TURN_POINT};
  struct place to = {link->to.thread, link->to.time, .turn = TURN_POINT};
  if (link->kind == MODEL_MESSAGE) {
    write_message(part, link);
  } else if (link->kind == MODEL_CREATION) {
    add(part, from, (struct otf2_record){OTF2_THREAD_CREATE, .thread = to.thread->index}, NULL);
    add(part, to, (struct otf2_record){OTF2_THREAD_BEGIN, .thread = to.thread->index}, NULL);
  } else if (link->kind == MODEL_JOIN) {
    from.turn = TURN_LAST;
    add(part, from, (struct otf2_record){OTF2_THREAD_END, .thread = from.thread->index}, NULL);
    add(part, to, (struct otf2_record){OTF2_THREAD_WAIT, .thread = from.thread->index}, NULL);
  } else if (link->kind == MODEL_NAMED_LINK) {
    write_link_note(part, link, false);
    write_link_note(part, link, true);
  }
}

static void write_instant(void *context, const struct model_instant *instant) {
  struct caption caption;
  caption_instant(&caption, instant);
  add(((struct encoder *)context)->part, (struct place){instant->thread, instant->time, .turn = TURN_NOTE},
      (struct otf2_record){.kind = OTF2_NOTE}, &caption);
}

// What concerns a process goes to its first thread.
static const struct model_thread *find_first_thread(const struct part *part,
                                                    const struct trace_process *process) {
  const struct trace_thread *first = process->threads->len ? process->threads->pdata[0] : NULL;
  return first ? model_find_thread(part->model, process->rank, first->number) : NULL;
}

static void write_notice(void *context, const struct model_notice *notice) {
  struct part *part = ((struct encoder *)context)->part;
  struct caption caption;
  caption_notice(&caption, notice);
  caption.details[caption.detail_count++] = (struct detail){DETAIL_text, .text = notice->text};
  caption.name = "notice";
  add(part, (struct place){find_first_thread(part, notice->process), notice->time, TURN_NOTE, .tie = 1},
      (struct otf2_record){.kind = OTF2_NOTE}, &caption);
}

static void write_counter(void *context, const struct model_counter *counter) {
  struct part *part = ((struct encoder *)context)->part;
  const struct model_thread *thread =
      counter->thread ? counter->thread : find_first_thread(part, counter->process);
  add(part, (struct place){thread, counter->time, TURN_COUNTER, .tie = counter->label->id},
      (struct otf2_record){OTF2_COUNTER, .counter = {counter->value, counter->label->id, !counter->thread}},
      NULL);
}

static void write_communicator(void *context, const struct model_communicator *communicator) {
  communicators_encode(((struct encoder *)context)->part, communicator);
}

void otf2_records_encode(struct part *part) {
  struct encoder encoder = {part,
                            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref)};
  part_read(part, &(struct model_sink){&encoder, write_state, write_link, write_instant, write_notice,
                                       write_counter, write_communicator, .takes_any_order = true});
  g_hash_table_unref(encoder.locks);
}
