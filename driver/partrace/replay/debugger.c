#include "driver/partrace/replay/debugger.h"

#include "driver/partrace/command.h"
#include "driver/partrace/replay/binaries.h"
#include "driver/partrace/replay/debuggee.h"
#include "driver/partrace/replay/gdb.h"
#include "driver/partrace/replay/job.h"
#include "driver/partrace/replay/questions.h"
#include "driver/partrace/replay/rank.h"

#include <errno.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#define START_REQUEST "start"

enum { POLL_MILLISECONDS = 20, READ_SIZE = 4096, TIME_TO_END = 2 * G_USEC_PER_SEC };

static int open_socket(const char *path, bool listens) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  if (g_strlcpy(address.sun_path, path, sizeof address.sun_path) >= sizeof address.sun_path)
    command_fail(STATUS_USAGE, "%s is too long for a socket; set TMPDIR to a shorter path", path);
  int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const struct sockaddr *generic = (const struct sockaddr *)&address;
  if (descriptor < 0 || (listens ? bind(descriptor, generic, sizeof address) || listen(descriptor, SOMAXCONN)
                                 : connect(descriptor, generic, sizeof address)))
    command_fail(STATUS_IO_ERROR, "cannot use %s: %s", path, g_strerror(errno));
  return descriptor;
}

// Each side of a connection writes once, and then shuts its half.
static char *read_all(int connection) {
  GString *text = g_string_new(NULL);
  char piece[READ_SIZE];
  for (ssize_t size = 0; (size = read(connection, piece, sizeof piece)) > 0;)
    g_string_append_len(text, piece, size);
  return g_string_free(text, false);
}

void debugger_start_rank(const char *socket_path) {
  gdb_restore_output();
  int connection = open_socket(socket_path, false);
  dprintf(connection, START_REQUEST);
  shutdown(connection, SHUT_WR);
  g_auto(GStrv) rank_and_folder = g_strsplit(read_all(connection), " ", 2);
  if (g_strv_length(rank_and_folder) != 2)
    command_fail(STATUS_BAD_TRACE, "the replay could not start");
  rank_start_debugged(rank_and_folder[1], (uint32_t)g_ascii_strtoull(rank_and_folder[0], NULL, 10));
}

struct session debugger_create_session(const struct debugger *debugger, const struct session_request *request,
                                       const struct trace_process *debugged) {
  struct session session = session_create(request);
  session_suspect(&session, debugger->base.control->suspicion);
  session_steer(&session, debugged);
  return session;
}

static void supervise_run(const struct debugger *debugger, int connection) {
  struct ucred peer;
  getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
  struct event_name stop_at = debugger->stop_at;
  g_autofree char *goal = session_read(debugger->base.folder, DEBUGGER_GOAL_FILE, NULL);
  if (goal && *goal)
    stop_at = halt_parse_event(debugger->request.trace, "goto", goal);
  session_write(debugger->base.folder, DEBUGGER_GOAL_FILE, "", 0);

  struct session session = debugger_create_session(debugger, &debugger->request, debugger->process);
  session_link(debugger->base.folder, DEBUGGER_RUN_LINK, session.folder);
  debuggee_supervise(&session, stop_at.thread ? halt_at_event(&session, stop_at) : NULL, peer.pid,
                     connection);
  if (session.control->has_diverged)
    debugger->base.control->has_diverged = true;
}

// The terminal's signals are for the debugger alone.
G_NORETURN static void answer(const struct debugger *debugger, int connection, const char *request) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  (void)signal(SIGTTOU, SIG_IGN);
  if (g_str_equal(request, START_REQUEST)) {
    supervise_run(debugger, connection);
  } else {
    dup2(connection, STDOUT_FILENO);
    dup2(connection, STDERR_FILENO);
    questions_answer(debugger, request);
  }
  exit(0);
}

static gboolean interrupt_supervisor(gpointer pid, gpointer unused, gpointer unused_too) {
  (void)unused;
  (void)unused_too;
  kill(GPOINTER_TO_INT(pid), SIGTERM);
  return true;
}

// A run ends soon after its debugger, unless that has detached from it, as it does to follow a forked child.
static int serve(const struct debugger *debugger, int listener, GPid gdb) {
  sigset_t endings;
  sigemptyset(&endings);
  sigaddset(&endings, SIGTERM);
  sigaddset(&endings, SIGHUP);
  sigset_t blocked = endings;
  sigaddset(&blocked, SIGINT);
  sigaddset(&blocked, SIGQUIT);
  sigprocmask(SIG_BLOCK, &blocked, NULL);
  gint64 deadline = G_MAXINT64;
  int result = 0;
  int failure = 0; // the last run's, if it could not start
  g_autoptr(GHashTable) supervisors = g_hash_table_new(NULL, NULL);
  // The sweepers of scratch folders are children too, and outlast these.
  g_autoptr(GHashTable) children = g_hash_table_new(NULL, NULL);
  g_hash_table_add(children, GINT_TO_POINTER(gdb));
  while (g_hash_table_size(children)) {
    int status = 0;
    pid_t pid = waitpid(-1, &status, WNOHANG);
    g_hash_table_remove(children, GINT_TO_POINTER(pid));
    if (pid > 0 && pid == gdb) {
      result = WIFSIGNALED(status) ? JOB_SIGNAL_STATUS + WTERMSIG(status) : WEXITSTATUS(status);
      gdb = 0;
      deadline = g_get_monotonic_time() + TIME_TO_END;
    }
    if (g_get_monotonic_time() > deadline)
      g_hash_table_foreach_remove(supervisors, interrupt_supervisor, NULL);
    if (g_hash_table_remove(supervisors, GINT_TO_POINTER(pid)) && WIFEXITED(status))
      failure = WEXITSTATUS(status);
    if (sigtimedwait(&endings, NULL, &(struct timespec){0}) > 0 && gdb)
      kill(gdb, SIGTERM);
    if (pid || poll(&(struct pollfd){.fd = listener, .events = POLLIN}, 1, POLL_MILLISECONDS) <= 0)
      continue;
    int connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    g_autofree char *request = read_all(connection);
    pid_t child = connection < 0 ? -1 : fork();
    if (child == 0)
      answer(debugger, connection, request);
    if (child > 0 && g_str_equal(request, START_REQUEST))
      g_hash_table_add(supervisors, GINT_TO_POINTER(child));
    if (child > 0)
      g_hash_table_add(children, GINT_TO_POINTER(child));
    close(connection);
  }
  return failure ? failure : result;
}

int debugger_run(struct debugger *debugger) {
  struct session_request base = {.trace = debugger->request.trace, .alone = debugger->request.alone};
  debugger->base = session_create(&base);
  binaries_check(&debugger->base, debugger->is_forced);
  g_autofree char *library_folder = NULL;
  g_autofree char *executable = binaries_stage(&debugger->base, debugger->process, &library_folder);
  g_autofree char *socket_path = g_build_filename(debugger->base.folder, "socket", NULL);
  int listener = open_socket(socket_path, true);
  (void)signal(SIGCHLD, SIG_DFL);
  (void)fflush(stdout);
  const struct visit *visit = debugger->visit;
  if (visit) {
    visit_begin(visit);
    session_link(debugger->base.folder, DEBUGGER_RUN_LINK, visit->folder);
  }
  int status = serve(debugger, listener, gdb_start(debugger, executable, socket_path));
  if (visit && !visit_end(visit))
    return STATUS_DIVERGED;
  return debugger->base.control->has_diverged ? STATUS_DIVERGED : status;
}
