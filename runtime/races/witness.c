#include "runtime/races/witness.h"

#include "runtime/log/definitions.h"
#include "runtime/races/accesses.h"
#include "runtime/races/report.h"

#include <errno.h>
#include <unwind.h>

enum { FRAME_POINTER_REGISTER = 6, MOST_SEARCHES = 1 << 16, LARGEST_STACK = 1 << 30 };

static void unwind(_Unwind_Trace_Fn visit, void *context) {
  struct thread *thread = thread_self;
  int saved_errno = errno;
  // The unwinder's own calls pass through.
  thread_self = NULL;
  _Unwind_Backtrace(visit, context);
  thread_self = thread;
  errno = saved_errno;
}

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *untyped) {
  struct race_moment *moment = untyped;
  uintptr_t address = _Unwind_GetIP(context);
  if (address && !witness_is_runtime(address))
    moment->frames[moment->frame_count++] = address;
  return moment->frame_count < RACE_MOST_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static void describe_moment(const struct checker *self, const struct partrace_site *site,
                            struct race_moment *moment) {
  moment->thread = self->thread;
  moment->events = thread_self->event_count;
  moment->tick = self->tick;
  moment->frame_count = 0;
  report_source(&moment->source, site);
  unwind(add_frame, moment);
  moment->is_known = true;
}

struct frame_search {
  uintptr_t address;
  struct race_frame frame;
  bool is_found;
};

// The unwinder gives each frame's lowest address, so it has found the frame when it sees the next one.
static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *context, void *untyped) {
  struct frame_search *search = untyped;
  search->is_found = _Unwind_GetCFA(context) > search->address;
  if (search->is_found)
    return _URC_END_OF_STACK;
  search->frame.return_address = _Unwind_GetIP(context);
  search->frame.stack_pointer = _Unwind_GetCFA(context);
  search->frame.frame_pointer = _Unwind_GetGR(context, FRAME_POINTER_REGISTER);
  return _URC_NO_REASON;
}

static bool is_complete(const struct race *race) {
  return race->accesses[0].moment.is_known && race->accesses[1].moment.is_known;
}

static bool are_all_complete(void) {
  lock_acquire(&report_lock);
  const struct race *race = report->races;
  while (race != report->races + report->count && is_complete(race))
    race++;
  lock_release(&report_lock);
  return race == report->races + report->count;
}

static bool may_be_on_stack(const struct race *race) {
  return race->address - (uintptr_t)__builtin_frame_address(0) < LARGEST_STACK;
}

static void find_frame(const struct checker *self, struct race *race) {
  struct frame_search search = {
      race->address, {.thread = self->thread, .searches = race->frame.searches + 1}, false};
  if (may_be_on_stack(race))
    unwind(visit_frame, &search);
  if (search.is_found)
    race->frame = search.frame;
}

void witness_stack(const struct checker *self) {
  for (struct race *race = report->races; report->wants_stacks && race != report->races + report->count;
       race++) {
    if (is_complete(race) || !may_be_on_stack(race))
      continue;
    lock_acquire(&report_lock);
    if (race->frame.searches < MOST_SEARCHES)
      find_frame(self, race);
    else
      race->frame.return_address = 0;
    lock_release(&report_lock);
  }
}

static bool is_due(const struct checker *self, const struct race_access *access) {
  return access->epoch == self->epoch && access->lane == self->lane && !access->moment.is_known;
}

bool witness_wants_epoch(const struct checker *self) {
  for (const struct race *race = report->races; race != report->races + report->count; race++)
    if (is_due(self, &race->accesses[0]) || is_due(self, &race->accesses[1]))
      return true;
  return false;
}

static void describe_access(const struct checker *self, const struct run *run, struct race_access *access) {
  const struct scope *scope = self->scope;
  bool is_in_work = scope->work.kind != RACE_IN_THREAD && scope->kind != RACE_IN_TASK;
  access->size = run->size > PARTRACE_LINE_SIZE && run->site && run->site->kind <= PARTRACE_SITE_WRITE
                     ? run->site->size
                     : run->size;
  access->work = self->is_combining ? RACE_IN_REDUCTION : is_in_work ? scope->work.kind : scope->kind;
  report_source(&access->construct, is_in_work ? scope->work.site : scope->site);
  access->creation = self->creation;
  access->lock_count = self->held_count < RACE_MOST_LOCKS ? self->held_count : RACE_MOST_LOCKS;
  for (uint32_t index = 0; index < access->lock_count; index++) {
    const struct held_lock *held = &self->held[self->held_count - access->lock_count + index];
    access->locks[index].address = (uintptr_t)held->address;
    access->locks[index].call = report_text(call_descriptions[held->call].name);
    report_source(&access->locks[index].source, held->site);
  }
  describe_moment(self, run->site, &access->moment);
}

static bool touches(const struct run *run, uintptr_t address) {
  size_t offset = address - run->address;
  size_t index = run->period ? offset / run->period : 0;
  return offset - (index < run->count ? index : run->count - 1) * run->period < run->size;
}

void witness_run(void *untyped) {
  const struct run *run = untyped;
  struct checker *self = checker_self;
  for (struct race *race = report->races; race != report->races + report->count; race++)
    for (struct race_access *access = race->accesses; access != race->accesses + 2; access++) {
      if (!is_due(self, access) || !touches(run, race->address) ||
          definitions_site_number(run->site) != access->site)
        continue;
      lock_acquire(&report_lock);
      find_frame(self, race);
      describe_access(self, run, access);
      lock_release(&report_lock);
      self->is_wanted = witness_wants_epoch(self);
      if (are_all_complete())
        report_done();
    }
}

void witness_allocation(const void *block, size_t size) {
  struct checker *self = checker_self;
  if (!self || !thread_self)
    return;
  for (struct race *race = report->races; race != report->races + report->count; race++) {
    if (race->address - (uintptr_t)block >= size || race->accesses[0].moment.is_known)
      continue;
    lock_acquire(&report_lock);
    race->block = (uintptr_t)block;
    race->block_size = size;
    describe_moment(self, __partrace_tls.call_site, &race->allocation);
    lock_release(&report_lock);
  }
}

void witness_creation(const struct checker *self, struct race_moment *creation) {
  if (!report->wants_stacks)
    return;
  lock_acquire(&report_lock);
  describe_moment(self, __partrace_tls.call_site, creation);
  lock_release(&report_lock);
}
