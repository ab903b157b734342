#include "runtime/order/directory.h"

#include "runtime/order/guess.h"
#include "runtime/order/journal.h"
#include "runtime/order/lanes.h"
#include "runtime/order/position.h"

#include <sys/mman.h>

enum {
  SET_BITS = 64,
  // A block is closed this often after lines of it changed hands. That many needless misses cost about as
  // much as one handshake.
  CLOSINGS = 8,
  MAX_CLOSABLE = 1 << 18,
  FEW_LANES = 4,
};

static struct block *blocks;
static struct {
  _Alignas(64) struct lock lock;
} *regions;

static const size_t lane_size =
    PARTRACE_MAP_SIZE + MAP_BLOCKS * sizeof(struct holding) + MAX_CLOSABLE * sizeof(uint32_t);

bool directory_init(void) {
  if (!os_may_reserve(2 * lane_size))
    return false;
  blocks = os_map(MAP_BLOCKS * sizeof *blocks);
  regions = os_map(REGIONS * sizeof *regions);
  return blocks && regions;
}

bool directory_add_lane(struct thread *lane) {
  lane->map = os_may_reserve((lane->lane + 2) * lane_size) ? os_map(lane_size) : NULL;
  if (!lane->map)
    return false;
  OS_CALL(madvise, lane->map, lane_size, MADV_WIPEONFORK);
  lane->holdings = (struct holding *)(lane->map + PARTRACE_MAP_SIZE);
  lane->closable = (uint32_t *)(lane->holdings + MAP_BLOCKS);
  return true;
}

struct lock *directory_lock(uint32_t region) { return &regions[region].lock; }

void directory_prefetch(const struct thread *self, uint32_t block) {
  __builtin_prefetch(directory_lock(directory_region_of(block)), 1);
  __builtin_prefetch(&blocks[block]);
  __builtin_prefetch(&self->holdings[block], 1);
  __builtin_prefetch(&self->map[(size_t)block * BLOCK_LINES - 1]);
  __builtin_prefetch(&self->map[(size_t)block * BLOCK_LINES + BLOCK_LINES]);
  uint32_t lanes = lanes_count();
  for (uint32_t lane = 0; lanes <= FEW_LANES && lane < lanes; lane++)
    __builtin_prefetch(&lanes_at(lane)->holdings[block]);
}

static uint64_t set_of(const struct thread *lane) { return 1ULL << lane->lane % SET_BITS; }

// Iterates over the lanes of a set, apart from one's own.
struct members {
  uint64_t bits;
  uint32_t lane;
};

static struct members members_of(uint64_t set) { return (struct members){set, LOG_MAX_LANES}; }

static inline struct thread *next_member(const struct thread *self, struct members *members) {
  for (;;) {
    members->lane += SET_BITS;
    if (members->lane >= lanes_count()) {
      if (!members->bits)
        return NULL;
      members->lane = (uint32_t)__builtin_ctzll(members->bits);
      members->bits &= members->bits - 1;
    }
    if (members->lane != self->lane)
      return lanes_at(members->lane);
  }
}

// A reader looks at writers only, so that its cost does not grow with the number of other readers.
static uint64_t rivals_of(const struct block_request *request) {
  return request->is_write ? blocks[request->block].users : blocks[request->block].writers;
}

static bool is_owner(const struct owners *owners, const struct thread *lane) {
  return lane->lane < owners->lane_count && owners->bits[lane->lane / 64] >> lane->lane % 64 & 1;
}

static uint64_t open_conflicts(const struct holding *theirs, bool is_write) {
  return is_write ? theirs->open.read : theirs->open.write;
}

static uint64_t all_conflicts(const struct holding *theirs, const struct holding *mine, bool is_write) {
  return is_write ? theirs->used : theirs->written & ~mine->used;
}

static struct survey survey_rivals(const struct thread *self, const struct block_request *request,
                                   struct owners *owners) {
  struct survey survey = {0};
  const struct thread *other = NULL;
  for (struct members rivals = members_of(rivals_of(request)); (other = next_member(self, &rivals));) {
    const struct holding *theirs = &other->holdings[request->block];
    uint64_t open = open_conflicts(theirs, request->is_write);
    if (open & request->needed) {
      owners->bits[other->lane / 64] |= 1ULL << other->lane % 64;
      owners->is_empty = false;
    }
    survey.contested |= all_conflicts(theirs, &self->holdings[request->block], request->is_write);
    survey.open |= open;
    survey.refused |= is_owner(owners, other) ? 0 : open;
  }
  return survey;
}

