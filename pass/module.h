// The pass that instruments a module.
#ifndef PARTRACE_PASS_MODULE_H
#define PARTRACE_PASS_MODULE_H

#include <llvm/IR/PassManager.h>

#include <cstdint>

namespace partrace {

enum class Phase : uint8_t { Compile, Link };

class InstrumentPass : public llvm::PassInfoMixin<InstrumentPass> {
public:
  explicit InstrumentPass(Phase current) : phase(current) {}

  llvm::PreservedAnalyses run(llvm::Module &module, llvm::ModuleAnalysisManager &analyses) const;

  // Runs at -O0 too.
  static bool isRequired() { return true; }

private:
  Phase phase;
};

} // namespace partrace

#endif
