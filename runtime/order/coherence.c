#include "runtime/order/coherence.h"

#include "runtime/debug/chaos.h"
#include "runtime/order/transfer.h"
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
  uint32_t run_length;
  bool is_write;
  bool is_missing;
};

struct lock_plan {
  uint32_t count;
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
static bool holds(const struct thread *self, const struct claim *claim) {
  const volatile uint64_t *words = (const volatile uint64_t *)self->map;
  uint64_t wanted = (claim->is_write ? PARTRACE_MAY_WRITE : PARTRACE_MAY_READ) * EACH_BYTE;
  for (uint32_t line = claim->needed.first; line < claim->needed.end; line += 8 - line % 8) {
    uint64_t missing = (wanted & ~words[line % PARTRACE_MAP_LINES / 8]) >> line % 8 * 8;
    if (missing)
      return line + (uint32_t)__builtin_ctzll(missing) / 8 >= claim->needed.end;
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
  uint32_t gap = length / 4 + 2;
  uint32_t reach = length >= BLOCK_LINES ? WIDEST_GRAB : gap;
  if (needed.end > last->end && needed.first < last->end + reach) {
    claim->wished.end += width;
    claim->run_length = needed.first < last->end + gap ? width : 0;
  } else if (needed.first < last->first && needed.end + reach > last->first) {
    claim->wished.first -= width;
    claim->run_length = needed.end + gap > last->first ? width : 0;
  }
}

// Notes the run of open lines around the needed ones, within the blocks that were taken.
static void note_run(const struct thread *self, const struct claim *claim) {
  struct lines run = {first_block(claim->wished) * BLOCK_LINES,
                      (last_block(claim->wished) + 1) * BLOCK_LINES};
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
  *claim->stream = (struct access_stream){run.first, run.end};
}

// Quickest when the regions come in ascending order.
static void plan_lock(struct lock_plan *plan, uint32_t block) {
  uint32_t region = directory_region_of(block);
  uint32_t at = plan->count;
  while (at && plan->regions[at - 1] > region)
    at--;
  if (at && plan->regions[at - 1] == region)
    return;
  for (uint32_t i = plan->count++; i > at; i--)
    plan->regions[i] = plan->regions[i - 1];
  plan->regions[at] = region;
}

static void take_block(struct miss *miss, const struct claim *claim, uint32_t block) {
  struct block_request request = {.block = block % MAP_BLOCKS,
                                  .is_write = claim->is_write,
                                  .run_length = claim->run_length,
                                  .needed = mask_in_block(claim->needed, block),
                                  .wished = mask_in_block(claim->wished, block)};
  miss->taken_lines += directory_take(miss->self, request, &miss->owners);
}

// The needed blocks go first, since they decide who is disturbed.
static void take_claim(struct miss *miss, const struct claim *claim) {
  for (uint32_t block = first_block(claim->needed); block <= last_block(claim->wished); block++)
    take_block(miss, claim, block);
  for (uint32_t block = first_block(claim->wished); block < first_block(claim->needed); block++)
    take_block(miss, claim, block);
  if (claim->stream)
    note_run(miss->self, claim);
}

static void note_answers(const struct miss *miss, const struct claim *claim) {
  for (const struct thread *owner = owners_find(&miss->owners, 0); owner;
       owner = owners_find(&miss->owners, owner->lane + 1))
    for (uint32_t block = first_block(claim->wished); block <= last_block(claim->wished); block++)
      directory_note_answer(miss->self, owner, block % MAP_BLOCKS);
}

static void take_claims(struct miss *miss, struct claim *claims, size_t count) {
  struct owners *owners = &miss->owners;
  owners->lane_count = lanes_count();
  owners->is_empty = true;
  for (uint32_t word = 0; word * 64 < owners->lane_count; word++)
    owners->bits[word] = 0;
  for (struct claim *claim = claims; claim != claims + count; claim++) {
    claim->is_missing = !holds(miss->self, claim);
    if (claim->is_missing)
      take_claim(miss, claim);
  }
  if (!owners->is_empty || miss->is_parked || miss->self->edge_count)
    vectors_keep_during(transfer_finish, miss);
  for (size_t i = 0; i < count && !owners->is_empty; i++)
    if (claims[i].is_missing && !claims[i].is_write)
      note_answers(miss, &claims[i]);
}

uint64_t coherence_acquire(struct thread *self, uint64_t tick, const struct partrace_site *site,
                           const struct partrace_range *ranges, size_t count) {
  struct miss miss;
  __builtin_memset_inline(&miss, 0, offsetof(struct miss, owners));
  miss.self = self;
  miss.tick = tick;
  miss.site = site;
  if (chaos_is_on)
    vectors_keep_during(transfer_perturb, &miss);

  struct lock_plan plan;
  plan.count = 0;
  struct claim claims[PARTRACE_GROUP_RANGES];
  size_t claim_count = 0;
  for (size_t i = 0; i < count; i++) {
    if (!ranges[i].size)
      continue;
    struct claim *claim = &claims[claim_count++];
    claim->needed = claim->wished = lines_of(&ranges[i]);
    claim->is_write = ranges[i].is_write;
    claim->stream = NULL;
    claim->run_length = 0;
    if (!holds(self, claim)) {
      miss.first_missing = miss.first_missing ? miss.first_missing : &ranges[i];
      claim->stream = &self->streams[((uintptr_t)site / sizeof *site + i * 37) % ACCESS_STREAMS];
      widen(claim);
    }
    plan_lock(&plan, first_block(claim->wished) - 1);
    plan_lock(&plan, last_block(claim->wished) + 1);
  }

  if (!miss.first_missing)
    miss.first_missing = ranges;

  for (uint32_t i = 0; i < plan.count; i++) {
    miss.awaited_lock = directory_lock(plan.regions[i]);
    if (!lock_try(miss.awaited_lock))
      vectors_keep_during(transfer_wait_for_lock, &miss);
  }
  coherence_follow_stop(self);
  take_claims(&miss, claims, claim_count);
  // We are running again, so the next taker must wait until the access is done.
  for (uint32_t i = 0; i < plan.count; i++)
    lock_release(directory_lock(plan.regions[i]));
  return miss.tick;
}
