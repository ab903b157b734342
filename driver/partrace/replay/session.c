#include "driver/partrace/replay/session.h"

#include "driver/partrace/command.h"
#include "driver/partrace/replay/alone.h"
#include "driver/partrace/replay/relay.h"
#include "driver/partrace/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static void require(bool has_worked, const char *path) {
  if (!has_worked)
    command_fail(STATUS_IO_ERROR, "cannot create %s: %s", path, g_strerror(errno));
}

void *session_map(const char *folder, const char *name, size_t size) {
  g_autofree char *path = g_build_filename(folder, name, NULL);
  int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  require(descriptor >= 0 && (errno = posix_fallocate(descriptor, 0, (off_t)size)) == 0, path);
  void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  require(memory != MAP_FAILED, path);
  close(descriptor);
  return memory;
}

void session_write(const char *folder, const char *name, const void *data, size_t size) {
  g_autofree char *path = g_build_filename(folder, name, NULL);
  GError *error = NULL;
  g_file_set_contents_full(path, data, (gssize)size, G_FILE_SET_CONTENTS_CONSISTENT, 0600, &error);
  command_check(error);
}

char *session_read(const char *folder, const char *name, gsize *size) {
  g_autofree char *path = g_build_filename(folder, name, NULL);
  char *contents = NULL;
  g_file_get_contents(path, &contents, size, NULL);
  return contents;
}

void session_link(const char *folder, const char *name, const char *target) {
  g_autofree char *path = g_build_filename(folder, name, NULL);
  (void)unlink(path);
  require(symlink(target, path) == 0, path);
}

size_t session_control_size(uint32_t rank_count) {
  return sizeof(struct session_control) + rank_count * sizeof(struct session_rank);
}

static struct session open_session(const struct session_request *request, const char *folder) {
  const struct trace *trace = request->trace;
  struct session session = {
      .trace = trace,
      .processes = trace->processes,
      .is_alone = request->alone,
      .launcher = request->launcher,
      .folder = folder,
      .control = session_map(folder, SESSION_CONTROL_FILE, session_control_size(trace->rank_count))};
  if (request->alone) {
    session.processes = g_ptr_array_new();
    g_ptr_array_add(session.processes, (gpointer)request->alone);
  }
  return session;
}

// A site's launcher may start ranks on other hosts. They see the trace, but not our folder for temporary
// files.
static char *choose_parent(const struct session_request *request) {
  if (!request->launcher || request->alone)
    return NULL;
  char *beside_trace = g_path_get_dirname(request->trace->folder);
  return access(beside_trace, W_OK) == 0 ? beside_trace : access(".", W_OK) == 0 ? g_get_current_dir() : NULL;
}

const char *session_create_folder(const struct session_request *request) {
  g_autofree char *parent = choose_parent(request);
  return scratch_create(parent ? parent : g_get_tmp_dir());
}

struct session session_create(const struct session_request *request) {
  struct session session = open_session(request, session_create_folder(request));
  session.control->rank_count = request->trace->rank_count;
  session_link(session.folder, SESSION_TRACE_LINK, request->trace->folder);
  session_link(session.folder, SESSION_NAME_LINK, request->trace->path);
  g_autofree char *host = relay_identify_host();
  session_write(session.folder, SESSION_HOST_FILE, host, strlen(host));

  g_autofree char *output = request->output_folder
                                ? g_canonicalize_filename(request->output_folder, NULL)
                                : g_build_filename(session.folder, SESSION_OUTPUT_FOLDER, NULL);
  require(g_mkdir_with_parents(output, 0777) == 0, output);
  if (request->output_folder)
    session_link(session.folder, SESSION_OUTPUT_FOLDER, output);
  if (request->alone)
    alone_select(&session, request->alone->rank);
  return session;
}

void session_steer(struct session *session, const struct trace_process *debugged) {
  session->steering = g_new0(struct session_steering *, session->trace->rank_count);
  for (guint i = 0; i < session->processes->len; i++) {
    const struct trace_process *process = session->processes->pdata[i];
    g_autofree char *name = g_strdup_printf(SESSION_STEERING_FILE, process->rank);
    session->steering[process->rank] = session_map(session->folder, name, sizeof **session->steering);
  }
  session->debugged = debugged;
  if (debugged)
    session->steering[debugged->rank]->orders.is_debugged = true;
}

struct session session_join(const struct session_request *request, const char *folder) {
  struct session session = open_session(request, g_strdup(folder));
  session_steer(&session, NULL);
  return session;
}

void session_suspect(const struct session *session, const char *cause) {
  if (!session->control->suspicion[0])
    g_strlcpy(session->control->suspicion, cause, sizeof session->control->suspicion);
}

static const struct session_lane *lane_at(const struct session *session, const struct trace_thread *thread) {
  return &session->steering[thread->process->rank]->report.lanes[thread->lane % LOG_MAX_LANES];
}

const struct session_lane *session_lane_of(const struct session *session, const struct trace_thread *thread) {
  const struct session_lane *lane = lane_at(session, thread);
  return lane->state != LANE_EMPTY && lane->state != LANE_ENDED && lane->thread == thread->number ? lane
                                                                                                  : NULL;
}

uint64_t session_events_replayed(const struct session *session, const struct trace_thread *thread) {
  const struct session_lane *lane = lane_at(session, thread);
  const struct trace_thread *occupant = trace_find_thread(thread->process, lane->thread);
  if (lane->state == LANE_EMPTY || (occupant && occupant->first_tick < thread->first_tick))
    return 0;
  return occupant == thread ? lane->events : thread->event_count;
}

uint64_t session_events_shown(const struct session *session, const struct trace_thread *thread) {
  const struct session_call_goal *call = &session->steering[thread->process->rank]->orders.call;
  bool is_held_at_call =
      call->function && call->thread == thread->number && lane_at(session, thread)->state == LANE_HELD;
  return MAX(session_events_replayed(session, thread), is_held_at_call ? call->events : 0);
}
