#include "driver/partrace/replay/writer.h"

#include "driver/partrace/command.h"
#include "driver/partrace/replay/causes.h"
#include "driver/partrace/replay/supervisor.h"
#include "driver/partrace/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

// A running thread polls at least this often, and then makes its position known.
enum { MOST_UNKNOWN_TICKS = 1 << 23 };

// It has not passed its next event.
static uint64_t furthest_position(const struct trace_thread *thread, uint64_t events, uint64_t position) {
  struct trace_cursor *cursor = trace_cursor_open(thread->process, thread);
  uint64_t tick = CAUSES_NO_TICK;
  for (const struct trace_event *event = NULL;
       tick == CAUSES_NO_TICK && (event = trace_cursor_next(cursor, NULL));)
    if (event->index >= events)
      tick = causes_tick_of(event);
  trace_cursor_close(cursor);
  return MIN(tick, position + MOST_UNKNOWN_TICKS);
}

static struct cut *cut_like_run(const struct session *run, const struct trace_process *process,
                                const GArray *lanes) {
  struct cut *cut = cut_new(run->trace);
  for (guint index = 0; index < lanes->len; index++) {
    struct writer_lane lane = g_array_index(lanes, struct writer_lane, index);
    const struct session_lane *report = &run->steering[process->rank]->report.lanes[index];
    const struct trace_thread *thread = trace_find_thread(process, report->thread);
    if (!thread || report->state == LANE_EMPTY)
      continue;
    cut_include_events(cut, thread, report->events);
    cut_reach(cut, process->rank, index,
              lane.may_be_beyond ? furthest_position(thread, report->events, lane.position) : lane.position);
  }
  return cut;
}

// The second replay repeats the program's output, which nobody wants to see.
static struct verdict run_silently(const struct session *session, struct halt *halt) {
  int answer = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
  int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
  if (answer < 0 || nowhere < 0)
    command_fail(STATUS_IO_ERROR, "cannot start the second replay: %s", g_strerror(errno));
  dup2(nowhere, STDOUT_FILENO);
  dup2(nowhere, STDERR_FILENO);
  struct verdict verdict = supervisor_run(session, halt);
  dup2(answer, STDOUT_FILENO);
  dup2(answer, STDERR_FILENO);
  return verdict;
}

static void print_write(uint32_t rank, const struct session_watch *watch, const struct session_write *write) {
  if (!write->count) {
    printf("No instrumented code has written 0x%" PRIx64 " so far. Initial values, writes by uninstrumented "
           "libraries, and variables that only one thread can reach are not seen.\n",
           watch->address);
    return;
  }
  g_autoptr(GString) place = g_string_new(NULL);
  text_append(place, write->function, -1);
  text_append_position(g_string_append(place, " at "), write->file, write->line, 0);
  printf("0x%" PRIx64 " was last written by thread %u.%u in %s, after event %u.%u:%" PRIu64 "\n",
         watch->address, rank, write->thread, place->str, rank, write->thread, write->events - 1);
  if (!write->left_seen_value)
    puts("That write left another value: uninstrumented code, such as a library, has changed it since.");
}

void writer_print(const struct debugger *debugger, const struct session *run,
                  const struct session_watch *watch, const GArray *lanes) {
  struct session_request request = debugger->request;
  request.output_folder = NULL;
  struct session session = debugger_create_session(debugger, &request, NULL);
  struct session_steering *steering = session.steering[debugger->process->rank];
  steering->orders.watch = *watch;
  for (guint index = 0; index < lanes->len; index++)
    steering->orders.lanes[index].certain_position = g_array_index(lanes, struct writer_lane, index).position;
  struct verdict verdict =
      run_silently(&session, halt_at_cut(&session, cut_like_run(run, debugger->process, lanes)));
  if (!verdict.has_arrived)
    command_fail(verdict.status, "the second replay did not get here (status %d)", verdict.status);
  print_write(debugger->process->rank, watch, &steering->report.last_write);
}
