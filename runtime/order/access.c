// Polls and misses that need the whole runtime, for compiled code and for the runtime's own accesses.
#include "runtime/order/access.h"

#include "runtime/order/coherence.h"
#include "runtime/order/slow_paths.h"
#include "runtime/order/unsupported.h"
#include "runtime/os/segment.h"
#include "runtime/replay/follow.h"
#include "runtime/signals/signals.h"

#include <errno.h>
#include <string.h>

enum { COPY_PIECE = 4096 };

static void run_unrecorded(void) {
  if (mode_get() == MODE_RECORD && __partrace_tls.mark < PARKED_TICK)
    unsupported_note("code on a thread that a library started by itself");
  thread_detach();
  __partrace_tls.limit = UINT64_MAX;
}

void slow_poll(struct slow_arguments *arguments, const struct partrace_site *site) {
  (void)site;
  struct thread *self = thread_self;
  int saved_errno = errno;
  if (self && mode_get() == MODE_REPLAY) {
    arguments->tick = follow_poll(self, arguments->tick);
  } else if (self && mode_get() == MODE_RECORD) {
    arguments->tick = signals_deliver_at_tick(self, arguments->tick);
  } else {
    run_unrecorded();
    if (self)
      signals_deliver_unrecorded(self);
  }
  errno = saved_errno;
}

static uint64_t miss(uint64_t tick, const struct partrace_site *site, const struct partrace_range *ranges,
                     size_t count) {
  struct thread *self = thread_self;
  int saved_errno = errno;
  if (mode_get() == MODE_RECORD)
    tick = coherence_acquire(self, tick, site, ranges, count);
  else if (mode_get() == MODE_OFF)
    slow_poll(&(struct slow_arguments){.tick = tick}, site);
  else
    tick = follow_miss(self, tick, site, ranges, count);
  errno = saved_errno;
  return tick;
}

void slow_miss(struct slow_arguments *arguments, const struct partrace_site *site) {
  bool is_write = site->kind == PARTRACE_SITE_WRITE || site->kind == PARTRACE_SITE_ATOMIC_WRITE;
  struct partrace_range range = {(const void *)arguments->operand, site->size, is_write};
  arguments->tick = miss(arguments->tick, site, &range, 1);
  // A light function suspends right after its atomic, and the next taker is likely to come before it polls.
  // Promising a poll at the next resume spares that taker a membarrier.
  if (site->kind >= PARTRACE_SITE_ATOMIC_READ && thread_self && mode_get() == MODE_RECORD) {
    __partrace_tls.limit = 0;
    atomic_store_explicit(&thread_self->fenced_mark, arguments->tick, memory_order_release);
  }
}

static bool is_allowed(const struct partrace_range *range) {
  if (!range->size)
    return true;
  uintptr_t address = (uintptr_t)range->address;
  uint32_t line = segment_line(address);
  uint32_t end = line + ((uint32_t)address % PARTRACE_LINE_SIZE + range->size - 1) / PARTRACE_LINE_SIZE + 1;
  uint64_t wanted = (range->is_write ? PARTRACE_MAY_WRITE : PARTRACE_MAY_READ) * 0x0101010101010101ULL;
  typedef uint64_t unaligned_word __attribute__((aligned(1)));
  for (; line + sizeof wanted <= end && end <= PARTRACE_MAP_LINES; line += sizeof wanted)
    if (wanted & ~*(const volatile unaligned_word __seg_gs *)(uintptr_t)line)
      return false;
  for (; line != end; line++)
    if (!(segment_permission(line) & wanted))
      return false;
  return true;
}

uint64_t __partrace_check_group(uint64_t tick, const struct partrace_site *site,
                                const struct partrace_range *ranges, size_t count) {
  if (++tick >= __partrace_tls.limit) {
    struct slow_arguments arguments = {.tick = tick};
    if (!quick_poll(&arguments, site))
      slow_poll(&arguments, site);
    tick = arguments.tick;
  }
  const struct thread *self = thread_self;
  if (!self || self->map_in_use == thread_open_map)
    return tick;
  for (size_t i = 0; i < count; i++)
    if (!is_allowed(&ranges[i]))
      return miss(tick, site, ranges, count);
  return tick;
}

// Without a thread of its own the runtime may not be set up yet, and must not poll.
struct access access_begin(void) {
  if (!thread_self)
    return (struct access){.tick = NO_POSITION};
  struct access access = {__partrace_tls.mark, __partrace_tls.call_site};
  __partrace_tls.resumed = access.tick + 1;
  return access;
}

void access_piece(struct access *access, const struct partrace_range *ranges, size_t count) {
  if (access->tick != NO_POSITION)
    access->tick = __partrace_check_group(access->tick, access->site, ranges, count);
  atomic_signal_fence(memory_order_seq_cst);
}

void access_end(const struct access *access) {
  atomic_signal_fence(memory_order_seq_cst);
  if (access->tick == NO_POSITION)
    return;
  // A signal handler may have run, and there may have been no piece.
  __partrace_tls.call_site = access->site;
  __partrace_tls.resumed = access->tick;
  __partrace_tls.mark = access->tick;
}

static void copy(char *destination, const char *source, size_t size, bool is_outward) {
  struct access access = access_begin();
  for (size_t done = 0; done < size; done += COPY_PIECE) {
    uint32_t piece = size - done < COPY_PIECE ? (uint32_t)(size - done) : COPY_PIECE;
    access_piece(&access,
                 &(struct partrace_range){(is_outward ? destination : source) + done, piece, is_outward}, 1);
    memcpy(destination + done, source + done, piece);
  }
  access_end(&access);
}

void access_copy_in(void *private_destination, const void *source, size_t size) {
  copy(private_destination, source, size, false);
}

void access_copy_out(void *destination, const void *private_source, size_t size) {
  copy(destination, private_source, size, true);
}
