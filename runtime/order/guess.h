// Which lines a miss takes besides those that it needs. No choice matters to replay.
//
// Blocks change hands whole, until lanes keep having to take back what others took on a guess. A guess then
// needs evidence: many misses in the block, or a run of lines that leads up to the needed ones.
#ifndef PARTRACE_ORDER_GUESS_H
#define PARTRACE_ORDER_GUESS_H

#include "runtime/order/directory.h"

// What other lanes have of a block, as far as it concerns a request.
struct survey {
  uint64_t contested; // taking these needs an edge
  uint64_t open;      // and these an answer
  uint64_t refused;   // from a lane that is not asked anyway
};

struct choice {
  uint64_t lines;
  uint64_t guessed; // those for which there is no better reason than that they are near
};

enum { MAX_CAUTION = 4 };

static const struct {
  uint8_t misses;
  uint8_t streak;
  uint8_t run; // in lines
} guess_evidence[MAX_CAUTION + 1] = {{1, 0, 0}, {1, 0, 0}, {16, 1, 8}, {32, 2, 24}, {64, 2, 64}};

// A scatter goes through memory in sequence, though its site does not. Counts the lines that are open for
// writing directly before this one, up to a block's worth.
static inline uint32_t guess_run_before(const struct thread *self, uint32_t block, uint32_t line) {
  uint64_t open = self->holdings[(block + MAP_BLOCKS - 1) % MAP_BLOCKS].open.write >> line;
  open |= line ? self->holdings[block].open.write << (BLOCK_LINES - line) : 0;
  return ~open ? (uint32_t)__builtin_clzll(~open) : BLOCK_LINES;
}

// A lane that needs a lost line while the guesser has it open takes back all that it lost. An update misses
// for reading first, so only a write settles the matter.
static inline uint64_t guess_judge(struct block *block, struct holding *mine,
                                   const struct block_request *request, struct survey survey) {
  uint64_t lost = mine->lost;
  if (!(request->needed & lost))
    return 0;
  bool was_wrong = request->needed & lost & survey.open;
  if (was_wrong)
    block->caution += block->caution < MAX_CAUTION;
  else if (block->caution)
    block->caution--;
  if (request->is_write || !was_wrong)
    mine->lost = 0;
  return was_wrong ? lost : 0;
}

static inline uint64_t guess_wish(const struct thread *self, const struct block *block,
                                  const struct block_request *request, struct survey survey) {
  struct holding *mine = &self->holdings[request->block];
  uint32_t least_run = guess_evidence[block->caution].run;
  uint64_t wished = request->streak >= guess_evidence[block->caution].streak ? request->wished : 0;
  if (!(request->needed & survey.contested))
    return wished;
  uint32_t line = (uint32_t)__builtin_ctzll(request->needed);
  bool is_repeated = mine->last_miss == line + 1;
  mine->last_miss = (uint8_t)(line + 1);
  if (is_repeated && least_run)
    return 0;
  if (++mine->misses >= guess_evidence[block->caution].misses) {
    mine->misses = 0;
    return ALL_LINES;
  }
  uint32_t run = request->is_write ? guess_run_before(self, request->block, line) : 0;
  return run >= least_run ? wished | ALL_LINES >> (BLOCK_LINES - run) << line : wished;
}

static inline struct choice guess_lines(const struct thread *self, struct block *block,
                                        const struct block_request *request, struct survey survey) {
  uint64_t returned = guess_judge(block, &self->holdings[request->block], request, survey);
  uint64_t wished = returned ? 0 : guess_wish(self, block, request, survey);
  return (struct choice){request->needed | ((returned | wished | ~survey.contested) & ~survey.refused),
                         wished & ~request->needed};
}

#endif
