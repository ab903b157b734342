#include "runtime/order/coherence.h"

#include "runtime/debug/chaos.h"
#include "runtime/order/contention.h"
#include "runtime/os/segment.h"
#include "runtime/os/vectors.h"

enum {
  WIDEST_GRAB = 1024, // lines beyond those needed
  // A range and its grab are shorter than a region.
  MAX_LOCKS = 2 * PARTRACE_GROUP_RANGES,
};

// Lines [first, end). They count from PARTRACE_MAP_LINES, so that neighbours of line 0 do not go negative.
struct lines {
  uint32_t first;
  uint32_t end;
};

struct claim {
  struct lines needed;
  struct lines wished;          // includes the needed
  struct access_stream *stream; // null if the thread had the lines when the miss began
  uint32_t streak;
  bool is_write;
  bool is_missing;
};

struct lock_plan {
  uint32_t count;
  uint32_t latest;             // most ranges lie in the region of the one before
  uint32_t regions[MAX_LOCKS]; // ascending
};

static uint32_t min(uint32_t a, uint32_t b) { return a < b ? a : b; }
static uint32_t max(uint32_t a, uint32_t b) { return a > b ? a : b; }
static uint32_t first_block(struct lines lines) { return lines.first / BLOCK_LINES; }
static uint32_t last_block(struct lines lines) { return (lines.end - 1) / BLOCK_LINES; }

static uint64_t mask_in_block(struct lines lines, uint32_t block) {
  uint32_t first = max(lines.first, block * BLOCK_LINES);
  uint32_t end = min(lines.end, (block + 1) * BLOCK_LINES);
  return first < end ? ALL_LINES >> (BLOCK_LINES - (end - first)) << first % BLOCK_LINES : 0;
}

static struct lines lines_of(const struct partrace_range *range) {
  uintptr_t address = (uintptr_t)range->address;
  uint32_t first = PARTRACE_MAP_LINES + segment_line(address);
  uint32_t last_byte = (uint32_t)address % PARTRACE_LINE_SIZE + range->size - 1;
  return (struct lines){first, first + last_byte / PARTRACE_LINE_SIZE + 1};
}

// Tests the map a word at a time.
static inline bool holds(const struct thread *self, struct lines lines, bool is_write) {
  const volatile uint64_t *words = (const volatile uint64_t *)self->map;
  uint64_t wanted = (is_write ? PARTRACE_MAY_WRITE : PARTRACE_MAY_READ) * EACH_BYTE;
  for (uint32_t line = lines.first; line < lines.end; line += 8 - line % 8) {
    uint64_t missing = (wanted & ~words[line % PARTRACE_MAP_LINES / 8]) >> line % 8 * 8;
    if (missing)
      return line + (uint32_t)__builtin_ctzll(missing) / 8 >= lines.end;
  }
  return true;
}

// A site that keeps missing just past its last lines, in either direction, wishes for more each time. So
// does one that strides over blocks which it gets whole, though that is no evidence against caution.
static void widen(struct claim *claim) {
  struct lines needed = claim->needed;
  const struct access_stream *last = claim->stream;
  uint32_t length = last->end - last->first;
  uint32_t width = min(2 * length, WIDEST_GRAB);
  uint32_t reach = length >= BLOCK_LINES ? WIDEST_GRAB : length / 4 + 2;
  if (needed.end > last->end && needed.first < last->end + reach) {
    claim->wished.end += width;
    claim->streak = needed.first <= last->end ? last->streak + 1 : 0;
  } else if (needed.first < last->first && needed.end + reach > last->first) {
    claim->wished.first -= width;
    claim->streak = needed.end >= last->first ? last->streak + 1 : 0;
  }
}

// Notes the run of open lines around the needed ones, within the blocks that were taken.
static void note_run(const struct thread *self, const struct claim *claim) {
  struct lines run = claim->wished;
  for (uint32_t block = first_block(claim->wished); block * BLOCK_LINES < run.end; block++) {
    uint64_t closed = ~directory_open_lines(self, block % MAP_BLOCKS, claim->is_write);
    if (!closed)
      continue;
    uint64_t below = closed & mask_in_block((struct lines){run.first, claim->needed.first}, block);
    if (below)
      run.first = (block + 1) * BLOCK_LINES - (uint32_t)__builtin_clzll(below);
    if (closed != below)
      run.end = block * BLOCK_LINES + (uint32_t)__builtin_ctzll(closed & ~below);
  }
  *claim->stream = (struct access_stream){run.first, run.end, claim->streak};
}

// Quickest when the regions come in ascending order.
static void add_region(struct lock_plan *plan, uint32_t region) {
  plan->latest = region;
  uint32_t at = plan->count;
  while (at && plan->regions[at - 1] > region)
    at--;
  if (at && plan->regions[at - 1] == region)
    return;
  for (uint32_t i = plan->count++; i > at; i--)
    plan->regions[i] = plan->regions[i - 1];
  plan->regions[at] = region;
}

// With the blocks on either side, which span bits reach.
static inline void plan_locks(struct lock_plan *plan, struct lines lines) {
  uint32_t low = directory_region_of(first_block(lines) - 1);
  uint32_t high = directory_region_of(last_block(lines) + 1);
  if (low != plan->latest)
    add_region(plan, low);
  if (high != low)
    add_region(plan, high);
}

// Returns whether the thread got all that it wished for.
static bool take_block(struct miss *miss, const struct claim *claim, uint32_t block) {
  struct block_request request = {.block = block % MAP_BLOCKS,
                                  .is_write = claim->is_write,
                                  .streak = claim->streak,
                                  .needed = mask_in_block(claim->needed, block),
                                  .wished = mask_in_block(claim->wished, block)};
  miss->taken_lines += directory_take(miss->self, &request, &miss->owners);
  return !(request.wished & ~directory_open_lines(miss->self, request.block, request.is_write));
}

