// Polls and misses that need the whole runtime, for compiled code and for the runtime's own accesses.
#include "runtime/order/access.h"

#include "runtime/debug/observer.h"
#include "runtime/debug/steering.h"
#include "runtime/order/erasure.h"
#include "runtime/order/ranges.h"
#include "runtime/order/slow_paths.h"
#include "runtime/order/unsupported.h"
#include "runtime/replay/follow.h"
#include "runtime/signals/signals.h"

#include <errno.h>
#include <string.h>

enum { COPY_PIECE = 4096 };

static void run_unrecorded(void) {
  if (mode_get() == MODE_RECORD && __partrace_tls.mark < PARKED_TICK)
    unsupported_note("code on a thread that a library started by itself");
  if (!thread_self && mode_get() != MODE_OFF)
    erasure_forbid();
  thread_detach();
  __partrace_tls.limit = UINT64_MAX;
}

void slow_poll(struct slow_arguments *arguments, const struct partrace_site *site) {
  (void)site;
  struct thread *self = thread_self;
  int saved_errno = errno;
  if (__partrace_tls.strip) {
    ranges_poll_in_strip(arguments);
  } else if (self && mode_get() == MODE_REPLAY) {
    arguments->tick = follow_poll(self, arguments->tick);
  } else if (self && mode_get() == MODE_RECORD) {
    arguments->tick = signals_deliver_at_tick(self, arguments->tick);
  } else {
    run_unrecorded();
    if (self)
      signals_deliver_unrecorded(self);
  }
  if (thread_self && thread_is_alone && __partrace_tls.map_is_open && !steering && !observer &&
      erasure_is_due(arguments->tick))
    erasure_poll(arguments->tick);
  errno = saved_errno;
}

void slow_miss(struct slow_arguments *arguments, const struct partrace_site *site) {
  if (erasure_is_sampling) {
    erasure_miss(arguments);
    return;
  }
  bool is_write = site->kind == PARTRACE_SITE_WRITE || site->kind == PARTRACE_SITE_ATOMIC_WRITE;
  struct partrace_range range = {(const void *)arguments->operand, site->size, is_write};
  arguments->tick = __partrace_tls.strip ? ranges_miss_in_strip(arguments->tick, site, &range)
                                         : ranges_acquire(arguments->tick, site, &range, 1);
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
