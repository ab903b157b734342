// Which functions are instrumented. The choice is kept in attributes, so a second run finds nothing to do.
#ifndef PARTRACE_PASS_SELECTION_H
#define PARTRACE_PASS_SELECTION_H

#include <llvm/IR/PassManager.h>

#include <vector>

namespace partrace {

// Chooses among the functions that `isCandidate` accepts and that no earlier run has seen.
std::vector<llvm::Function *> selectFunctions(llvm::Module &module, llvm::FunctionAnalysisManager &analyses,
                                              llvm::function_ref<bool(const llvm::Function &)> isCandidate);

bool isSelected(const llvm::Function &function);

} // namespace partrace

#endif
