// Works out, in a loop's preheader, whether strips pay and how long they may be.
#ifndef PARTRACE_PASS_STRIP_PLAN_H
#define PARTRACE_PASS_STRIP_PLAN_H

#include "pass/footprint.h"

namespace partrace {

// All values are defined before the loop. Numbers have 64 bits.
struct StripPlan {
  struct AreaValues {
    llvm::Value *base;
    llvm::Value *stride; // null with one row
    llvm::Value *isUsed;
  };

  Footprint footprint;
  llvm::Value *usesStrips = nullptr;
  llvm::Value *longestStrip = nullptr;
  uint64_t longestShortStrip = 0;                 // compiled code itself tests the map for one of this length
  bool isSingle = false;                          // one strip is certain to be enough
  llvm::SmallVector<llvm::Value *, 2> backEdges;  // by level
  llvm::SmallVector<llvm::Value *, 2> iterations; // likewise; 0 where its guard fails
  llvm::SmallVector<AreaValues, 4> areas;
};

// None if they never pay. Adds instructions, but no block.
std::optional<StripPlan> planStrips(Footprint footprint, LoopAnalyses &analyses);

} // namespace partrace

#endif
