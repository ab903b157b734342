// What a program says about itself. Each such event is a step of its thread that follows no other thread, so
// a replay checks it and can stop at it. None has an effect that the program could see.
#ifndef PARTRACE_PROBES_ANNOTATION_H
#define PARTRACE_PROBES_ANNOTATION_H

#include "runtime/hooks/hook.h"
#include "runtime/probes/labels.h"

// As hook_enter; hook_leave ends it.
bool annotation_enter(struct hook *hook);
// The numbers for an event's fields; 0 in a replay, which needs none.
uint64_t annotation_label(struct hook *hook, enum label_category category, const char *name);
uint64_t annotation_site(struct hook *hook);
// Logs the event or checks it. `tick` points at that field, which it fills in.
void annotation_step(struct hook *hook, enum event_kind kind, void *fields, uint64_t *tick);

#endif
