// The scratch folder of one replay; runtime/log/session.h says what the runtime finds there.
#ifndef PARTRACE_DRIVER_REPLAY_SESSION_H
#define PARTRACE_DRIVER_REPLAY_SESSION_H

#include "runtime/log/session.h"
#include "viewer-export/trace/trace.h"

struct session {
  const struct trace *trace;
  char *folder;
  struct session_control *control;
};

// `output_folder` may be null. The folder is removed when this process exits.
struct session session_create(const struct trace *trace, const char *output_folder);

// Names something that has changed, in case the replay diverges. The first one counts.
void session_suspect(const struct session *session, const char *cause);

#endif
