#include "runtime/probes/refiner.h"

#include "runtime/log/cursor.h"
#include "runtime/log/skipped.h"
#include "runtime/order/timing.h"
#include "runtime/os/clock.h"
#include "runtime/os/lock.h"
#include "runtime/probes/notes.h"
#include "runtime/process/options.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

// Added calls nest at most TIMED_DEPTH deep, but each earlier refinement may have added as many.
enum { MOST_CALLS = 8 * TIMED_DEPTH, LONG_STRETCH = 50 * MICROSECOND };

struct open_call_note {
  uint64_t frame;
  bool is_added;
};

struct refiner {
  struct cursor *cursor;
  const struct event *next; // null if it has yet to be read
  uint64_t passed;
  struct notes notes;
  // The latest anchor.
  uint64_t anchor_events;
  uint64_t anchor_clock;
  bool is_anchor_noted;

  uint64_t clock;
  uint64_t start_time;
  uint64_t cpu_time; // at the last long stretch, plus the clock's advance since

  uint32_t depth;
  uint32_t added_depth;
  struct open_call_note calls[MOST_CALLS];
};

struct refinement_request *refiner_request;
static RUNTIME_TLS struct refiner *own;

static _Noreturn void fail_for_memory(void) {
  os_message("cannot replay: out of address space");
  os_exit(STATUS_BAD_TRACE);
}

void refiner_open(const char *session_folder, uint32_t rank) {
  char path[PATH_MAX];
  (void)snprintf(path, sizeof path, "%s/" REFINEMENT_REQUEST_FILE, session_folder, rank);
  int descriptor = os_open(path, O_RDWR);
  if (descriptor < 0)
    return;
  refiner_request = os_map_file(descriptor, 0, (size_t)OS_CALL(lseek, descriptor, 0, SEEK_END), true);
  OS_CALL(close, descriptor);
  if (!refiner_request)
    fail_for_memory();
}

void refiner_finish(void) {
  if (refiner_request && refiner_request->may_be_remote)
    notes_publish();
}

