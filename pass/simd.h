// Finds iterations of an `omp simd` loop that depend on each other. One thread runs them all, so no replay
// could show that race. It works on code as clang emits it, and is certain about what it finds.
#ifndef PARTRACE_PASS_SIMD_H
#define PARTRACE_PASS_SIMD_H

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

namespace partrace {

bool hasSimdLoop(const llvm::Function &function);

// If the loop has such a dependence, it is preceded by one call for each of the two accesses, at its line:
//
//   __partrace_simd_access(is_second, is_write, size, distance in iterations or 0 if the loop is shorter);
void flagSimdDependences(const llvm::Loop &loop, const llvm::DominatorTree &dominators);

} // namespace partrace

#endif
