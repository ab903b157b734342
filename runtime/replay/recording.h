// The recording that this process replays, and its place in the replay session.
#ifndef PARTRACE_REPLAY_RECORDING_H
#define PARTRACE_REPLAY_RECORDING_H

#include "runtime/log/events.h"
#include "runtime/log/session.h"

#include <limits.h>
#include <stdbool.h>

struct recording {
  const char *session_folder;
  char trace_folder[PATH_MAX];
  char trace_name[PATH_MAX]; // for messages: that folder, or the pack that it came from
  char output_folder[PATH_MAX];
  uint32_t rank;
  uint32_t pid;
  uintptr_t stack_start;
  bool had_fixed_addresses;
  bool is_child; // forked by the rank or another child
  bool is_alone; // the job's other ranks are not running
  // Every event that a thread completed is there, so it may safely run on past its last one.
  bool is_whole;
  char first_unsupported[128];
  struct edges final_positions;
  struct session_control *control;
  struct session_rank *status;
};

extern __attribute__((visibility("hidden"))) struct recording recording;

// Ends the process with status 65 if the session or its trace cannot be read.
void recording_load(const char *session_folder, uint32_t rank);
// In a forked child: goes on with its own log, and a status that nobody else sees. False if there is none.
bool recording_load_child(const char *folder);

// Whether the recording had a module at this address.
bool recording_had_module_at(uintptr_t start);

#endif
