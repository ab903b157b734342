// Reads a process's wrapped calls in order of time, each with the events that belong to it.
#ifndef PARTRACE_CHECKS_CALLS_H
#define PARTRACE_CHECKS_CALLS_H

#include "viewer-export/findings/findings.h"
#include "viewer-export/trace/cursor.h"

// A call, or a remark about one, as a finding names it.
struct place {
  struct finding_event event;
  const struct trace_site *site;
  const struct trace_call *function;
};

struct seen_call {
  struct place place;
  uint64_t object;
  uint64_t argument;
  bool is_missed_poll;
  void *data; // the listener's
};

struct seen_thread {
  const struct trace_thread *thread;
  GArray *calls;        // of struct seen_call: the open ones, outermost first
  GPtrArray *functions; // of const struct trace_site *: the timed ones that it is in, outermost first
  void *data;           // the listener's
};

struct call_listener {
  void *(*start_thread)(void *context, const struct trace_thread *thread);
  // False ends the reading.
  bool (*begin)(void *context, struct seen_thread *thread, struct seen_call *call);
  void (*end)(void *context, struct seen_thread *thread, struct seen_call *call, int64_t result);
  // Any other event. `call` is the innermost open one, or null.
  void (*detail)(void *context, struct seen_thread *thread, struct seen_call *call,
                 const struct trace_event *event);
  // After all events.
  void (*finish_thread)(void *context, struct seen_thread *thread);
};

bool calls_read(const struct trace_process *process, const struct call_listener *listener, void *context,
                GError **error);

static inline bool calls_takes_lock(enum call_role role) {
  return role == ROLE_lock || role == ROLE_read_lock || role == ROLE_write_lock;
}

static inline uint32_t place_rank(const struct place *place) { return place->event.thread->process->rank; }
// Like "rank 2", "thread 1" or "rank 2, thread 1", as much as tells it apart. The caller frees it.
char *calls_name_thread(const struct trace_thread *thread);
// A location whose label is the thread's name and then the text.
struct finding_location *place_add(struct finding *finding, const struct place *place, const char *format,
                                   ...) G_GNUC_PRINTF(3, 4);

#endif
