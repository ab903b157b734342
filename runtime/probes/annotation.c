// The steps that all annotations share, and the two that need nothing else: marks and counters.
#include "runtime/probes/annotation.h"

#include "runtime/hooks/expect.h"
#include "runtime/log/counter_value.h"
#include "runtime/log/definitions.h"
#include "runtime/order/journal.h"
#include "runtime/order/position.h"
#include "runtime/os/clock.h"
#include "runtime/replay/script.h"

#include <errno.h>

bool annotation_enter(struct hook *hook) {
  if (!hook_enter(hook, CALL_annotation, NULL, 0))
    return false;
  hook->has_ended = true; // it logs no call, however it is left
  return true;
}

uint64_t annotation_label(struct hook *hook, enum label_category category, const char *name) {
  if (mode_get() != MODE_RECORD)
    return 0;
  journal_open(hook->thread);
  uint64_t label = labels_number(category, name, "");
  journal_close(hook->thread);
  return label;
}

uint64_t annotation_site(struct hook *hook) {
  if (mode_get() != MODE_RECORD)
    return 0;
  journal_open(hook->thread);
  uint64_t site = definitions_site_number(hook->site);
  journal_close(hook->thread);
  return site;
}

// The encoder is quick only for a constant kind.
static void append(struct thread *self, enum event_kind kind, uint64_t time, const void *fields) {
  if (kind == EVENT_region_begin)
    journal_append(self, EVENT_region_begin, time, fields);
  else if (kind == EVENT_region_end)
    journal_append(self, EVENT_region_end, time, fields);
  else if (kind == EVENT_mark)
    journal_append(self, EVENT_mark, time, fields);
  else
    journal_append(self, EVENT_counter, time, fields);
}

void annotation_step(struct hook *hook, enum event_kind kind, void *fields, uint64_t *tick) {
  struct thread *self = hook->thread;
  int saved_errno = errno;
  *tick = position_of(self);
  if (hook_replaying()) {
    expect_detail(hook, kind, fields);
    if (*tick != position_of(self))
      hook_diverge(hook, NULL, NULL, "the program took another path");
    script_consume(self);
  } else if (mode_get() == MODE_RECORD) {
    journal_open(self);
    append(self, kind, clock_now(), fields);
    journal_close(self);
  }
  position_advance(self);
  errno = saved_errno;
}

void __partrace_mark(const char *name) {
  struct hook hook;
  if (!annotation_enter(&hook))
    return;
  struct event_mark event = {.site = annotation_site(&hook),
                             .label = annotation_label(&hook, LABEL_USER, name)};
  annotation_step(&hook, EVENT_mark, &event, &event.tick);
  hook_leave(&hook);
}

// Whether the value is logged moves no position, so a replay does not depend on it.
void __partrace_counter(const char *name, double value) {
  struct hook hook;
  if (!annotation_enter(&hook))
    return;
  struct event_counter event = {0};
  bool is_logged = counter_set_value(&event, value);
  if (hook_replaying()) {
    const struct event *next = hook_peek(&hook);
    is_logged = next && next->kind == EVENT_counter && next->as.counter.tick == position_of(hook.thread);
  }
  if (is_logged) {
    event.label = annotation_label(&hook, LABEL_USER, name);
    annotation_step(&hook, EVENT_counter, &event, &event.tick);
  } else {
    position_advance(hook.thread);
  }
  hook_leave(&hook);
}
