// Gives counted loops a second version that runs in strips, as runtime/abi.h describes:
//
//   if (the loop is long enough)
//     for (done = 0; done != iterations; done += length) {
//       length = min(iterations - done, longest);  describe the areas;  check them
//       the loop, for `length` iterations, without their checks
//     }
//   else the loop as it was
#ifndef PARTRACE_PASS_STRIPS_H
#define PARTRACE_PASS_STRIPS_H

#include "pass/checks.h"
#include "pass/sites.h"

#include <llvm/IR/Instructions.h>

namespace partrace {

// What remains for the emitter. A strip's head is a loop header, and gets its tick like any other.
struct Strips {
  // Holds the `struct partrace_strip` of whichever strip is running.
  llvm::AllocaInst *descriptor = nullptr;
  struct Gate {
    llvm::BranchInst *branch; // its condition is to say whether the map can deny anything
    llvm::BasicBlock *check;  // is to end with the call
  };
  llvm::SmallVector<Gate> gates;
  llvm::SmallPtrSet<const llvm::BasicBlock *, 16> blocksHoldingAreas;
  llvm::SmallPtrSet<const llvm::BasicBlock *, 8> headersWithoutTicks;
  // The first versions of loops whose strips have no checks at all.
  llvm::SmallPtrSet<const llvm::BasicBlock *, 16> rareBlocks;
  unsigned count = 0;
};

// Tells the filter which accesses no longer need a check.
Strips cutIntoStrips(llvm::Function &function, llvm::TargetLibraryInfo &library, CheckFilter &filter,
                     SiteTable &sites);

} // namespace partrace

#endif
