// The web viewer: an index of one trace, a server on the loopback interface, and the page that it serves.
// All of it runs in the calling thread, but for the opening of a large trace.
#ifndef PARTRACE_VIEWER_VIEWER_H
#define PARTRACE_VIEWER_VIEWER_H

#include "viewer-export/model/model.h"

// A command that prints JSON, which the page may have run in the background.
struct viewer_tool {
  const char *name;
  char **command;
  const char *value_option; // like "--on", if the page gives the command a value; else null
};

enum viewer_order { VIEWER_RUN, VIEWER_PAUSE, VIEWER_GO_TO, VIEWER_STEP };

enum viewer_replay_phase {
  VIEWER_REPLAY_MOVING,
  VIEWER_REPLAY_PAUSED,
  VIEWER_REPLAY_DEBUGGED, // gdb steers
  VIEWER_REPLAY_ENDED,
  VIEWER_REPLAY_FAILED
};

struct viewer_replay_thread {
  uint64_t events; // that it has replayed
  uint32_t pid;
  uint32_t attach_id; // for `partrace replay --attach`; 0 on another host
};

struct viewer_replay_status {
  enum viewer_replay_phase phase;
  const struct viewer_replay_thread *threads; // those that have events, by rank and number
  const char *output;                         // the end of what the replay has printed
};

// Steers the real processes of a replay. Neither function waits for them.
struct viewer_replay {
  void *context;
  // Going to an event and stepping name a thread.
  void (*order)(void *context, enum viewer_order order, const struct trace_thread *thread, uint64_t event);
  // The result lasts until the next call.
  struct viewer_replay_status (*observe)(void *context);
};

struct viewer_options {
  const char *folder;                 // absolute; used only if viewer_start is given no trace
  uint16_t port;                      // 0 for any
  const struct viewer_tool *tools;    // ends with a null name
  const struct viewer_replay *replay; // may be null
  // Adds overlays to the model of a job that has ended.
  bool (*add_overlays)(struct model *model, GError **error);
  // Names those overlays, so that a kept index is used only with the same ones. Null keeps no index.
  const char *edition;
  bool has_spec; // the tools check against one, so the findings that the trace keeps will not do
};

struct viewer;

// Starts to listen. The viewer takes the trace over; without one, it opens the folder while the page loads.
struct viewer *viewer_start(struct trace *trace, const struct viewer_options *options, GError **error);
const char *viewer_url(const struct viewer *viewer);
// A URL that leads there once, for a browser's command line, which other users can read.
const char *viewer_ticket_url(const struct viewer *viewer);
// Builds the index and serves, until SIGINT, SIGTERM or SIGHUP.
bool viewer_run(struct viewer *viewer, GError **error);
void viewer_free(struct viewer *viewer);

#endif
