#include "runtime/order/ranges.h"

#include "runtime/debug/observer.h"
#include "runtime/order/coherence.h"
#include "runtime/order/strip_rows.h"
#include "runtime/os/segment.h"
#include "runtime/replay/follow.h"

#include <errno.h>

// Ticks for which a strip keeps lines that another thread wants, so that two do not trade them at every turn.
enum { GRACE_TICKS = 256 };

static RUNTIME_TLS uint64_t end_of_grace;

uint64_t ranges_acquire(uint64_t tick, const struct partrace_site *site, const struct partrace_range *ranges,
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

static inline uint64_t permission_in_each_byte(const struct partrace_range *range) {
  const uint64_t ones = 0x0101010101010101;
  return range->is_write ? PARTRACE_MAY_WRITE * ones : PARTRACE_MAY_READ * ones;
}

static inline uint64_t missing_from(uint64_t line, uint64_t wanted, bool is_plain) {
  typedef uint64_t unaligned_word __attribute__((aligned(1)));
  uint64_t word = *(const volatile unaligned_word __seg_gs *)line;
  return wanted & ~(is_plain ? word | word >> PARTRACE_PLAIN_SHIFT : word);
}

// Tests eight lines at a time, so it gives up where a range wraps around the map's end. `size` is not 0.
static inline bool is_surely_allowed(uintptr_t address, uint64_t size, uint64_t wanted, bool is_plain) {
  uint64_t last = ((uint32_t)address + size - 1) >> PARTRACE_LINE_SHIFT;
  uint64_t line = segment_line(address);
  do {
    uint64_t missing = missing_from(line, wanted, is_plain);
    if (missing)
      return line + (unsigned)__builtin_ctzll(missing) / 8 > last;
    line += sizeof wanted;
  } while (line <= last);
  return true;
}

static bool is_allowed(const struct partrace_range *range) {
  uintptr_t address = (uintptr_t)range->address;
  uint64_t wanted = permission_in_each_byte(range);
  if (!range->size || is_surely_allowed(address, range->size, wanted, false))
    return true;
  uint32_t line = segment_line(address);
  uint32_t last = line + ((uint32_t)address % PARTRACE_LINE_SIZE + range->size - 1) / PARTRACE_LINE_SIZE;
  while (line <= last && segment_permission(line) & wanted)
    line++;
  return line > last;
}

static bool are_allowed(const struct partrace_range *ranges, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (!is_allowed(&ranges[i]))
      return false;
  return true;
}

static void poll(struct slow_arguments *arguments) {
  if (!quick_poll(arguments, NULL))
    slow_poll(arguments, NULL);
}

static bool needs_order(void) { return thread_self && !__partrace_tls.map_is_open; }

uint64_t __partrace_check_group(uint64_t tick, const struct partrace_site *site,
                                const struct partrace_range *ranges, size_t count) {
  struct slow_arguments arguments = {.tick = tick + 1};
  if (arguments.tick >= __partrace_tls.limit)
    poll(&arguments);
  if (!needs_order() || are_allowed(ranges, count))
    return arguments.tick;
  return ranges_acquire(arguments.tick, site, ranges, count);
}

static bool holds(const struct partrace_strip *strip) {
  struct partrace_range ranges[PARTRACE_STRIP_ROWS];
  return are_allowed(ranges, strip_list_rows(strip, ranges));
}

__attribute__((preserve_most, noinline)) static uint64_t hold(uint64_t tick,
                                                              const struct partrace_strip *strip) {
  if (!needs_order() || (mode_get() == MODE_REPLAY && !observer && strip->site != thread_self->awaited_site))
    return tick;
  struct partrace_range ranges[PARTRACE_STRIP_ROWS];
  size_t count = strip_list_rows(strip, ranges);
  if (mode_get() != MODE_RECORD && are_allowed(ranges, count))
    return tick;
  // An observer needs the areas, which the rows do not tell apart.
  tick = ranges_acquire(tick, strip->site, ranges, observer ? 0 : count);
  if (observer)
    observer->on_strip(thread_self, tick, strip);
  return tick;
}

// From this area on. Apart from the usual case, so that the usual case saves few registers.
__attribute__((preserve_most, noinline)) static uint64_t
check_rows(uint64_t tick, const struct partrace_strip *strip, const struct partrace_area *area) {
  for (const struct partrace_area *end = strip->areas + strip->site->size; area != end; area++) {
    struct partrace_range row = area->first_row;
    uint64_t rows = row.size ? area->rows : 0;
    if (rows > 1 && strip_join_rows(area, &row))
      rows = 1;
    uint64_t wanted = permission_in_each_byte(&row);
    uintptr_t stride = (uintptr_t)area->stride;
    bool is_short = row.size <= (PARTRACE_SHORT_ROW_LINES - 1) * PARTRACE_LINE_SIZE;
    for (uintptr_t address = (uintptr_t)row.address; rows; rows--, address += stride)
      if (__builtin_expect(!is_short || missing_from(segment_line(address), wanted, true), false) &&
          !is_surely_allowed(address, row.size, wanted, true))
        return hold(tick, strip);
  }
  return tick;
}

__attribute__((preserve_most)) uint64_t __partrace_check_strip(uint64_t tick,
                                                               const struct partrace_strip *strip) {
  const struct partrace_area *area = strip->areas;
  const struct partrace_area *end = area + strip->site->size;
  do {
    const struct partrace_range *row = &area->first_row;
    if (__builtin_expect(area->rows != 1 ||
                             (row->size && !is_surely_allowed((uintptr_t)row->address, row->size,
                                                              permission_in_each_byte(row), true)),
                         false))
      return check_rows(tick, strip, area);
  } while (++area != end);
  return tick;
}

// A signal handler that runs in the slow path is outside the strip.
static const struct partrace_strip *take_strip(void) {
  const struct partrace_strip *strip = __partrace_tls.strip;
  __partrace_tls.strip = NULL;
  return strip;
}

void ranges_poll_in_strip(struct slow_arguments *arguments) {
  const struct partrace_strip *strip = take_strip();
  bool had_grace = arguments->tick < end_of_grace + GRACE_TICKS;
  if (mode_get() == MODE_RECORD && needs_order() && !thread_self->has_deferred_signals && !had_grace &&
      !holds(strip)) {
    __partrace_tls.limit = end_of_grace = arguments->tick + GRACE_TICKS;
    return;
  }
  end_of_grace = 0;
  poll(arguments);
  arguments->tick = hold(arguments->tick, strip);
}

uint64_t ranges_miss_in_strip(uint64_t tick, const struct partrace_site *site,
                              const struct partrace_range *range) {
  const struct partrace_strip *strip = take_strip();
  uint64_t later = ranges_acquire(tick, site, range, 1);
  return later == tick ? tick : hold(later, strip);
}
