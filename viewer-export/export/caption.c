#include "viewer-export/export/caption.h"

#include "viewer-export/export/digits.h"

#include <string.h>

const struct detail_description detail_descriptions[DETAIL_KEYS] = {
#define DETAIL(key, type, description) {#key, VALUE_##type, description},
#include "viewer-export/export/details.def"
#undef DETAIL
};

static void start(struct caption *caption, const char *name, const char *category,
                  const struct trace_site *site) {
  caption->name = name;
  caption->category = category;
  caption->site = site;
  caption->detail_count = 0;
}

static void add(struct caption *caption, enum detail_key key, uint64_t number) {
  caption->details[caption->detail_count++] = (struct detail){key, .number = number};
}

static void add_unless_zero(struct caption *caption, enum detail_key key, uint64_t number) {
  if (number)
    add(caption, key, number);
}

static void add_text(struct caption *caption, enum detail_key key, const char *text) {
  if (text && *text)
    caption->details[caption->detail_count++] = (struct detail){key, .text = text};
}

static void start_in_function(struct caption *caption, const char *name, const char *category,
                              const struct trace_site *site) {
  start(caption, name, category, site);
  add_text(caption, DETAIL_function, site->function);
}

static void add_mpi_details(struct caption *caption, const struct model_call *call) {
  if (call->sent.messages == 1) {
    add(caption, DETAIL_destination, (uint64_t)call->sent.peer);
    add(caption, DETAIL_sent_tag, (uint64_t)call->sent.tag);
  }
  if (call->received.messages == 1) {
    add(caption, DETAIL_source, (uint64_t)call->received.peer);
    add(caption, DETAIL_received_tag, (uint64_t)call->received.tag);
  }
  if (call->is_collective) {
    add(caption, DETAIL_communicator, call->collective.communicator);
    if (call->collective.root >= 0)
      add(caption, DETAIL_root, (uint64_t)call->collective.root);
  }
  if (call->is_collective || call->sent.messages)
    add(caption, DETAIL_sent_bytes, call->sent.bytes + call->collective.sent_bytes);
  if (call->is_collective || call->received.messages)
    add(caption, DETAIL_received_bytes, call->received.bytes + call->collective.received_bytes);
}

static void caption_call(struct caption *caption, const struct model_state *state) {
  const struct model_call *call = &state->call;
  enum call_role role = call->function->role;
  start_in_function(caption, call->function->name, role_names[role], state->site);
  add_unless_zero(caption, DETAIL_object, call->object);
  add_unless_zero(caption, DETAIL_condition, call->condition);
  if (role == ROLE_thread_join || role == ROLE_thread_detach)
    add(caption, DETAIL_thread, call->argument);
  if (role == ROLE_omp_task_create)
    add(caption, DETAIL_task, call->argument);
  // An input's result is the program's data, which an export does not pass on.
  if (role != ROLE_input)
    add_unless_zero(caption, DETAIL_result, (uint64_t)call->result);
  add_mpi_details(caption, call);
}

static void caption_transfer(struct caption *caption, const struct model_state *state) {
  const struct model_transfer *transfer = &state->transfer;
  start_in_function(caption, transfer->is_write ? "transfer to write" : "transfer to read", "transfer",
                    state->site);
  add(caption, DETAIL_address, transfer->address);
  add(caption, DETAIL_cache_lines, transfer->lines);
  char *cursor = caption->room;
  for (size_t i = 0; i < transfer->source_count && cursor < caption->room + CAPTION_ROOM - DIGITS_MAX; i++) {
    if (i)
      *cursor++ = ',';
    cursor = digits_decimal(cursor, transfer->sources[i]);
  }
  *cursor = '\0';
  caption->details[caption->detail_count++] = (struct detail){DETAIL_from_threads, .text = caption->room};
}

static void caption_construct(struct caption *caption, const struct model_state *state) {
  static const char *const names[] = {
      [MODEL_REGION] = "parallel region", [MODEL_LOOP] = "loop",     [MODEL_SECTIONS] = "sections",
      [MODEL_SINGLE] = "single",          [MODEL_MASKED] = "masked", [MODEL_TASK] = "task"};
  const struct model_construct *construct = &state->construct;
  start_in_function(caption, names[construct->kind], "openmp", state->site);
  if (construct->kind == MODEL_REGION) {
    add(caption, DETAIL_region, construct->number);
    add(caption, DETAIL_threads, construct->size);
    add(caption, DETAIL_thread_num, construct->thread_number);
  } else if (construct->kind == MODEL_TASK) {
    add(caption, DETAIL_task, construct->number);
  } else if (construct->kind == MODEL_LOOP || construct->kind == MODEL_SECTIONS) {
    add(caption, construct->kind == MODEL_LOOP ? DETAIL_iterations : DETAIL_sections, construct->size);
  }
}

