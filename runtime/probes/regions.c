#include "runtime/probes/regions.h"

#include "runtime/order/position.h"
#include "runtime/probes/annotation.h"

// Deeper regions are not logged.
enum { REGION_DEPTH = 200 };

struct region {
  const char *activity; // null for one of <partrace.h>
  uint32_t repeats;     // how often the activity has begun again inside itself
  uint32_t site;
  uint32_t label : 24;
  uint32_t timed_depth : 8;
};

_Static_assert(TIMED_DEPTH <= UINT8_MAX, "a region notes that depth in a byte");

// Which events a call makes depends only on these, which a replay has too.
static RUNTIME_TLS struct region regions[REGION_DEPTH];
static RUNTIME_TLS uint32_t depth;
static RUNTIME_TLS uint64_t unlogged_depth;

void regions_forget(void) { unlogged_depth = depth = 0; }

static void push(struct hook *hook, struct region region) {
  struct event_region_begin event = {.site = region.site, .label = region.label};
  annotation_step(hook, EVENT_region_begin, &event, &event.tick);
  region.timed_depth = hook->thread->timed_depth;
  regions[depth++] = region;
}

static void pop(struct hook *hook) {
  struct event_region_end event = {0};
  annotation_step(hook, EVENT_region_end, &event, &event.tick);
  depth--;
}

// Null if there is none.
static struct region *find_innermost(const char *activity) {
  for (uint32_t index = depth; index-- > 0;)
    if (regions[index].activity == activity)
      return &regions[index];
  return NULL;
}

static void begin(enum label_category category, const char *name) {
  struct hook hook;
  if (!annotation_enter(&hook))
    return;
  struct region *same = category == LABEL_ACTIVITY && !unlogged_depth ? find_innermost(name) : NULL;
  if (same)
    same->repeats++;
  else if (depth == REGION_DEPTH)
    unlogged_depth++;
  else
    push(&hook, (struct region){.activity = category == LABEL_ACTIVITY ? name : NULL,
                                .site = (uint32_t)annotation_site(&hook),
                                .label = (uint32_t)annotation_label(&hook, category, name)});
  hook_leave(&hook);
}

// Regions of the other kind inside it are split in two. Activities inside an activity were left by a jump.
static void end_region(struct hook *hook, const struct region *region) {
  const char *activity = region->activity;
  uint32_t old_depth = depth;
  uint32_t inside = (uint32_t)(region - regions) + 1;
  while (depth >= inside)
    pop(hook);
  for (; inside < old_depth; inside++)
    if (!activity || !regions[inside].activity)
      push(hook, regions[inside]);
}

static void end(const char *activity) {
  struct hook hook;
  if (!annotation_enter(&hook))
    return;
  struct region *region = find_innermost(activity);
  if (unlogged_depth)
    unlogged_depth--;
  else if (region && region->repeats)
    region->repeats--;
  else if (region)
    end_region(&hook, region);
  hook_leave(&hook);
}

void __partrace_begin(const char *name) { begin(LABEL_USER, name); }
void __partrace_end(void) { end(NULL); }
// An activity's end has the same pointer as its beginning.
void __partrace_begin_activity(const char *name) { begin(LABEL_ACTIVITY, name); }
void __partrace_end_activity(const char *name) { end(name); }

void regions_add_to_summary(struct thread *self, uint32_t timed_depth, uint64_t time) {
  for (uint32_t i = 0; i < depth; i++) {
    uint32_t lowest = self->timed_depth;
    for (uint32_t inner = i; inner < depth; inner++)
      lowest = regions[inner].timed_depth < lowest ? regions[inner].timed_depth : lowest;
    if (lowest == timed_depth)
      writer_add_to_summary(&self->writer, EVENT_region_begin, time,
                            &(struct event_region_begin){.tick = position_of(self),
                                                         .site = regions[i].site,
                                                         .label = regions[i].label});
  }
}
