// -fparallel-trace-model: surrounds the code of a model's activities with calls; runtime/activities.h has the
// contract. This runs before the optimiser, so inlining and unrolling carry the calls along.
#ifndef PARTRACE_PASS_MODEL_H
#define PARTRACE_PASS_MODEL_H

#include <llvm/IR/PassManager.h>

namespace partrace {

struct ModelPass : llvm::PassInfoMixin<ModelPass> {
  static llvm::PreservedAnalyses run(llvm::Module &module, llvm::ModuleAnalysisManager &analyses);
  static bool isRequired() { return true; }
};

} // namespace partrace

#endif
