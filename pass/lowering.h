// Rewrites accesses that one check cannot cover into plain loads and stores, or into calls of the runtime.
#ifndef PARTRACE_PASS_LOWERING_H
#define PARTRACE_PASS_LOWERING_H

#include "pass/coverage.h"

#include <llvm/IR/IRBuilder.h>

namespace partrace {

// Lowers copies, by-value arguments, gathers, scatters and vectors wider than a line. Keeps the CFG.
void lowerAccesses(llvm::Function &function, Coverage &coverage);

llvm::Value *atOffset(llvm::IRBuilder<> &builder, llvm::Value *pointer, uint64_t offset);

// A new stack slot of fixed size.
llvm::AllocaInst *createTemporary(llvm::Function &function, llvm::Type *type);

} // namespace partrace

#endif
