#include "runtime/hooks/expect.h"

#include "runtime/log/definitions.h"
#include "runtime/order/position.h"
#include "runtime/replay/divergence.h"
#include "runtime/replay/follow.h"
#include "runtime/replay/script.h"
#include "runtime/signals/signals.h"

#include <errno.h>

void hook_diverge(struct hook *hook, const char *expected, const char *actual, const char *cause) {
  divergence_report(hook->thread,
                    (struct divergence){.actual = actual ? actual : call_descriptions[hook->call].name,
                                        .site = hook->site,
                                        .tick = position_of(hook->thread),
                                        .expected = expected,
                                        .cause = cause});
}

const struct event *hook_peek(struct hook *hook) {
  int saved_errno = errno;
  if (hook->begun && !hook->awaited)
    signals_replay_in_call(hook->thread);
  const struct event *event = script_peek(hook->thread);
  errno = saved_errno;
  return event;
}

// A handler that jumped out of the call has done so again by now, which leaves cancellation.
void expect_cancellation(struct hook *hook) {
  const struct event *event = script_peek(hook->thread);
  if (!event)
    return;
  bool is_end = event->kind == EVENT_end && event->as.end.result == RESULT_ABANDONED;
  bool is_call = event->kind == EVENT_call && event->as.call.result == RESULT_ABANDONED;
  if (hook->is_abandoned || !(is_end || is_call) || script_tick_of(event) != position_of(hook->thread))
    return;
  follow_edges(is_end ? event->as.end.edges : event->as.call.edges);
  REAL(pthread_exit)(PTHREAD_CANCELED);
}

static const struct event *expect_kind(struct hook *hook, enum event_kind kind) {
  const struct event *event = hook_peek(hook);
  if (!event)
    follow_halt(hook->thread);
  // The real call, which replay does not make, crashed.
  if (event->kind == EVENT_fault && hook->begun)
    signals_replay_fault(hook->thread, event);
  expect_cancellation(hook);
  if (event->kind != kind)
    hook_diverge(hook, NULL, NULL, "the program took another path");
  return event;
}

static void expect_same_call(struct hook *hook, uint64_t call, uint64_t site, uint64_t argument) {
  if (call != hook->call || site != definitions_site_number(hook->site))
    hook_diverge(hook, NULL, NULL, "the program took another path");
  if (argument != hook->argument)
    hook_diverge(hook, NULL, NULL,
                 call_descriptions[call].role == ROLE_output
                     ? "the program writes other bytes than it did"
                     : "the call has other arguments or data than it had");
}

void expect_step(struct hook *hook, enum event_kind kind) {
  const struct event *event = expect_kind(hook, kind);
  if (script_tick_of(event) != position_of(hook->thread))
    hook_diverge(hook, NULL, NULL, "the program took another path");
  struct edges edges = event->as.step.edges;
  if (kind == EVENT_call) {
    expect_same_call(hook, event->as.call.call, event->as.call.site, event->as.call.argument);
    edges = event->as.call.edges;
  } else if (kind == EVENT_begin) {
    expect_same_call(hook, event->as.begin.call, event->as.begin.site, event->as.begin.argument);
    edges = event->as.begin.edges;
  } else if (kind == EVENT_end) {
    edges = event->as.end.edges;
  }
  int saved_errno = errno;
  follow_edges(edges);
  errno = saved_errno;
}

void expect_detail(struct hook *hook, enum event_kind kind, void *fields) {
  static const size_t sizes[] = {
#define EVENT(name, description, fields) sizeof(struct event_##name),
#include "runtime/log/events.def"
#undef EVENT
  };
  memcpy(fields, &expect_kind(hook, kind)->as, sizes[kind]);
}

void expect_data(struct hook *hook, struct bytes recorded, void *data, size_t size) {
  if (recorded.size != size)
    hook_diverge(hook, NULL, NULL, "the call asks for another amount of data than it did");
  if (size)
    memcpy(data, recorded.data, size);
}
