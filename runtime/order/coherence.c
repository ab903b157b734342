#include "runtime/order/coherence.h"

#include "runtime/log/definitions.h"
#include "runtime/order/journal.h"
#include "runtime/order/lanes.h"
#include "runtime/order/permissions.h"
#include "runtime/order/position.h"
#include "runtime/os/lock.h"
#include "runtime/os/patience.h"
#include "runtime/os/segment.h"

enum {
  REGION_BLOCKS = 32, // share a lock
  REGIONS = MAP_BLOCKS / REGION_BLOCKS,
  WIDEST_GRAB = 1024, // lines beyond those needed
  // A range and its grab are shorter than a region.
  MAX_LOCKS = 2 * PARTRACE_GROUP_RANGES,
  // After this many misses in a row by one thread, it takes a whole block from its owners.
  STREAK_FOR_BLOCK = 3,
  SHARER_BITS = 64,
};

// Guarded by its region's lock.
struct block {
  uint64_t sharers; // bit N: a lane whose number is N modulo 64 may hold lines here
  uint32_t last_taker;
  uint32_t streak;
};

// Lines [first, end). They count from PARTRACE_MAP_LINES, so that neighbours of line 0 do not go negative.
struct lines {
  uint32_t first;
  uint32_t end;
};

struct claim {
  struct lines needed;
  struct lines wished; // includes the needed
  bool is_write;
};

struct miss {
  struct thread *self;
  uint64_t tick;
  const struct partrace_site *site;
  uint64_t stall_time; // 0 until it has to wait
  bool is_parked;
  uint32_t taken_lines;
  const struct partrace_range *first_missing;
  uint32_t lock_count;
  uint32_t locks[MAX_LOCKS];           // ascending
  uint64_t owners[LOG_MAX_LANES / 64]; // lanes that lose lines; valid up to `lane_count`
  uint32_t lane_count;
};

static struct block *blocks;
static struct {
  _Alignas(64) struct lock lock;
} *regions;

bool coherence_init(void) {
  blocks = os_map(MAP_BLOCKS * sizeof *blocks);
  regions = os_map(REGIONS * sizeof *regions);
  return blocks && regions;
}

static uint32_t min(uint32_t a, uint32_t b) { return a < b ? a : b; }
static uint32_t max(uint32_t a, uint32_t b) { return a > b ? a : b; }
static uint32_t first_block(struct lines lines) { return lines.first / BLOCK_LINES; }
static uint32_t last_block(struct lines lines) { return (lines.end - 1) / BLOCK_LINES; }

static uint64_t mask_in_block(struct lines lines, uint32_t block) {
  uint32_t first = max(lines.first, block * BLOCK_LINES);
  uint32_t end = min(lines.end, (block + 1) * BLOCK_LINES);
  return first < end ? UINT64_MAX >> (BLOCK_LINES - (end - first)) << first % BLOCK_LINES : 0;
}

static bool holds(const struct thread *self, const struct claim *claim) {
  for (uint32_t line = claim->needed.first; line != claim->needed.end; line++)
    if (!(self->map[line % PARTRACE_MAP_LINES] & (claim->is_write ? PARTRACE_MAY_WRITE : PARTRACE_MAY_READ)))
      return false;
  return true;
}

// A site that keeps missing just past its last lines, in either direction, takes more each time.
static void widen(struct claim *claim, struct access_stream *stream) {
  struct lines needed = claim->needed;
  uint32_t reach = stream->width + 2;
  bool ascends = needed.end > stream->end && needed.first < stream->end + reach;
  bool descends = !ascends && needed.first < stream->first && needed.end + reach > stream->first;
  stream->width = ascends || descends ? min(stream->width * 2 + 1, WIDEST_GRAB) : 0;
  claim->wished.first -= descends ? stream->width : 0;
  claim->wished.end += ascends ? stream->width : 0;
  stream->first = claim->wished.first;
  stream->end = claim->wished.end;
}

static void plan_lock(struct miss *miss, uint32_t block) {
  uint32_t region = block / REGION_BLOCKS % REGIONS;
  uint32_t at = 0;
  while (at < miss->lock_count && miss->locks[at] < region)
    at++;
  if (at < miss->lock_count && miss->locks[at] == region)
    return;
  for (uint32_t i = miss->lock_count++; i > at; i--)
    miss->locks[i] = miss->locks[i - 1];
  miss->locks[at] = region;
}