static void take_from(struct thread *self, struct thread *other, const struct block_request *request,
                      struct choice choice) {
  uint64_t lines = choice.lines;
  struct holding *theirs = &other->holdings[request->block];
  uint64_t taken = all_conflicts(theirs, &self->holdings[request->block], request->is_write) & lines;
  if (!taken)
    return;
  theirs->closings_left = CLOSINGS;
  theirs->lost = (theirs->lost & ~taken) | (taken & choice.guessed);
  if (open_conflicts(theirs, request->is_write) & taken) {
    // A stop of all threads wipes their maps, and only a miss of their own may fill them again.
    bool is_wiped = !other->map[request->block * BLOCK_LINES + (uint32_t)__builtin_ctzll(theirs->open.read)];
    theirs->open.write &= ~lines;
    theirs->open.read &= request->is_write ? ~lines : ALL_LINES;
    if (!is_wiped)
      permission_map_store(other->map, request->block, theirs->open);
    if (!request->is_write)
      theirs->closed_at = NO_POSITION; // until it has answered
  } else if (theirs->closed_at != NO_POSITION) {
    journal_follow(self, other->lane, theirs->closed_at);
  }
  if (request->is_write) {
    theirs->used &= ~lines;
    theirs->written &= ~lines;
  }
}

static void place_closable(struct thread *self, uint32_t index, uint32_t block) {
  self->closable[index] = block;
  self->holdings[block].place = index + 1;
}

// The list ends with the blocks that were opened since the last lock.
static void list_as_closable(struct thread *self, uint32_t block) {
  uint32_t place = self->holdings[block].place;
  if (!place && self->closable_count < MAX_CLOSABLE) {
    place_closable(self, self->closable_count++, block);
  } else if (place && place <= self->unguarded_count) {
    place_closable(self, place - 1, self->closable[--self->unguarded_count]);
    place_closable(self, self->unguarded_count, block);
  }
}

static void open_lines(struct thread *self, const struct block_request *request, uint64_t lines) {
  struct holding *mine = &self->holdings[request->block];
  mine->used |= lines;
  mine->open.read |= lines;
  if (request->is_write) {
    mine->written |= lines;
    mine->open.write |= lines;
  }
  permission_map_store(self->map, request->block, mine->open);
  if (mine->closings_left)
    list_as_closable(self, request->block);
}

uint32_t directory_take(struct thread *self, const struct block_request *request, struct owners *owners) {
  struct block *block = &blocks[request->block];
  struct survey survey = survey_rivals(self, request, owners);
  struct choice choice = guess_lines(self, block, request, survey);
  uint64_t taken = choice.lines & survey.contested;
  if (taken) {
    uint64_t users = 0;
    uint64_t writers = 0;
    struct thread *other = NULL;
    for (struct members rivals = members_of(rivals_of(request)); (other = next_member(self, &rivals));) {
      take_from(self, other, request, choice);
      users |= other->holdings[request->block].used ? set_of(other) : 0;
      writers |= other->holdings[request->block].written ? set_of(other) : 0;
    }
    if (request->is_write) {
      block->users = users;
      block->writers = writers;
    }
    self->holdings[request->block].closings_left = CLOSINGS;
  }
  open_lines(self, request, choice.lines);
  // A store that changes nothing would still take the entry out of other cores' caches.
  if (!(block->users & set_of(self)))
    block->users |= set_of(self);
  if (self->holdings[request->block].written && !(block->writers & set_of(self)))
    block->writers |= set_of(self);
  return (uint32_t)__builtin_popcountll(taken);
}

void directory_note_answer(const struct thread *self, const struct thread *owner, uint32_t block) {
  if (owner->holdings[block].closed_at == NO_POSITION)
    owner->holdings[block].closed_at = self->seen[owner->lane];
}

// The regions of a block and of the one before it, whose last span bit closing changes.
struct region_pair {
  uint32_t low;
  uint32_t high;
};

static struct region_pair regions_around(uint32_t block) {
  uint32_t own = directory_region_of(block);
  uint32_t preceding = directory_region_of(block + MAP_BLOCKS - 1);
  return own < preceding ? (struct region_pair){own, preceding} : (struct region_pair){preceding, own};
}

static void for_both(struct region_pair pair, void (*operation)(struct lock *)) {
  operation(directory_lock(pair.low));
  if (pair.high != pair.low)
    operation(directory_lock(pair.high));
}

static void close_block(struct thread *self, uint32_t block) {
  struct holding *mine = &self->holdings[block];
  mine->open = (struct permissions){0};
  mine->closed_at = position_of(self);
  mine->closings_left -= mine->closings_left != 0;
  mine->place = mine->misses = mine->last_miss = 0;
  permission_map_store(self->map, block, mine->open);
}

// The thread is parked, so whoever holds a lock does not wait for it.
static void close_from(struct thread *self, uint32_t first) {
  for (uint32_t i = first; i < self->closable_count;) {
    struct region_pair held = regions_around(self->closable[i]);
    for_both(held, lock_acquire);
    for (; i < self->closable_count; i++) {
      struct region_pair needed = regions_around(self->closable[i]);
      if ((needed.low != held.low && needed.low != held.high) || needed.high != held.high)
        break;
      close_block(self, self->closable[i]);
    }
    for_both(held, lock_release);
  }
  self->closable_count = self->unguarded_count = first;
}

void directory_close_all(struct thread *self) { close_from(self, 0); }
void directory_close_guarded(struct thread *self) { close_from(self, self->unguarded_count); }
