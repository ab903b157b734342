// Analyses of a function's loops as they are now. The pass changes functions, so it caches none.
#ifndef PARTRACE_PASS_LOOP_ANALYSES_H
#define PARTRACE_PASS_LOOP_ANALYSES_H

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/IR/Dominators.h>

namespace partrace {

struct LoopAnalyses {
  LoopAnalyses(llvm::Function &function, llvm::TargetLibraryInfo &library)
      : dominators(function), loops(dominators), assumptions(function),
        evolution(function, library, assumptions, dominators, loops) {}

  llvm::DominatorTree dominators;
  llvm::LoopInfo loops;
  llvm::AssumptionCache assumptions;
  llvm::ScalarEvolution evolution;
};

} // namespace partrace

#endif