static uint64_t read_cpu_time(void) {
  struct timespec time = {0};
  OS_CALL(clock_gettime, CLOCK_THREAD_CPUTIME_ID, &time);
  return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

void refiner_start_clock(void) {
  if (own)
    own->start_time = clock_now();
}

// A long stretch counts only as far as the thread had a core.
void refiner_stop_clock(void) {
  if (!own)
    return;
  uint64_t stretch = clock_now() - own->start_time;
  if (stretch > LONG_STRETCH) {
    uint64_t cpu_time = read_cpu_time();
    uint64_t used = cpu_time > own->cpu_time ? cpu_time - own->cpu_time : 0;
    stretch = used < stretch ? used : stretch;
    own->cpu_time = cpu_time - stretch;
  }
  own->cpu_time += stretch;
  own->clock += stretch;
}

void refiner_start_thread(const struct thread *self) {
  own = os_map(sizeof *own);
  if (!own)
    fail_for_memory();
  own->cursor = cursor_open(self->id + 1);
  own->notes.thread = self->id;
  own->cpu_time = read_cpu_time();
  refiner_start_clock();
}

void refiner_end_thread(void) {
  cursor_close(own->cursor);
  notes_close(&own->notes);
  os_unmap(own, sizeof *own);
  own = NULL;
}

static const struct event *peek(void) { return own->next = own->next ? own->next : cursor_next(own->cursor); }

static void pass(void) {
  own->next = NULL;
  own->passed++;
}

// An anchor is noted if an added event comes directly before or after it.
static void set_anchor(void) {
  bool follows_added_event =
      own->is_anchor_noted && own->notes.chunk && own->notes.chunk[own->notes.count - 1].kind != NOTE_ANCHOR;
  own->anchor_events = own->passed;
  own->anchor_clock = own->clock;
  own->is_anchor_noted = follows_added_event;
  if (follows_added_event)
    notes_add(&own->notes, NOTE_ANCHOR, own->passed, own->clock);
}

static void note(enum refinement_note_kind kind, uint64_t value) {
  if (!own->is_anchor_noted)
    notes_add(&own->notes, NOTE_ANCHOR, own->anchor_events, own->anchor_clock);
  own->is_anchor_noted = true;
  notes_add(&own->notes, kind, value, own->clock);
}

void refiner_pass_events(uint64_t count) {
  refiner_stop_clock();
  while (own->passed < count && peek())
    pass();
  set_anchor();
  refiner_start_clock();
}

// The next recorded event that could be an entry or a return here.
static const struct event *peek_call(void) {
  const struct event *event = NULL;
  while ((event = peek()) &&
         (event->kind == EVENT_polls || event->kind == EVENT_flush ||
          (event->kind == EVENT_retimed && event->as.retimed.position <= __partrace_tls.mark)))
    pass();
  return event;
}

static void leave_frames(uint64_t frame) {
  for (; own->depth && own->calls[own->depth - 1].frame <= frame; own->depth--) {
    if (own->calls[own->depth - 1].is_added) {
      own->added_depth--;
      note(NOTE_LEAVE, 0);
    } else if (peek_call() && own->next->kind == EVENT_leave) {
      pass();
      set_anchor();
    }
  }
  __partrace_tls.timed_frame = own->depth ? own->calls[own->depth - 1].frame : UINT64_MAX;
}

void refiner_leave(uint64_t frame) {
  refiner_stop_clock();
  leave_frames(frame);
  refiner_start_clock();
}

// Null if the recording timed no call of it.
static uint64_t *find_calls_left(uint64_t site) {
  struct refinement_function *first = refiner_request->functions;
  for (size_t count = refiner_request->function_count; count;) {
    struct refinement_function *middle = first + count / 2;
    if (middle->site == site)
      return &middle->recorded_calls;
    first = middle->site < site ? middle + 1 : first;
    count = middle->site < site ? count - count / 2 - 1 : count / 2;
  }
  return NULL;
}

static void introduce(const struct partrace_site *function) {
  static struct lock lock;
  volatile struct partrace_timing *timing = timing_of(function);
  const char *name = site_reference(&function->function);
  uint64_t number = definitions_site_number(function);
  lock_acquire(&lock);
  if (!timing->site_number) {
    timing->is_chosen = options_choose(refiner_request->globs, name ? name : "") != OPTION_EXCLUDES;
    if (timing->is_chosen)
      notes_define(function, number);
    timing->untimed = !timing->is_chosen && !find_calls_left(number);
    timing->site_number = number;
  }
  lock_release(&lock);
}

// A function that is not chosen is watched only until its recorded calls are used up.
static void count_recorded_call(volatile struct partrace_timing *timing) {
  uint64_t *left = timing->is_chosen ? NULL : find_calls_left(timing->site_number);
  if (left && __atomic_sub_fetch(left, 1, __ATOMIC_RELAXED) == 0)
    timing->untimed = true;
}

static void enter(const struct partrace_site *function, uint64_t frame) {
  volatile struct partrace_timing *timing = timing_of(function);
  if (!timing->site_number)
    introduce(function);
  const struct event *event = peek_call();
  bool is_recorded = event && event_is_entry(event->kind) &&
                     event_entered_function(event->kind, &event->as) == timing->site_number;
  if (is_recorded) {
    pass();
    set_anchor();
    count_recorded_call(timing);
  } else if (timing->is_chosen && own->added_depth < TIMED_DEPTH) {
    own->added_depth++;
    note(NOTE_ENTER, timing->site_number);
  } else {
    return;
  }
  own->calls[own->depth++] = (struct open_call_note){frame, !is_recorded};
  __partrace_tls.timed_frame = frame;
}

void refiner_enter(const struct partrace_site *function, uint64_t frame) {
  refiner_stop_clock();
  leave_frames(frame);
  if (own->depth < MOST_CALLS)
    enter(function, frame);
  refiner_start_clock();
}
