// Runs before every constructor, and decides whether the process records, replays or just runs.
#include "runtime/debug/chaos.h"
#include "runtime/heap/heap.h"
#include "runtime/hooks/process/helpers.h"
#include "runtime/hooks/threads/life.h"
#include "runtime/log/definitions.h"
#include "runtime/order/directory.h"
#include "runtime/order/position.h"
#include "runtime/os/patience.h"
#include "runtime/probes/choice.h"
#include "runtime/probes/monitor.h"
#include "runtime/process/addresses.h"
#include "runtime/process/ending.h"
#include "runtime/process/facts.h"
#include "runtime/process/folder.h"
#include "runtime/process/fork.h"
#include "runtime/process/modules.h"
#include "runtime/process/options.h"
#include "runtime/process/process.h"
#include "runtime/replay/divergence.h"
#include "runtime/replay/follow.h"
#include "runtime/replay/recording.h"
#include "runtime/signals/signals.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/auxv.h>

static long original_pid;

bool process_is_original(void) { return OS_CALL(getpid) == original_pid; }
void process_become_child(void) { original_pid = OS_CALL(getpid); }
const char *process_output_folder(void) { return recording.output_folder; }
const char *process_trace_folder(void) { return recording.control ? recording.trace_folder : folder_path(); }
uint32_t process_recorded_pid(void) { return recording.control ? recording.pid : (uint32_t)original_pid; }

// Programs that this one starts are not part of the replay.
static void hide_session(char **environment) {
  char **kept = environment;
  for (; *environment; environment++)
    if (strncmp(*environment, SESSION_VARIABLE, strlen(SESSION_VARIABLE)) != 0)
      *kept++ = *environment;
  while (kept != environment)
    *kept++ = NULL;
}

static void start_replay(char **arguments, char **environment) {
  bool has_fixed_addresses = addresses_fix(arguments, environment);
  const char *rank = job_variable(environment, SESSION_RANK_VARIABLE);
  recording_load(job_variable(environment, SESSION_VARIABLE), rank ? (uint32_t)strtoul(rank, NULL, 10) : 0);
  hide_session(environment);
  if (!has_fixed_addresses || !recording.had_fixed_addresses)
    divergence_suspect("address randomisation could not be turned off, so addresses differ");
  addresses_set_stack_start(recording.stack_start);
  follow_init();
  mode_start(MODE_REPLAY);
}

static void start_recording(char **arguments, char **environment) {
  // The user of a set-user-id program must not choose where it writes.
  if (getauxval(AT_SECURE)) {
    os_message("warning: this run is not recorded, because the program has raised privileges");
    return;
  }
  options_parse(job_variable(environment, OPTIONS_VARIABLE));
  bool is_wanted = *options.record == '1';
  bool has_fixed_addresses = is_wanted && addresses_fix(arguments, environment);
  struct job job = job_identify(arguments, environment);
  helpers_find_parent(&job, environment);
  if (*options.help == '1' && job.rank == 0)
    options_print_help();
  if (job.rank == 0)
    options_warn_of_joined_pairs();
  if (!is_wanted || !folder_claim(&job))
    return;
  mode_start(MODE_RECORD);
  definitions_describe_events();
  facts_log(&job, arguments, environment, has_fixed_addresses);
  choice_log();
  if (*options.chaos)
    chaos_start(options.chaos, job.rank);
  int error = position_init_fences();
  if (error)
    writer_stop("the membarrier system call fails: %s", os_error_text(error));
  else if (!directory_init())
    writer_stop("too little address space; raise `ulimit -v`");
}

static void start(int count, char **arguments, char **environment) {
  (void)count;
  int saved_errno = errno;
  original_pid = OS_CALL(getpid);
  modules_connect_executable();
  thread_init();
  if (job_variable(environment, SESSION_VARIABLE) && !getauxval(AT_SECURE))
    start_replay(arguments, environment);
  else
    start_recording(arguments, environment);
  modules_scan();
  if (mode_get() != MODE_OFF) {
    if (mode_get() == MODE_RECORD)
      writer_flush_process();
    patience_init();
    heap_init();
    signals_init();
    ending_init();
    fork_init();
    monitor_start();
    life_start_main_thread();
  }
  errno = saved_errno;
}

__attribute__((section(".preinit_array"), used)) static void (*const preinit)(int, char **, char **) = start;
