// Gives instrumented loops without calls a copy without checks, for a process that has one thread.
#ifndef PARTRACE_PASS_SOLO_H
#define PARTRACE_PASS_SOLO_H

#include "pass/emitter.h"

namespace partrace {

// Expects the emitter to have finished. No loop that has one of the `barriers` is copied.
void addSoloLoops(llvm::Function &function, Emitter &emitter,
                  const llvm::SmallPtrSetImpl<const llvm::BasicBlock *> &barriers);

} // namespace partrace

#endif
