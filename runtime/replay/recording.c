#include "runtime/replay/recording.h"

#include "runtime/debug/steering.h"
#include "runtime/log/cursor.h"
#include "runtime/log/format.h"
#include "runtime/os/system.h"
#include "runtime/probes/refiner.h"
#include "runtime/races/races.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_MODULES = 4096 };

struct recording recording;
static uintptr_t module_starts[MAX_MODULES];
static size_t module_count;

bool recording_had_module_at(uintptr_t start) {
  for (size_t i = 0; i < module_count; i++)
    if (module_starts[i] == start)
      return true;
  return false;
}

static bool join_session(const char *folder) {
  char path[PATH_MAX];
  (void)snprintf(path, sizeof path, "%s/" SESSION_CONTROL_FILE, folder);
  int descriptor = os_open(path, O_RDWR);
  size_t size = sizeof *recording.control + (recording.rank + 1) * sizeof *recording.status;
  recording.control = descriptor < 0 ? NULL : os_map_file(descriptor, 0, size, true);
  OS_CALL(close, descriptor);
  if (!recording.control || recording.rank >= recording.control->rank_count)
    return false;
  recording.status = &recording.control->ranks[recording.rank];
  steering_open(folder, recording.rank);
  races_open(folder, recording.rank);
  refiner_open(folder, recording.rank);
  (void)snprintf(path, sizeof path, "%s/" SESSION_PAYLOAD_LINK, folder);
  recording.is_alone = OS_CALL(access, path, F_OK) == 0;
  (void)snprintf(path, sizeof path, "%s/" SESSION_OUTPUT_FOLDER, folder);
  if (!realpath(path, recording.output_folder))
    return false;
  (void)snprintf(path, sizeof path, "%s/" SESSION_TRACE_LINK, folder);
  if (!realpath(path, recording.trace_folder))
    return false;
  (void)snprintf(path, sizeof path, "%s/" SESSION_NAME_LINK, folder);
  if (!realpath(path, recording.trace_name))
    memcpy(recording.trace_name, recording.trace_folder, sizeof recording.trace_name);
  return true;
}

static void read_process_event(const struct event *event) {
  static struct edge final_positions[LOG_MAX_LIST];
  switch (event->kind) {
  case EVENT_process:
    recording.pid = (uint32_t)event->as.process.pid;
    recording.stack_start = event->as.process.stack_start;
    recording.had_fixed_addresses = event->as.process.fixed_addresses;
    break;
  case EVENT_module:
    if (module_count < MAX_MODULES)
      module_starts[module_count++] = event->as.module.start;
    break;
  case EVENT_unsupported:
    if (!recording.first_unsupported[0])
      (void)snprintf(recording.first_unsupported, sizeof recording.first_unsupported, "%.*s",
                     (int)event->as.unsupported.name.size, event->as.unsupported.name.data);
    break;
  case EVENT_recording_stopped:
  case EVENT_size_limit:
    recording.is_whole = false;
    break;
  case EVENT_process_end:
    recording.final_positions = (struct edges){final_positions, event->as.process_end.edges.count};
    memcpy(final_positions, event->as.process_end.edges.items,
           recording.final_positions.count * sizeof(struct edge));
    break;
  default:
    break;
  }
}

static void start(void) {
  recording.is_whole = cursor_log_is_whole();
  struct cursor *cursor = cursor_open(LOG_PROCESS_STREAM);
  for (const struct event *event = NULL; (event = cursor_next(cursor));)
    read_process_event(event);
  cursor_close(cursor);

  uint32_t threads = 0;
  for (uint32_t stream = LOG_PROCESS_STREAM + 1; stream < cursor_stream_count(); stream++)
    threads += cursor_stream_has_events(stream);
  recording.status->threads_with_events = recording.status->threads_not_halted = threads;
  recording.status->pid = (uint32_t)OS_CALL(getpid);
  recording.status->state = RANK_RUNNING;
}

void recording_load(const char *session_folder, uint32_t rank) {
  recording.session_folder = session_folder;
  recording.rank = rank;
  if (!join_session(session_folder) || !cursor_load_log(recording.trace_folder, rank)) {
    os_message("cannot replay rank %u from %s; start a replay with `partrace replay`", rank, session_folder);
    os_exit(STATUS_BAD_TRACE);
  }
  start();
}

bool recording_load_child(const char *folder) {
  static struct session_rank own_status;
  steering_close();
  races_close();
  refiner_request = NULL;
  recording.is_child = true;
  recording.status = &own_status;
  recording.final_positions.count = 0;
  if (!cursor_load_log(folder, 0))
    return false;
  start();
  return true;
}
