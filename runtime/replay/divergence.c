#include "runtime/replay/divergence.h"

#include "runtime/debug/steering.h"
#include "runtime/log/definitions.h"
#include "runtime/replay/recording.h"
#include "runtime/replay/script.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum { PHRASE_SIZE = 1024 };

static const char *suspicion;

void divergence_suspect(const char *cause) {
  if (!suspicion)
    suspicion = cause;
}

static const char *name_operation(const struct event *event) {
  if (!event)
    return "no further event";
  switch (event->kind) {
  case EVENT_call:
    return call_descriptions[event->as.call.call % CALL_COUNT].name;
  case EVENT_begin:
    return call_descriptions[event->as.begin.call % CALL_COUNT].name;
  case EVENT_stall:
  case EVENT_transfer:
    return "an access to shared memory";
  case EVENT_thread_end:
    return "the end of the thread";
  case EVENT_signal:
    return "a signal";
  case EVENT_fault:
    return "a crash";
  case EVENT_end:
    return "the return of the open call";
  default:
    return event_describe(event->kind)->name;
  }
}

static void describe(char *phrase, const char *operation, const struct partrace_site *site, uint64_t tick) {
  int size = snprintf(phrase, PHRASE_SIZE, "%.200s", operation);
  if (site && site->file && site->function)
    size += snprintf(phrase + size, (size_t)(PHRASE_SIZE - size), " at %.500s:%u in %.200s",
                     (const char *)site_reference(&site->file), site->line,
                     (const char *)site_reference(&site->function));
  if (tick != NO_POSITION)
    (void)snprintf(phrase + size, (size_t)(PHRASE_SIZE - size), " (tick %" PRIu64 ")", tick);
}

static void guess_cause(char *phrase, const char *known) {
  const char *general = "an input that is not recorded (docs/replay.md lists them), a read of uninitialised "
                        "memory, or a race in code built without -fparallel-trace";
  const char *suspect = recording.control->suspicion[0] ? recording.control->suspicion : suspicion;
  size_t size = known ? (size_t)snprintf(phrase, PHRASE_SIZE, "%.400s; behind that, ", known) : 0;
  if (recording.first_unsupported[0])
    (void)snprintf(phrase + size, PHRASE_SIZE - size, "the run used %.495s, which is not replayable",
                   recording.first_unsupported);
  else
    (void)snprintf(phrase + size, PHRASE_SIZE - size, "%.495s", suspect ? suspect : general);
}

void divergence_report(struct thread *self, struct divergence divergence) {
  // Others may diverge as a consequence. The first reporter's exit ends them.
  if (atomic_exchange(&recording.control->has_diverged, true))
    for (;;)
      os_sleep(SECOND);
  static char expected[PHRASE_SIZE], actual[PHRASE_SIZE], cause[PHRASE_SIZE];
  const struct event *event = script_peek(self);
  describe(expected, divergence.expected ? divergence.expected : name_operation(event),
           event ? definitions_site(script_site_of(event)) : NULL,
           event ? script_tick_of(event) : NO_POSITION);
  describe(actual, divergence.actual, divergence.site, divergence.tick);
  guess_cause(cause, divergence.cause);
  os_message("REPLAY DIVERGED in rank %u, thread %u, at event %u.%u:%" PRIu64 "\n"
             "  expected:     %s\n"
             "  actual:       %s\n"
             "  likely cause: %s\n"
             "  next step:    `partrace info '%s'` lists unsupported calls and uninstrumented modules, and\n"
             "                `partrace dump --ranks %u --threads %u '%s'` shows what this thread did before",
             recording.rank, self->id, recording.rank, self->id, self->event_count, expected, actual, cause,
             recording.trace_name, recording.rank, self->id, recording.trace_name);
  steering_trap();
  os_exit(STATUS_DIVERGED);
}
