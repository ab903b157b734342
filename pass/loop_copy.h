// Makes a second version of a loop that has dedicated exits and is in LCSSA form.
#ifndef PARTRACE_PASS_LOOP_COPY_H
#define PARTRACE_PASS_LOOP_COPY_H

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

namespace partrace {

// Returns the new blocks, the header first. Nothing leads to them yet, and the exits' phis know them already.
llvm::SmallVector<llvm::BasicBlock *> copyLoop(const llvm::Loop &loop, const char *suffix,
                                               llvm::ValueToValueMapTy &copies);

// A value from outside the loop is its own copy.
llvm::Value *copyOf(llvm::Value *original, const llvm::ValueToValueMapTy &copies);

} // namespace partrace

#endif
