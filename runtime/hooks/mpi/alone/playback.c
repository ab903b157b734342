#include "runtime/hooks/mpi/alone/playback.h"

#include "runtime/hooks/mpi/alone/aliases.h"
#include "runtime/hooks/mpi/alone/callbacks.h"
#include "runtime/hooks/mpi/alone/tape.h"
#include "runtime/hooks/mpi/payload.h"
#include "runtime/log/cursor.h"
#include "runtime/order/access.h"
#include "runtime/order/position.h"
#include "runtime/os/patience.h"
#include "runtime/os/system.h"
#include "runtime/replay/recording.h"
#include "runtime/replay/script.h"
#include "runtime/signals/signals.h"

#include <stdlib.h>
#include <string.h>

struct playback {
  const struct gate_call *call;
  struct hook *hook; // of the outermost call, if this one comes from a callback
  bool has_details;  // that are still to be skipped
  const struct record *staged_write;
  char *stage; // what the wrapper would have read before its hook
};

static _Atomic int64_t window_rounds;

static _Noreturn void refuse(const struct gate_call *call, const char *problem) {
  os_message("cannot replay rank %u alone beyond its %s: %s", recording.rank,
             call_descriptions[call->call].name, problem);
  os_exit(STATUS_BAD_TRACE);
}

static char *place_of(const struct gate_call *call, const struct record *record) {
  char *base = record->argument < GATE_ARGUMENTS ? (char *)call->arguments[record->argument]
                                                 : aliases_resolve(record->base);
  return (char *)((uintptr_t)base + record->offset);
}

// The body would compare the details. It would also move on between its steps, where it passes on a turn
// that other threads may wait for.
static void skip_details(struct playback *playback) {
  struct hook *hook = playback->hook;
  bool has_stepped = false;
  for (const struct event *event; playback->has_details;) {
    event = hook_peek(hook);
    struct event ignored;
    if (event && script_tick_of(event) == NO_POSITION) {
      hook_detail(hook, event->kind, &ignored.as);
      continue;
    }
    bool is_own = event && (event->kind == EVENT_step || event->kind == EVENT_end);
    while (is_own && position_of(thread_self) < script_tick_of(event))
      position_advance(thread_self);
    if (!event && has_stepped)
      position_advance(thread_self);
    has_stepped = playback->has_details = is_own && event->kind == EVENT_step;
    if (has_stepped)
      hook_step(hook);
  }
}

// Under MPI_ERRORS_ARE_FATAL, MPI aborts inside the call.
static void repeat_fatal_error(struct playback *playback) {
  struct cursor *cursor = cursor_open(LOG_PROCESS_STREAM);
  for (const struct event *event; (event = cursor_next(cursor));) {
    const struct event_process_end *end = &event->as.process_end;
    if (event->kind != EVENT_process_end || end->how != ENDING_MPI_ABORT || end->thread != thread_self->id)
      continue;
    os_message("MPI ended rank %u with error %d in %s", recording.rank, (int)end->status,
               call_descriptions[playback->call->call].name);
    hook_end_process(playback->hook, ENDING_MPI_ABORT, (int)end->status);
    os_exit((int)end->status);
  }
  cursor_close(cursor);
}

static _Noreturn void end_inside_call(struct playback *playback) {
  skip_details(playback);
  const struct event *event = hook_peek(playback->hook);
  if (event && event->kind == EVENT_begin && event->as.begin.call == playback->hook->call) {
    hook_begin(playback->hook, NULL); // a call that is logged only because it failed
    event = hook_peek(playback->hook);
  }
  if (event && event->kind == EVENT_fault)
    signals_replay_fault(thread_self, event);
  if (event)
    refuse(playback->call, "the payload ends there; delete it to have it made again");
  repeat_fatal_error(playback);
  hook_halt(playback->hook);
}

static const struct record *next_record(struct playback *playback, enum call_id call) {
  const struct record *record = tape_read();
  if (!record)
    end_inside_call(playback);
  if (record->call != call && record->kind != RECORD_CALLBACK)
    hook_diverge(playback->hook,
                 record->call < CALL_COUNT ? call_descriptions[record->call].name : "the end of a callback",
                 call < CALL_COUNT ? call_descriptions[call].name : "the end of a callback",
                 "the program took another path");
  return record;
}

