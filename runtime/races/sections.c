// A lock's RELEASED clock has all its sections, and GATHERED those that were not plain.
#include "runtime/races/sections.h"

#include "runtime/races/objects.h"
#include "runtime/races/report.h"

bool sections_may_be_scheduled;

void sections_follow_earlier(void *checker) {
  struct checker *self = checker;
  objects_read(NULL, self->plain_section, RELEASED, &self->strand->clock);
  self->may_overtake = false;
}

void sections_enter(struct checker *self, uintptr_t lock, const struct partrace_site *site) {
  if (!site || site->kind != PARTRACE_SITE_CALL || site->size != PARTRACE_PLAIN_SECTION) {
    objects_read(NULL, lock, RELEASED, &self->strand->clock);
    return;
  }
  self->plain_section = lock;
  self->token = SECTIONS_TOKEN;
  // The replay for doubted lines does not see the others.
  self->may_overtake = !sections_may_be_scheduled && !report->wants_doubts;
  objects_read(NULL, lock, self->may_overtake ? GATHERED : RELEASED, &self->strand->clock);
  checker_advance(self);
}

// A plain section that lets go of another lock goes on as an ordinary one.
void sections_leave(struct checker *self, uintptr_t lock) {
  bool was_plain = self->plain_section == lock;
  if (self->plain_section && !was_plain)
    sections_follow_earlier(self);
  self->plain_section = 0;
  self->token = 0;
  self->may_overtake = false;
  struct object *object = objects_lock(NULL, lock);
  if (!was_plain)
    checker_publish(self, &object->clocks[GATHERED]);
  checker_release(self, &object->clocks[RELEASED]);
  objects_unlock(object);
}
