#include "driver/partrace/replay/visit.h"

#include "driver/partrace/command.h"

#include <poll.h>
#include <sys/pidfd.h>
#include <unistd.h>

#define VISIT_FILE "visit"
#define LAUNCHER_FILE "launcher"

// In microseconds.
enum { SLEEP = 1000, TIME_TO_LEAVE = 2 * G_USEC_PER_SEC };

// A signal would also reach a process that has ended, until its parent reaps it.
static bool is_running(pid_t pid) {
  int handle = pidfd_open(pid, 0);
  if (handle < 0)
    return false;
  bool has_ended = poll(&(struct pollfd){.fd = handle, .events = POLLIN}, 1, 0) > 0;
  close(handle);
  return !has_ended;
}

struct visit_file *visit_invite(const struct session *session, bool is_forced) {
  if (session->launcher)
    session_write(session->folder, LAUNCHER_FILE, session->launcher, strlen(session->launcher));
  struct visit_file *file = session_map(session->folder, VISIT_FILE, sizeof *file);
  file->is_forced = is_forced;
  file->host = getpid();
  return file;
}

enum visit_state visit_find_wish(struct visit_file *file) {
  pid_t guest = file->guest;
  if (guest && !is_running(guest))
    visit_forget(file);
  return file->guest ? file->wish : VISIT_NONE;
}

void visit_forget(struct visit_file *file) {
  file->wish = file->state = VISIT_NONE;
  file->guest = 0;
}

void visit_dismiss(struct visit_file *file) {
  file->is_closed = true;
  if (visit_find_wish(file) != VISIT_NONE)
    kill(file->guest, SIGTERM);
  for (gint64 end = g_get_monotonic_time() + TIME_TO_LEAVE;
       visit_find_wish(file) != VISIT_NONE && g_get_monotonic_time() < end;)
    g_usleep(SLEEP);
}

static bool has_file(const char *folder, const char *name) {
  g_autofree char *path = g_build_filename(folder, name, NULL);
  return g_file_test(path, G_FILE_TEST_EXISTS);
}

// Each process of a steered replay maps its rank's file in the session's folder.
static bool find_session(struct visit *visit, const char *process_folder) {
  g_autofree char *maps = session_read(process_folder, "maps", NULL);
  g_autoptr(GRegex) steering = g_regex_new(" (/.*)/rank-([0-9]+)\\.steering\n", G_REGEX_RAW, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  if (!maps || !g_regex_match(steering, maps, 0, &match))
    return false;
  g_autofree char *rank = g_match_info_fetch(match, 2);
  visit->folder = g_match_info_fetch(match, 1);
  visit->rank = (uint32_t)g_ascii_strtoull(rank, NULL, 10);
  return has_file(visit->folder, VISIT_FILE);
}

// A forked child has the mappings of its rank too.
static bool find_process(struct visit *visit, const char *process_folder) {
  visit->control = session_map(visit->folder, SESSION_CONTROL_FILE, session_control_size(visit->rank + 1));
  visit->process = (pid_t)visit->control->ranks[visit->rank].pid;
  g_autofree char *first_thread = g_strdup_printf("task/%d", visit->process);
  return has_file(process_folder, first_thread);
}

struct visit *visit_find(const char *id) {
  guint64 thread = 0;
  if (!g_ascii_string_to_unsigned(id, 10, 1, G_MAXINT, &thread, NULL))
    command_fail(STATUS_USAGE, "--attach takes the number that `partrace view --replay` offers, not '%s'",
                 id);
  struct visit visit = {.thread = (pid_t)thread, .guest = getpid()};
  g_autofree char *process_folder = g_strdup_printf("/proc/%d", visit.thread);
  if (!g_file_test(process_folder, G_FILE_TEST_IS_DIR))
    command_fail(STATUS_USAGE,
                 "--attach %s: %s has no such process or thread; run this where the viewer runs, with the "
                 "number that it offers now",
                 id, g_get_host_name());
  if (!find_session(&visit, process_folder) || !find_process(&visit, process_folder))
    command_fail(STATUS_USAGE,
                 "--attach %s: that is no rank that `partrace view --replay` replays for you on this host",
                 id);
  g_autofree char *trace_link = g_build_filename(visit.folder, SESSION_TRACE_LINK, NULL);
  GError *error = NULL;
  visit.trace = g_file_read_link(trace_link, &error);
  command_check(error);
  visit.launcher = session_read(visit.folder, LAUNCHER_FILE, NULL);
  visit.file = session_map(visit.folder, VISIT_FILE, sizeof *visit.file);
  return g_memdup2(&visit, sizeof visit);
}

void visit_begin(const struct visit *visit) {
  pid_t other = 0;
  if (!atomic_compare_exchange_strong(&visit->file->guest, &other, visit->guest))
    command_fail(STATUS_USAGE, "--attach: another debugger is attached to that replay, by process %d", other);
  visit->file->rank = visit->rank;
  visit_wish(visit, VISIT_HELD, true);
  if (visit->file->state != VISIT_HELD)
    command_fail(STATUS_USAGE, "--attach: the viewer has just ended that replay");
}

void visit_wish(const struct visit *visit, enum visit_state wish, bool is_intact) {
  struct visit_file *file = visit->file;
  if (file->guest != visit->guest)
    return;
  file->is_intact = is_intact;
  file->wish = wish;
  while (file->guest == visit->guest && file->state != wish && !file->is_closed && is_running(file->host))
    g_usleep(SLEEP);
}

void visit_print_reason(const struct visit *visit) {
  if (visit->control->has_diverged)
    puts("partrace: the replay has diverged; the viewer's Output has the report");
  else if (*visit->file->reason)
    printf("partrace: %s\n", visit->file->reason);
  *visit->file->reason = 0;
}

bool visit_end(const struct visit *visit) {
  if (visit->file->is_closed && visit->file->guest == visit->guest)
    command_warn("the viewer has ended, and its replay with it");
  visit_wish(visit, VISIT_NONE, visit->file->is_intact);
  return !visit->control->has_diverged;
}
