#include "viewer-export/refine/weaver.h"

#include "runtime/log/skipped.h"

// An added call is over once its return is noted, and leaves the stack when it is on top.
enum frame { FRAME_RECORDED, FRAME_ADDED, FRAME_OVER };
#define CLOSED_EARLY G_MAXUINT

struct weaver {
  struct transcript *transcript;
  struct note_reader notes;
  GByteArray *stack;  // of enum frame
  GArray *added;      // of guint: where on the stack each added call is whose return is yet to be noted
  uint64_t last_time; // of what has been written
  uint64_t call_count;
};

static bool top_is(const struct weaver *weaver, enum frame frame) {
  return weaver->stack->len && weaver->stack->data[weaver->stack->len - 1] == frame;
}

static void push(struct weaver *weaver, enum frame frame) {
  g_byte_array_append(weaver->stack, &(guint8){frame}, 1);
}

static void pop(struct weaver *weaver) { g_byte_array_set_size(weaver->stack, weaver->stack->len - 1); }

static void leave_finished_calls(struct weaver *weaver, uint64_t time) {
  for (; top_is(weaver, FRAME_OVER); pop(weaver))
    transcript_add(weaver->transcript, time, EVENT_leave, &(struct event_leave){0});
}

// The recorded call around them returns, or the thread ends.
static void leave_added_calls(struct weaver *weaver, uint64_t time) {
  guint kept = weaver->stack->len;
  for (; kept && weaver->stack->data[kept - 1] != FRAME_RECORDED; kept--)
    weaver->stack->data[kept - 1] = FRAME_OVER;
  for (guint i = weaver->added->len; i && g_array_index(weaver->added, guint, i - 1) >= kept; i--)
    g_array_index(weaver->added, guint, i - 1) = CLOSED_EARLY;
  leave_finished_calls(weaver, time);
}

static void add_event(struct weaver *weaver, const struct refinement_note *note, uint64_t time) {
  if (note->kind == NOTE_ENTER) {
    g_array_append_val(weaver->added, weaver->stack->len);
    push(weaver, FRAME_ADDED);
    weaver->call_count++;
    transcript_add(weaver->transcript, time, EVENT_estimated_enter,
                   &(struct event_estimated_enter){.function = note->value});
  } else if (weaver->added->len) {
    guint place = g_array_index(weaver->added, guint, weaver->added->len - 1);
    g_array_set_size(weaver->added, weaver->added->len - 1);
    if (place != CLOSED_EARLY)
      weaver->stack->data[place] = FRAME_OVER;
    leave_finished_calls(weaver, time);
  }
  weaver->last_time = time;
}

// Adds what follows an anchor, up to the next one. After a thread's last, nothing says how to scale the
// times.
static void add_stretch(struct weaver *weaver, uint64_t end_time) {
  uint64_t start_clock = notes_take(&weaver->notes)->clock;
  uint64_t start_time = weaver->last_time;
  double room = end_time > start_time ? (double)(end_time - start_time) : 0;
  struct note_reader ahead = weaver->notes;
  const struct refinement_note *note = NULL;
  uint64_t end_clock = start_clock;
  while ((note = notes_take(&ahead)) && (end_clock = note->clock, note->kind != NOTE_ANCHOR)) {
  }
  double scale = end_clock > start_clock ? room / (double)(end_clock - start_clock) : 0;
  if (!note)
    scale = MIN(scale, 1);
  while ((note = notes_peek(&weaver->notes)) && note->kind != NOTE_ANCHOR) {
    double offset = (double)(note->clock - start_clock) * scale;
    add_event(weaver, notes_take(&weaver->notes), start_time + (uint64_t)MIN(offset, room));
  }
}

static void add_before(struct weaver *weaver, uint64_t index, uint64_t end_time) {
  for (const struct refinement_note *anchor = NULL;
       (anchor = notes_peek(&weaver->notes)) && anchor->value <= index;)
    add_stretch(weaver, end_time);
}

static void copy_event(struct weaver *weaver, const struct trace_event *event) {
  uint64_t time = weaver->transcript->time;
  add_before(weaver, event->index,
             time - (event->kind == EVENT_transfer ? MIN(time, event->as.transfer.wait_time) : 0));
  if (event->kind == EVENT_leave || event->kind == EVENT_thread_end)
    leave_added_calls(weaver, time);
  transcript_copy(weaver->transcript);
  weaver->last_time = time;
  if (event_is_entry(event->kind)) {
    push(weaver, FRAME_RECORDED);
  } else if (event->kind == EVENT_leave && weaver->stack->len) {
    pop(weaver);
    leave_finished_calls(weaver, time);
  }
}

uint64_t weaver_write_thread(struct transcript *transcript, struct note_reader notes) {
  const struct trace_thread *thread = transcript->stream.thread;
  const struct trace_process *process = thread->process;
  struct weaver weaver = {transcript, notes, g_byte_array_new(),
                          .added = g_array_new(false, false, sizeof(guint))};
  for (const struct trace_event *event = NULL; (event = transcript_read(transcript));)
    copy_event(&weaver, event);
  add_before(&weaver, UINT64_MAX,
             weaver.last_time + process->last_time - MIN(process->last_time, thread->last_time));
  if (process->ending && process->ending->how == ENDING_EXIT && process->ending->thread == thread->number)
    leave_added_calls(&weaver, weaver.last_time);
  g_byte_array_unref(weaver.stack);
  g_array_unref(weaver.added);
  return weaver.call_count;
}