static void caption_hold(struct caption *caption, const struct model_state *state) {
  *digits_decimal(stpcpy(caption->room, "lock held by thread "), state->thread->recorded->number) = '\0';
  start_in_function(caption, caption->room, "hold", state->site);
  add(caption, DETAIL_object, state->hold.object);
  add_unless_zero(caption, DETAIL_shared, state->hold.is_shared);
}

void caption_state(struct caption *caption, const struct model_state *state) {
  switch (state->kind) {
  case MODEL_LIFE:
    start(caption, "thread", "life", state->site);
    break;
  case MODEL_FUNCTION:
    start(caption, state->site->id ? state->site->function : "unknown function", "function", state->site);
    break;
  case MODEL_CALL:
    caption_call(caption, state);
    break;
  case MODEL_TRANSFER:
    caption_transfer(caption, state);
    break;
  case MODEL_HOLD:
    caption_hold(caption, state);
    break;
  case MODEL_CONSTRUCT:
    caption_construct(caption, state);
    break;
  case MODEL_NAMED:
  case MODEL_ASIDE:
    start_in_function(caption, state->named.label->name, state->named.label->category, state->site);
    add_text(caption, DETAIL_text, state->named.text);
    add_unless_zero(caption, DETAIL_continued, state->named.is_continued);
    break;
  }
  add_unless_zero(caption, DETAIL_estimated, state->is_estimate);
  add_unless_zero(caption, DETAIL_unfinished, state->is_unfinished);
}

void caption_link_end(struct caption *caption, const struct model_link *link, bool is_arrival) {
  static const char *const names[][3] = {
      [MODEL_MESSAGE] = {"message", "message sent", "message received"},
      [MODEL_HAND_OVER] = {"hand-over", "released", "acquired"},
      [MODEL_CREATION] = {"creation", "thread created", "thread started"},
      [MODEL_JOIN] = {"join", "thread ended", "thread joined"},
      [MODEL_FORK] = {"fork", "region forked", "region entered"},
      [MODEL_TASK_START] = {"task", "task created", "task started"},
  };
  const struct trace_site *site = is_arrival ? link->to.site : link->from.site;
  if (link->kind == MODEL_NAMED_LINK)
    start(caption, link->label->name, link->label->category, site);
  else
    start(caption, names[link->kind][1 + is_arrival], names[link->kind][0], site);
  if (link->kind == MODEL_MESSAGE)
    add(caption, DETAIL_communicator, link->object);
  if (link->kind == MODEL_HAND_OVER)
    add(caption, DETAIL_object, link->object);
  if (link->kind == MODEL_MESSAGE || link->tag || link->bytes) {
    add(caption, DETAIL_tag, (uint64_t)link->tag);
    add(caption, DETAIL_bytes, link->bytes);
  }
}

void caption_instant(struct caption *caption, const struct model_instant *instant) {
  switch (instant->kind) {
  case MODEL_POLLS:
    start(caption, "failed polls", "polls", instant->site);
    add(caption, DETAIL_count, instant->value);
    break;
  case MODEL_SIGNAL:
    start(caption, "signal", "signal", instant->site);
    add(caption, DETAIL_signal, instant->value);
    break;
  case MODEL_MARK:
    start(caption, instant->label->name, instant->label->category, instant->site);
    if (instant->has_value)
      add(caption, DETAIL_value, instant->value);
    add_text(caption, DETAIL_text, instant->text);
    break;
  }
}

void caption_notice(struct caption *caption, const struct model_notice *notice) {
  static const char *const categories[] = {
      [MODEL_UNTIMED] = "untimed",
      [MODEL_UNSUPPORTED] = "unsupported",
      [MODEL_INCOMPLETE] = "incomplete",
      [MODEL_ENDING] = "ending",
  };
  start(caption, notice->text, categories[notice->kind], notice->site);
}

uint64_t caption_link_id(const struct model_link *link) {
  const uint64_t identity[] = {link->from.thread->index,
                               link->from.time,
                               link->to.thread->index,
                               link->to.time,
                               link->object,
                               link->kind == MODEL_NAMED_LINK ? ~(uint64_t)link->label->id : link->kind};
  uint64_t hash = 1;
  for (size_t i = 0; i < G_N_ELEMENTS(identity); i++) {
    hash = (hash ^ identity[i]) * 0x9e3779b97f4a7c15U;
    hash ^= hash >> 29;
  }
  return hash >> 1 | 1;
}

char *caption_track(const struct model_state *state) {
  uint32_t thread = state->thread->recorded->number;
  return state->kind == MODEL_HOLD ? g_strdup_printf("lock held by thread %u", thread)
                                   : g_strdup_printf("%s of thread %u", state->named.track->name, thread);
}

char *caption_clip(char *cursor, const char *text, size_t limit) {
  size_t size = strlen(text);
  if (size <= limit && g_utf8_validate_len(text, size, NULL))
    return mempcpy(cursor, text, size);
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  size = strlen(valid);
  return mempcpy(cursor, valid, size <= limit ? size : (size_t)(g_utf8_prev_char(valid + limit + 1) - valid));
}
