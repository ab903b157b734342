// The control file of a trace, to which `partrace ctl` appends a line for each request:
//
//   ACTION <tab> RANKS <tab> GLOBS <newline>
//
// Empty RANKS stand for all. A rank confirms each line that concerns it with a `selection` event.
#ifndef PARTRACE_LOG_CONTROL_H
#define PARTRACE_LOG_CONTROL_H

#define TRACE_CONTROL_FILE "control"

enum { CONTROL_MAX_SIZE = 256 * 1024, CONTROL_MAX_REQUESTS = 4096 };

// X(name, description)
#define CONTROL_ACTIONS(X)                                                                                   \
  X(reset, "Go back to the choice that the job started with")                                                \
  X(only, "Time these functions and no others, as the functions option does")                                \
  X(on, "Time these functions too, however short they are")                                                  \
  X(off, "Stop timing these functions")

enum control_action {
#define ACTION(name, description) CONTROL_##name,
  CONTROL_ACTIONS(ACTION)
#undef ACTION
      CONTROL_ACTION_COUNT
};

static inline const char *control_action_name(enum control_action action) {
#define ACTION(name, description) #name,
  static const char *const names[] = {CONTROL_ACTIONS(ACTION)};
#undef ACTION
  return names[action];
}

#endif
