#include "runtime/races/history.h"

#include "runtime/os/system.h"
#include "runtime/os/vectors.h"
#include "runtime/races/report.h"
#include "runtime/races/sections.h"
#include "runtime/races/widening.h"

#include <link.h>

// The pass defines this in OpenMP code that has any.
extern const char partrace_has_thread_locals __attribute__((weak, visibility("default")));

enum verdict {
  ORDERED,
  THREAD_BOUND, // one thread made both, and another would have used other memory
  UNORDERED,
};

static size_t thread_local_size;

static int add_thread_locals(struct dl_phdr_info *module, size_t size, void *unused) {
  (void)size, (void)unused;
  for (const Elf64_Phdr *header = module->dlpi_phdr; header != module->dlpi_phdr + module->dlpi_phnum;
       header++)
    if (header->p_type == PT_TLS)
      thread_local_size += header->p_memsz + header->p_align;
  return 0;
}

void history_init(void) { dl_iterate_phdr(add_thread_locals, NULL); }
bool history_has_thread_locals(void) { return &partrace_has_thread_locals; }

static bool is_in_heap(uintptr_t address) { return address - OS_HEAP_BASE < OS_HEAP_END - OS_HEAP_BASE; }

static bool is_thread_local(uintptr_t address) {
  return (uintptr_t)__builtin_thread_pointer() - address <= thread_local_size;
}

// Through a thread-local variable, a thread may find its number, or a block that it has allocated. Only
// OpenMP's workers allocate nothing outside parallel regions.
static bool may_be_kept_by_thread(const struct checker *self, const struct state *state, uintptr_t granule) {
  return self->has_known_thread || state->owner == self->lane + 1 ||
         (!self->is_worker && is_in_heap(granule));
}

// Two tasks that this thread has run.
static bool binds_tasks(const struct checker *self, const struct state *state, uint8_t common_flags,
                        uintptr_t granule) {
  return is_thread_local(granule) || common_flags & RACE_KNOWS_THREAD ||
         (history_has_thread_locals() && may_be_kept_by_thread(self, state, granule));
}

// Two pieces of work that this implicit task has taken.
static bool binds_work(const struct checker *self, const struct state *state, uintptr_t granule) {
  const struct scope *scope = self->scope;
  bool is_on_own_stack = granule >= (uintptr_t)__builtin_frame_address(0) && granule < scope->frame;
  return is_on_own_stack || scope->knows_thread || scope->has_claimed || state->owner == self->lane + 1 ||
         binds_tasks(self, state, 0, granule);
}

static enum verdict judge_own(const struct checker *self, const struct state *state,
                              const struct record *record, uint8_t flags, uintptr_t granule) {
  const struct work *work = &self->scope->work;
  if (record->epoch >= work->first_epoch || record->access.flags & flags & RACE_COMBINES)
    return ORDERED;
  bool are_apart = (record->access.flags | flags) & RACE_FLOATS ||
                   (record->access.flags & flags & RACE_ITERATES && record->epoch >= work->loop_epoch);
  return !are_apart ? ORDERED : binds_work(self, state, granule) ? THREAD_BOUND : UNORDERED;
}

static enum verdict judge(const struct checker *self, const struct state *state, const struct record *record,
                          uint8_t flags, uintptr_t granule) {
  const struct strand *strand = self->strand;
  if (record->access.flags & RACE_IS_LOAN)
    return UNORDERED;
  if (record->epoch <= vector_clock_get(&strand->clock, record->slot))
    return ORDERED;
  if (record->slot == strand->slot)
    return judge_own(self, state, record, flags, granule);
  // A combiner may hand memory over. Replay does not order a descriptor's reader after its writer.
  if ((is_in_heap(granule) && record->epoch <= vector_clock_get(&strand->reduced, record->slot)) ||
      (strand->has_had_input && record->epoch <= calls_output_epochs[record->slot]))
    return ORDERED;
  return checker_lane_of_slot[record->slot] == self->lane &&
                 binds_tasks(self, state, record->access.flags & flags, granule)
             ? THREAD_BOUND
             : UNORDERED;
}

static bool conflict(uint8_t first, uint8_t second) {
  return (first | second) & RACE_WRITES && !(first & second & (RACE_IS_ATOMIC | RACE_COMBINES));
}

// Whatever would conflict with the earlier access also conflicts with the later one.
static bool outweighs(uint8_t later, uint8_t earlier) {
  return !(earlier & ~later & RACE_WRITES) && !(later & ~earlier & (RACE_IS_ATOMIC | RACE_COMBINES));
}

bool history_repeats(const struct checker *self, const struct state *state, union access_word access) {
  uint8_t bytes = 0;
  for (const struct record *record = state->records; record != state->records + state->count; record++)
    if (record->epoch == self->epoch && record->slot == self->strand->slot &&
        (record->access.flags == access.flags || record->access.flags == (access.flags | RACE_WRITES)))
      bytes |= record->access.bytes;
  return !(access.bytes & ~bytes) && !(access.flags & RACE_IS_LOAN);
}