// The needed blocks go first, since they decide who is disturbed. A guess ends where others' lines begin.
static void take_claim(struct miss *miss, struct claim *claim) {
  uint32_t low = first_block(claim->needed);
  uint32_t high = last_block(claim->needed);
  bool goes_on = true;
  for (uint32_t block = low; block <= high; block++)
    goes_on &= take_block(miss, claim, block);
  while (goes_on && high < last_block(claim->wished))
    goes_on = take_block(miss, claim, ++high);
  while (goes_on && low > first_block(claim->wished))
    goes_on = take_block(miss, claim, --low);
  claim->wished = (struct lines){low * BLOCK_LINES, (high + 1) * BLOCK_LINES};
  if (claim->stream)
    note_run(miss->self, claim);
}

static void note_answers(const struct miss *miss, const struct claim *claim) {
  for (const struct thread *owner = owners_find(&miss->owners, 0); owner;
       owner = owners_find(&miss->owners, owner->lane + 1))
    for (uint32_t block = first_block(claim->wished); block <= last_block(claim->wished); block++)
      directory_note_answer(miss->self, owner, block % MAP_BLOCKS);
}

static void take_missing(struct miss *miss, struct claim *claims, size_t count, bool is_write) {
  for (struct claim *claim = claims; claim != claims + count; claim++)
    if (claim->is_write == is_write && !holds(miss->self, claim->needed, is_write)) {
      claim->is_missing = true;
      take_claim(miss, claim);
    }
}

static void take_claims(struct miss *miss, struct claim *claims, size_t count) {
  struct owners *owners = &miss->owners;
  owners->lane_count = lanes_count();
  owners->is_empty = true;
  for (uint32_t word = 0; word * 64 < owners->lane_count; word++)
    owners->bits[word] = 0;
  // Lines that are taken for writing often serve the reads too.
  take_missing(miss, claims, count, true);
  take_missing(miss, claims, count, false);
  if (!owners->is_empty || miss->is_parked || miss->self->edge_count)
    vectors_keep_during(transfer_finish, miss);
  for (size_t i = 0; i < count && !owners->is_empty; i++)
    if (claims[i].is_missing && !claims[i].is_write)
      note_answers(miss, &claims[i]);
}

static struct claim claim_of(const struct partrace_range *range) {
  struct lines lines = lines_of(range);
  return (struct claim){.needed = lines, .wished = lines, .is_write = range->is_write};
}

// Claims the ranges that are missing, and plans locks for all: the others can be lost while the thread is
// parked. Returns the number of claims, and lists the rest in `held`, which ends with null.
static size_t claim_missing(struct miss *miss, const struct partrace_range *ranges, size_t count,
                            struct claim *claims, const struct partrace_range **held,
                            struct lock_plan *plan) {
  struct claim *claim = claims;
  for (size_t i = 0; i < count; i++) {
    if (!ranges[i].size)
      continue;
    struct lines lines = lines_of(&ranges[i]);
    if (holds(miss->self, lines, ranges[i].is_write)) {
      *held++ = &ranges[i];
    } else {
      directory_prefetch(miss->self, first_block(lines) % MAP_BLOCKS);
      if (claim == claims || (ranges[i].is_write && !miss->first_missing->is_write))
        miss->first_missing = &ranges[i];
      *claim = claim_of(&ranges[i]);
      claim->stream =
          &miss->self->streams[((uintptr_t)miss->site / sizeof *miss->site + i * 37) % ACCESS_STREAMS];
      widen(claim);
      lines = claim++->wished;
    }
    plan_locks(plan, lines);
  }
  *held = NULL;
  return (size_t)(claim - claims);
}

uint64_t coherence_acquire(struct thread *self, uint64_t tick, const struct partrace_site *site,
                           const struct partrace_range *ranges, size_t count) {
  struct miss miss;
  __builtin_memset_inline(&miss, 0, offsetof(struct miss, owners));
  miss.self = self;
  miss.tick = tick;
  miss.site = site;

  struct lock_plan plan;
  plan.count = 0;
  plan.latest = REGIONS;
  struct claim claims[PARTRACE_GROUP_RANGES];
  const struct partrace_range *held[PARTRACE_GROUP_RANGES + 1];
  size_t claim_count = claim_missing(&miss, ranges, count, claims, held, &plan);
  // Chaos may also hold back a thread that has all its lines.
  if (chaos_is_on)
    vectors_keep_during(transfer_perturb, &miss);
  else if (claim_count && contention_is_repeated(&miss))
    vectors_keep_during(contention_give_way, &miss);
  if (!claim_count && !miss.is_parked)
    return tick;
  if (!claim_count)
    miss.first_missing = ranges;

  for (uint32_t i = 0; i < plan.count; i++) {
    miss.awaited_lock = directory_lock(plan.regions[i]);
    if (!lock_try(miss.awaited_lock))
      vectors_keep_during(transfer_wait_for_lock, &miss);
  }
  // A taker keeps its lock until it has an answer, so a thread that gave none has lost nothing.
  for (size_t i = 0; miss.is_parked && held[i]; i++)
    claims[claim_count++] = claim_of(held[i]);
  coherence_follow_stop(self);
  take_claims(&miss, claims, claim_count);
  // We are running again, so the next taker must wait until the access is done.
  for (uint32_t i = 0; i < plan.count; i++)
    lock_release(directory_lock(plan.regions[i]));
  return miss.tick;
}
