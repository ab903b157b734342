#include "driver/partrace/replay/pilot.h"

#include "driver/partrace/command.h"
#include "driver/partrace/replay/flight.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SHOWN_OUTPUT = 8192, ORDERS_DESCRIPTOR = 3 };

struct pilot {
  struct flight_plan plan;
  size_t board_size;
  struct flight_order last;
  pid_t child; // 0 if there is none
  int pipe[2];
  int output;
  char shown_output[SHOWN_OUTPUT + 1];
};

static void require(bool has_worked) {
  if (!has_worked)
    command_fail(STATUS_IO_ERROR, "cannot start the replay: %s", g_strerror(errno));
}

// The child keeps none of the server's sockets, and the terminal's signals reach it through the viewer.
G_NORETURN static void fly(struct pilot *pilot) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ};
  for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
    (void)signal(signals[i], SIG_DFL);
  dup2(pilot->output, STDOUT_FILENO);
  dup2(pilot->output, STDERR_FILENO);
  pilot->plan.orders = dup2(pilot->pipe[0], ORDERS_DESCRIPTOR);
  fcntl(ORDERS_DESCRIPTOR, F_SETFD, FD_CLOEXEC);
  closefrom(ORDERS_DESCRIPTOR + 1);
  flight_run(&pilot->plan);
  exit(0);
}

static void take_off(struct pilot *pilot) {
  for (struct flight_order stale; read(pilot->pipe[0], &stale, sizeof stale) > 0;) {
  }
  memset(pilot->plan.board, 0, pilot->board_size);
  pilot->plan.board->taken = pilot->last.number;
  pilot->plan.first = pilot->last;
  require(ftruncate(pilot->output, 0) == 0);
  (void)fflush(NULL);
  pilot->child = fork();
  require(pilot->child >= 0);
  if (!pilot->child)
    fly(pilot);
}

static void keep_flying(struct pilot *pilot) {
  if (pilot->child && waitpid(pilot->child, NULL, WNOHANG) != 0)
    pilot->child = 0;
  bool comes_too_late = pilot->last.order == VIEWER_PAUSE && pilot->plan.board->taken;
  if (!pilot->child && pilot->plan.board->taken != pilot->last.number && !comes_too_late)
    take_off(pilot);
}

static void give_order(void *context, enum viewer_order order, const struct trace_thread *thread,
                       uint64_t event) {
  struct pilot *pilot = context;
  struct flight_order next = {order, {thread, .index = event}, pilot->last.number + 1};
  if (!pilot->child || write(pilot->pipe[1], &next, sizeof next) == sizeof next)
    pilot->last = next;
  keep_flying(pilot);
}

static const char *read_output(struct pilot *pilot) {
  off_t end = lseek(pilot->output, 0, SEEK_END);
  ssize_t size = pread(pilot->output, pilot->shown_output, SHOWN_OUTPUT, MAX(0, end - SHOWN_OUTPUT));
  for (ssize_t i = 0; i < size; i++)
    if (!pilot->shown_output[i])
      pilot->shown_output[i] = ' ';
  pilot->shown_output[MAX(size, 0)] = 0;
  return pilot->shown_output;
}

static enum viewer_replay_phase find_phase(const struct pilot *pilot) {
  const struct flight_board *board = pilot->plan.board;
  if (!pilot->child)
    return board->has_ended_well ? VIEWER_REPLAY_ENDED : VIEWER_REPLAY_FAILED;
  if (board->is_debugged)
    return VIEWER_REPLAY_DEBUGGED;
  return board->taken == pilot->last.number && board->is_paused ? VIEWER_REPLAY_PAUSED : VIEWER_REPLAY_MOVING;
}

static struct viewer_replay_status observe(void *context) {
  struct pilot *pilot = context;
  keep_flying(pilot);
  return (struct viewer_replay_status){find_phase(pilot), pilot->plan.board->threads, read_output(pilot)};
}

struct viewer_replay pilot_new(const struct session_request *request, bool is_forced) {
  struct pilot *pilot = g_new0(struct pilot, 1);
  pilot->board_size = sizeof(struct flight_board);
  for (guint i = 0; i < request->trace->processes->len; i++)
    pilot->board_size += ((const struct trace_process *)request->trace->processes->pdata[i])->threads->len *
                         sizeof(struct viewer_replay_thread);
  void *board = mmap(NULL, pilot->board_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  pilot->output = memfd_create("replay", MFD_CLOEXEC);
  require(board != MAP_FAILED && pilot->output >= 0 && fcntl(pilot->output, F_SETFL, O_APPEND) == 0 &&
          pipe2(pilot->pipe, O_CLOEXEC | O_NONBLOCK) == 0);
  pilot->plan = (struct flight_plan){*request, is_forced, .board = board};
  pilot->last = (struct flight_order){VIEWER_PAUSE, .number = 1};
  return (struct viewer_replay){pilot, give_order, observe};
}

void pilot_free(const struct viewer_replay *replay) {
  struct pilot *pilot = replay->context;
  if (pilot->child && kill(pilot->child, SIGTERM) == 0)
    (void)TEMP_FAILURE_RETRY(waitpid(pilot->child, NULL, 0));
  munmap(pilot->plan.board, pilot->board_size);
  close(pilot->pipe[0]);
  close(pilot->pipe[1]);
  close(pilot->output);
  g_free(pilot);
}
