// Under which conditions a block of a loop nest runs on every iteration of the loops around it.
#ifndef PARTRACE_PASS_GUARDS_H
#define PARTRACE_PASS_GUARDS_H

#include "pass/loop_analyses.h"

#include <optional>

namespace partrace {

// Values that the nest does not change, and what each must be.
using Guard = llvm::SmallVector<std::pair<llvm::Value *, bool>, 2>;

// None if it depends on the iteration. Every loop around the block must have a counted shape.
std::optional<Guard> guardOf(llvm::BasicBlock *block, const llvm::Loop &nest, LoopAnalyses &analyses);

// The conditions under which arrays lie apart, so that a vectorised loop of the nest runs. They may vary.
Guard overlapTestsOf(const llvm::Loop &inner, const llvm::Loop &nest, LoopAnalyses &analyses);

// True for a loop that finishes what a vectorised or unrolled one left.
bool isRemainder(const llvm::Loop &loop);
// True for a remainder that also does all the work where arrays overlap.
bool isFallback(const llvm::Loop &loop);

} // namespace partrace

#endif
