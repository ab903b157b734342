// What the race check must know about OpenMP and can learn only before the optimiser runs.
#ifndef PARTRACE_PASS_OPENMP_H
#define PARTRACE_PASS_OPENMP_H

#include <llvm/IR/Module.h>

namespace partrace {

// Tags the loops with a static schedule, checks `simd` loops, and says whether there are thread-local
// variables. The code of a correct program stays the same, but for static scalars that such a loop writes.
void markOpenMP(llvm::Module &module);

// After the optimiser, marks the headers at which an iteration or a chunk of a tagged loop begins. Copies of
// the loop keep the mark.
void markIterationHeaders(llvm::Function &function);
bool beginsIteration(const llvm::BasicBlock &header);

} // namespace partrace

#endif