struct draft {
  uint32_t count;
  struct record records[MOST_RECORDS + 1];
};

// Forgets the oldest read, or else the oldest write. That can only hide a race.
static void make_room(struct draft *draft) {
  uint32_t dropped = 0;
  for (uint32_t index = MOST_RECORDS; index-- > 0;)
    if (!(draft->records[index].access.flags & (RACE_WRITES | RACE_IS_LOAN)))
      dropped = index;
  for (draft->count--; dropped < draft->count; dropped++)
    draft->records[dropped] = draft->records[dropped + 1];
}

static bool is_drafted(const struct state *state, const struct draft *draft, uint16_t owner) {
  if (state->count != draft->count || state->owner != owner)
    return false;
  for (uint32_t index = 0; index < draft->count; index++)
    if (state->records[index].access.word != draft->records[index].access.word ||
        state->records[index].moment != draft->records[index].moment)
      return false;
  return true;
}

static uint32_t make_state(struct checker *self, const struct draft *draft, uint16_t owner) {
  if (!draft->count && !owner)
    return 0;
  uint64_t hash = 0;
  for (uint32_t index = 0; index < draft->count; index++)
    hash = (hash + (hash >> 32) + draft->records[index].access.word + (draft->records[index].moment << 16)) *
           HASH_FACTOR;
  struct recent_state *recent = &self->recent_states[hash >> (64 - RECENT_BITS)];
  if (recent->hash == hash >> 32 && is_drafted(states_at(recent->number), draft, owner))
    return recent->number;
  uint32_t number = states_allocate(&self->cursors, draft->count, owner);
  *recent = (struct recent_state){hash >> 32, number};
  struct record *records = states_at(number)->records;
  for (uint32_t index = 0; index < draft->count; index++)
    records[index] = draft->records[index];
  return number;
}

// Returns whether the record's common bytes may be forgotten. Of the reads that a thread has made in other
// pieces of work, one is enough to race with any later piece.
static bool meet(struct checker *self, const struct state *state, const struct record *record,
                 const struct record *added, uintptr_t granule, bool *keeps_own_read) {
  uint8_t earlier = record->access.flags;
  uint8_t later = added->access.flags;
  enum verdict verdict = judge(self, state, record, later, granule);
  if (self->may_overtake && verdict != ORDERED && conflict(earlier, later) &&
      (record->token == SECTIONS_TOKEN || widening_made(record))) {
    vectors_keep_during(sections_follow_earlier, self);
    verdict = judge(self, state, record, later, granule);
  }
  if (verdict == UNORDERED && conflict(earlier, later)) {
    uintptr_t address = granule + (unsigned)__builtin_ctz(record->access.bytes & added->access.bytes);
    if (widening_made(record) || widening_made(added)) {
      doubts_add(address, record->slot, record->epoch);
      doubts_add(address, added->slot, added->epoch);
      self->has_doubted = true;
      return false;
    }
    vectors_keep_during(report_conflict, &(struct conflict){address, 0, {*record, *added}});
    return !((earlier | later) & RACE_IS_LOAN) && outweighs(later, earlier);
  }
  if ((earlier | later) & RACE_IS_LOAN || !outweighs(later, earlier))
    return false;
  if (verdict != UNORDERED || record->slot != added->slot)
    return verdict != UNORDERED;
  bool is_spare = *keeps_own_read;
  *keeps_own_read = true;
  return is_spare;
}

uint32_t history_add(struct checker *self, uint32_t number, union access_word access, uintptr_t granule) {
  const struct state *state = states_at(number);
  if (history_repeats(self, state, access))
    return number;
  struct record added = {access, {{self->epoch, (uint16_t)self->strand->slot, self->token}}};
  struct draft draft;
  draft.count = 0;
  uint8_t joined_bytes = 0;
  bool keeps_own_read = false;
  for (const struct record *record = state->records; record != state->records + state->count; record++) {
    struct record kept = *record;
    if (kept.access.bytes & access.bytes && meet(self, state, record, &added, granule, &keeps_own_read))
      kept.access.bytes &= ~access.bytes;
    if (kept.moment == added.moment && kept.access.site == access.site && kept.access.flags == access.flags)
      joined_bytes |= kept.access.bytes;
    else if (kept.access.bytes)
      draft.records[draft.count++] = kept;
  }
  added.access.bytes |= joined_bytes;
  draft.records[draft.count++] = added;
  if (draft.count > MOST_RECORDS)
    make_room(&draft);
  return make_state(self, &draft, state->owner);
}

uint32_t history_end_loan(struct checker *self, uint32_t number, uint8_t bytes) {
  const struct state *state = states_at(number);
  struct draft draft;
  draft.count = 0;
  for (const struct record *record = state->records; record != state->records + state->count; record++) {
    struct record kept = *record;
    if (kept.access.flags & RACE_IS_LOAN && kept.token == self->token)
      kept.access.bytes &= ~bytes;
    if (kept.access.bytes)
      draft.records[draft.count++] = kept;
  }
  return make_state(self, &draft, state->owner);
}
