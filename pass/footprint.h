// Describes the memory that a counted loop, or a nest of them, is certain to touch. It changes no code.
#ifndef PARTRACE_PASS_FOOTPRINT_H
#define PARTRACE_PASS_FOOTPRINT_H

#include "pass/checks.h"
#include "pass/guards.h"

namespace partrace {

// A loop whose number of iterations is known before the nest begins.
struct Level {
  llvm::Loop *loop;
  unsigned parent;             // an earlier level; the nest itself is level 0
  const llvm::SCEV *backEdges; // taken each time the loop runs
  Guard guard;
  Guard overlapTests;
  unsigned work = 0;   // instructions, without those of inner loops
  unsigned checks = 0; // that remain, likewise
};

// How an address moves with the iterations of a level.
struct Motion {
  unsigned level;
  const llvm::SCEV *step;

  bool operator==(const Motion &other) const { return level == other.level && step == other.step; }
};

// What becomes a `struct partrace_area`.
struct Area {
  struct Member {
    int64_t offset; // from `base`
    Access access;
    llvm::Instruction *instruction;
  };

  const llvm::SCEV *base; // on the first iteration of every level
  Guard guard;
  std::optional<Motion> alongRow; // by a small constant
  std::optional<Motion> acrossRows;
  llvm::SmallVector<Member, 4> members;
  int64_t start; // of the members' bytes
  int64_t end;
  bool isWrite;

  int64_t step() const;
};

struct Footprint {
  llvm::SmallVector<Level, 2> levels;
  llvm::SmallVector<Area, 4> areas;
  llvm::SmallVector<llvm::Instruction *> unchecked; // members, and accesses that need no check anywhere
  bool hasSlowPaths = false;                        // a check or an inner tick remains

  unsigned checksIn(const llvm::Loop &loop) const;
};

// It exits at its latch, and elsewhere only to code that does not return, such as a failed assertion.
bool hasCountedShape(const llvm::Loop &loop);

// Whether an area may have a row for each access, or only rows that a loop around the access goes through
// again.
enum class Rows : uint8_t { Reused, Any };

// None if the loop is not counted, synchronises, or has an inner loop that would gain more on its own.
std::optional<Footprint> footprintOf(llvm::Loop &nest, Rows rows, LoopAnalyses &analyses,
                                     CheckFilter &filter);

} // namespace partrace

#endif