// Others may now name this tick as our position although only a part of it has run. The event says which
// part, even if the process is killed before the transfer is logged.
static void park(struct miss *miss) {
  struct thread *self = miss->self;
  journal_open(self);
  struct event_stall event = {.tick = miss->tick, .site = definitions_site_number(miss->site)};
  journal_append(self, EVENT_stall, miss->stall_time, &event);
  journal_close(self);
  position_park(self, miss->tick);
  miss->is_parked = true;
}

// A thread that waits must not keep others waiting, or two could wait for each other.
static bool while_waiting(void *context, bool is_spinning) {
  struct miss *miss = context;
  if (!miss->stall_time)
    miss->stall_time = os_now();
  if (!miss->is_parked && (!is_spinning || __partrace_tls.limit == 0))
    park(miss);
  return mode_get() == MODE_RECORD;
}

static void lock_regions(struct miss *miss) {
  for (uint32_t i = 0; i < miss->lock_count; i++) {
    struct lock *lock = &regions[miss->locks[i]].lock;
    for (struct patience patience = {0}; !lock_try(lock); patience_next(&patience)) {
      while_waiting(miss, patience_is_spinning(&patience));
      if (!patience_is_spinning(&patience)) {
        lock_acquire(lock);
        break;
      }
    }
  }
}

// Iterates over the other lanes that may hold lines of a block.
struct sharers {
  uint64_t bits;
  uint32_t lane;
};

static struct sharers sharers_of(uint32_t block) {
  return (struct sharers){blocks[block].sharers, LOG_MAX_LANES};
}

static struct thread *next_sharer(const struct miss *miss, struct sharers *sharers) {
  for (;;) {
    sharers->lane += SHARER_BITS;
    if (sharers->lane >= miss->lane_count) {
      if (!sharers->bits)
        return NULL;
      sharers->lane = (uint32_t)__builtin_ctzll(sharers->bits);
      sharers->bits &= sharers->bits - 1;
    }
    if (sharers->lane != miss->self->lane)
      return lanes_at(sharers->lane);
  }
}

static bool is_owner(const struct miss *miss, const struct thread *lane) {
  return miss->owners[lane->lane / 64] >> lane->lane % 64 & 1;
}

static uint64_t conflicts(struct permissions theirs, bool is_write) {
  return is_write ? theirs.read : theirs.write;
}

// Narrows the wish to lines that disturb no more threads than the needed ones do.
static uint64_t choose_lines(struct miss *miss, uint32_t block, uint64_t needed, uint64_t wished,
                             bool is_write) {
  uint64_t in_use = 0;
  uint64_t refused = 0;
  struct thread *other = NULL;
  for (struct sharers sharers = sharers_of(block); (other = next_sharer(miss, &sharers));) {
    uint64_t conflicting = conflicts(permissions_load(other->map, block), is_write);
    if (conflicting & needed)
      miss->owners[other->lane / 64] |= 1ULL << other->lane % 64;
    in_use |= conflicting;
    refused |= is_owner(miss, other) ? 0 : conflicting;
  }
  struct block *entry = &blocks[block];
  entry->streak = entry->last_taker == miss->self->lane ? entry->streak + 1 : 1;
  entry->last_taker = miss->self->lane;
  // Memory that nobody else uses comes a block at a time.
  if (!in_use || entry->streak >= STREAK_FOR_BLOCK)
    wished = UINT64_MAX;
  return needed | (wished & ~refused);
}

static void take_lines(struct miss *miss, uint32_t block, uint64_t lines, bool is_write) {
  struct thread *self = miss->self;
  struct permissions mine = permissions_load(self->map, block);
  // Each reader of a line already follows its last writer, so following one reader is enough.
  uint64_t unordered = is_write ? 0 : lines & ~mine.read;
  uint64_t remaining = 1ULL << self->lane % SHARER_BITS;
  struct thread *other = NULL;
  for (struct sharers sharers = sharers_of(block); (other = next_sharer(miss, &sharers));) {
    struct permissions theirs = permissions_load(other->map, block);
    if (conflicts(theirs, is_write) & lines) {
      theirs.write &= ~lines;
      theirs.read &= is_write ? ~lines : UINT64_MAX;
      permissions_store(other->map, block, theirs);
    } else if (theirs.read & unordered) {
      journal_follow(self, other->lane, position_of(other));
    }
    unordered &= ~theirs.read;
    remaining |= (uint64_t)(theirs.read != 0) << other->lane % SHARER_BITS;
  }
  blocks[block].sharers = remaining;
  miss->taken_lines += (uint32_t)__builtin_popcountll(lines & ~(is_write ? mine.write : mine.read));
  permissions_store(self->map, block,
                    (struct permissions){mine.read | lines, mine.write | (is_write ? lines : 0)});
}