static void call_back(struct playback *playback, const struct record *start) {
  struct callback_call call = *(const struct callback_call *)tape_data(start);
  long *arguments = call.arguments;
  void *copies[CALLBACK_ARGUMENTS] = {0};
  for (int i = 0; i < CALLBACK_ARGUMENTS; i++)
    arguments[i] = call.is_alias[i] ? (long)aliases_resolve(arguments[i]) : arguments[i];
  for (const struct record *record; (record = next_record(playback, CALL_COUNT))->kind == RECORD_REFERENT;) {
    int i = record->argument % CALLBACK_ARGUMENTS;
    copies[i] = memcpy(library_allocate(record->size), tape_data(record), record->size);
    arguments[i] = (long)copies[i] - record->offset;
  }
  callback_function *function = (callback_function *)(uintptr_t)aliases_resolve(start->base);
  function(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
  const struct record *end = next_record(playback, CALL_COUNT);
  if (end->argument < CALLBACK_ARGUMENTS)
    aliases_set(end->base, *(void **)arguments[end->argument]);
  for (int i = 0; i < CALLBACK_ARGUMENTS; i++)
    free(copies[i]);
}

static void apply_change(char *place, const struct change *change) {
  for (int i = 0; i < TAPE_BLOCK_SIZE; i++)
    if (change->is_changed[i / 8] >> (i % 8) & 1)
      place[i] = (char)change->bytes[i];
}

static void apply(struct playback *playback, const struct record *record) {
  const struct gate_call *call = playback->call;
  void *argument = (void *)call->arguments[record->argument % GATE_ARGUMENTS];
  switch (record->kind) {
  case RECORD_WRITE:
    memcpy(place_of(call, record), tape_data(record), record->size);
    break;
  case RECORD_STAGED_WRITE:
    playback->staged_write = record;
    break;
  case RECORD_SENT:
    payload_require(playback->hook, record->base ? (void *)record->base : playback->stage, record->offset,
                    *(const uint64_t *)tape_data(record));
    break;
  case RECORD_ALIAS:
    aliases_set(record->base, argument);
    break;
  case RECORD_ALLOCATE:
    aliases_allocate(record->base, record->offset);
    break;
  case RECORD_RELEASE:
    aliases_release(record->base);
    break;
  case RECORD_POINTER:
    *(uintptr_t *)argument = (uintptr_t)aliases_resolve(record->base) + record->offset;
    break;
  case RECORD_CHANGE:
    apply_change(place_of(call, record), tape_data(record));
    break;
  case RECORD_AWAIT:
    for (struct patience patience = {0}; window_rounds < record->offset;)
      patience_wait(&patience);
    break;
  case RECORD_ADVANCE:
    window_rounds++;
    break;
  case RECORD_CALLBACK:
    call_back(playback, record);
    break;
  case RECORD_UNSUPPORTED:
    refuse(call, "what that call gives cannot be stored");
  default:
    break;
  }
}

static long apply_records(struct playback *playback) {
  // The first round of changes to windows may have come before the call's steps, and others wait for it.
  bool may_be_early = true;
  for (;;) {
    const struct record *record = next_record(playback, playback->call->call);
    may_be_early &= record->kind == RECORD_STAGED_READ || record->kind == RECORD_CHANGE ||
                    record->kind == RECORD_ADVANCE || record->kind == RECORD_AWAIT;
    if (!may_be_early)
      skip_details(playback);
    if (record->kind == RECORD_RETURN)
      return record->offset;
    apply(playback, record);
    may_be_early &= record->kind != RECORD_ADVANCE;
  }
}

// Callbacks that MPI made between two calls come first on the tape.
static void repeat_staged_read(const struct gate_call *call, char *stage) {
  int depth = 0;
  const struct record *record = tape_after(NULL);
  for (; record && (depth || record->kind == RECORD_CALLBACK); record = tape_after(record))
    depth += (record->kind == RECORD_CALLBACK) - (record->kind == RECORD_CALLBACK_END);
  if (record && record->kind == RECORD_STAGED_READ && record->call == call->call &&
      record->offset <= LIBRARY_STAGE_SIZE)
    access_copy_in(stage, (void *)call->arguments[record->argument % GATE_ARGUMENTS], record->offset);
}

static bool is_poll(const struct gate_call *call) {
  return strchr(call->signature, 'f') || call->call == CALL_MPI_Testsome;
}

// Polls that found nothing are not on the tape.
static void report_miss(const struct gate_call *call) {
  for (int i = 0; call->signature[i]; i++) {
    char letter = call->signature[i];
    if (letter == 'f' || letter == 'o' || letter == 'x')
      *(int *)call->arguments[i] = letter == 'x' ? MPI_UNDEFINED : 0;
    if (letter == 'm')
      *(MPI_Message *)call->arguments[i] = MPI_MESSAGE_NULL;
  }
}

// Only the body knows what it logged as the argument.
static void adopt_argument(struct hook *hook) {
  const struct event *event = hook_peek(hook);
  if (event && event->kind == EVENT_begin)
    hook->argument = event->as.begin.argument;
  else if (event && event->kind == EVENT_call)
    hook->argument = event->as.call.argument;
}

long playback_call(const struct gate_call *call) {
  char stage[LIBRARY_STAGE_SIZE];
  struct playback playback = {.call = call, .hook = library_open_call(), .stage = stage};
  struct hook hook;
  if (!playback.hook && !is_poll(call))
    repeat_staged_read(call, stage);
  if (!library_enter(&hook, call->call, 0)) {
    if (!playback.hook)
      refuse(call, "it is called from inside another library's call");
    return apply_records(&playback);
  }
  playback.hook = &hook;
  adopt_argument(&hook);
  long result = MPI_SUCCESS;
  if (is_poll(call) && library_replay_miss(&hook)) {
    report_miss(call);
  } else if (call->is_logged) {
    hook_begin(&hook, NULL);
    playback.has_details = true;
    result = apply_records(&playback);
    hook_end(&hook, NULL, (int)result);
  } else {
    result = apply_records(&playback);
  }
  library_leave(&hook);
  const struct record *staged = playback.staged_write;
  if (staged)
    access_copy_out(place_of(call, staged), tape_data(staged), staged->size);
  return result;
}
