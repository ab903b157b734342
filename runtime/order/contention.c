#include "runtime/order/contention.h"

#include "runtime/os/clock.h"

#include <errno.h>

enum {
  CONTESTS = 64,
  // A thread that wants a line back sooner than this spends more time on handshakes than it would waiting.
  QUICK_RETURN = 2500,
  // Each quick return beyond the first few lengthens the other's turn.
  HARMLESS_HEAT = 16,
  TURN_STEP = 2 * MICROSECOND,
  MAX_HEAT = 2 * HARMLESS_HEAT,
};

// The latest request for some line. Fields of different requests may mix, which only costs time.
static struct contest {
  _Alignas(64) volatile uintptr_t address;
  volatile uint64_t time;
  const struct thread *volatile asker;
} contests[CONTESTS];

static struct contest *contest_of(uintptr_t address) { return &contests[segment_line(address) % CONTESTS]; }

void contention_note(const struct miss *miss) {
  struct thread *self = miss->self;
  uintptr_t address = (uintptr_t)miss->first_missing->address;
  if (!contention_is_repeated(miss)) {
    self->contested_line = segment_line(address);
    self->heat = 0;
    return;
  }
  struct contest *contest = contest_of(address);
  contest->address = address;
  contest->time = clock_now();
  contest->asker = self;
}

static bool is_false_sharing(const struct miss *miss, uintptr_t theirs) {
  uintptr_t mine = (uintptr_t)miss->first_missing->address;
  bool is_plain =
      miss->site && (miss->site->kind == PARTRACE_SITE_READ || miss->site->kind == PARTRACE_SITE_WRITE);
  return is_plain && theirs != mine && segment_line(theirs) == segment_line(mine);
}

static void give_way(struct miss *miss) {
  struct thread *self = miss->self;
  const struct contest *contest = contest_of((uintptr_t)miss->first_missing->address);
  const struct thread *rival = contest->asker;
  if (!rival || rival == self)
    return;
  uint64_t taken_at = contest->time;
  uint64_t now = clock_now();
  if (!is_false_sharing(miss, contest->address))
    self->heat = 0;
  else if (now > taken_at + QUICK_RETURN)
    self->heat -= (self->heat + 3) / 4;
  else
    self->heat += self->heat < MAX_HEAT;
  if (self->heat <= HARMLESS_HEAT)
    return;
  miss->stall_time = now;
  uint64_t end = (taken_at < now ? taken_at : now) + (uint64_t)(self->heat - HARMLESS_HEAT) * TURN_STEP;
  // A rival is parked for a moment while it takes the line, and for long when it has finished with it.
  for (; now < end && !(now > taken_at + QUICK_RETURN && rival->is_parked); now = clock_now()) {
    transfer_answer_if_asked(miss);
    __builtin_ia32_pause();
  }
}

void contention_give_way(void *context) {
  int saved_errno = errno;
  give_way(context);
  errno = saved_errno;
}