static void take_block(struct miss *miss, const struct claim *claim, uint32_t block) {
  uint64_t lines = choose_lines(miss, block % MAP_BLOCKS, mask_in_block(claim->needed, block),
                                mask_in_block(claim->wished, block), claim->is_write);
  take_lines(miss, block % MAP_BLOCKS, lines, claim->is_write);
}

// The needed blocks go first, since they decide who is disturbed.
static void take_claim(struct miss *miss, const struct claim *claim) {
  for (uint32_t block = first_block(claim->needed); block <= last_block(claim->wished); block++)
    take_block(miss, claim, block);
  for (uint32_t block = first_block(claim->wished); block < first_block(claim->needed); block++)
    take_block(miss, claim, block);
}

static void follow_owners(struct miss *miss) {
  bool is_fenced = false;
  for (uint32_t word = 0; word * 64 < miss->lane_count; word++) {
    for (uint64_t bits = miss->owners[word]; bits; bits &= bits - 1) {
      if (!is_fenced)
        atomic_thread_fence(memory_order_seq_cst);
      is_fenced = true;
      struct thread *owner = lanes_at(word * 64 + (uint32_t)__builtin_ctzll(bits));
      journal_follow(miss->self, owner->lane, position_ask(owner, while_waiting, miss));
    }
  }
}

// The transfer is a step: the position after it says that its edges hold, which later readers rely on.
static uint64_t log_transfer(struct miss *miss) {
  struct thread *self = miss->self;
  uint64_t now = os_now();
  journal_open(self);
  struct event_transfer event = {.tick = miss->tick,
                                 .site = definitions_site_number(miss->site),
                                 .address = (uintptr_t)miss->first_missing->address,
                                 .lines = miss->taken_lines,
                                 .is_write = miss->first_missing->is_write,
                                 .wait_time = miss->stall_time ? now - miss->stall_time : 0,
                                 .edges = journal_take_edges(self)};
  journal_append(self, EVENT_transfer, now, &event);
  journal_close(self);
  position_publish(self, miss->tick + 1);
  return position_unpark_running(self);
}

uint64_t coherence_acquire(struct thread *self, uint64_t tick, const struct partrace_site *site,
                           const struct partrace_range *ranges, size_t count) {
  struct miss miss;
  memset(&miss, 0, offsetof(struct miss, locks));
  miss.self = self;
  miss.tick = tick;
  miss.site = site;
  miss.first_missing = ranges;

  struct claim claims[PARTRACE_GROUP_RANGES];
  size_t claim_count = 0;
  for (size_t i = count; i-- > 0;) {
    if (!ranges[i].size)
      continue;
    uintptr_t address = (uintptr_t)ranges[i].address;
    uint32_t first = PARTRACE_MAP_LINES + segment_line(address);
    uint32_t span = ((uint32_t)address % PARTRACE_LINE_SIZE + ranges[i].size - 1) / PARTRACE_LINE_SIZE + 1;
    struct claim *claim = &claims[claim_count++];
    *claim = (struct claim){{first, first + span}, {first, first + span}, ranges[i].is_write};
    if (!holds(self, claim)) {
      miss.first_missing = &ranges[i];
      widen(claim, &self->streams[((uintptr_t)site / sizeof *site + i * 37) % ACCESS_STREAMS]);
    }
    plan_lock(&miss, first_block(claim->wished) - 1);
    plan_lock(&miss, last_block(claim->wished) + 1);
  }

  lock_regions(&miss);
  miss.lane_count = lanes_count();
  for (uint32_t word = 0; word * 64 < miss.lane_count; word++)
    miss.owners[word] = 0;
  for (size_t i = 0; i < claim_count; i++)
    if (!holds(self, &claims[i]))
      take_claim(&miss, &claims[i]);
  follow_owners(&miss);
  if (miss.is_parked || self->edge_count)
    tick = log_transfer(&miss);
  // We are running again, so the next taker must wait until the access is done.
  for (uint32_t i = 0; i < miss.lock_count; i++)
    lock_release(&regions[miss.locks[i]].lock);
  return tick;
}
