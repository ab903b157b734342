// Selects functions, redirects library calls, then instruments each function in turn.
#include "pass/module.h"

#include "pass/function.h"
#include "pass/link_time.h"
#include "pass/redirect.h"
#include "pass/selection.h"

#include <llvm/TargetParser/Triple.h>

using namespace llvm;

namespace partrace {

PreservedAnalyses InstrumentPass::run(Module &module, ModuleAnalysisManager &analyses) const {
  if (phase == Phase::Compile) {
    const Triple target(module.getTargetTriple());
    if (target.getArch() != Triple::x86_64 || target.isX32() || !target.isOSLinux()) {
      module.getContext().emitError("-fparallel-trace supports only Linux on x86-64, not " + target.str());
      return PreservedAnalyses::all();
    }
    markCoverage(module);
    if (isBoundForLinkTime(module)) {
      deferToLinkTime(module);
      return PreservedAnalyses::none();
    }
  }
  if (!acceptDeferred(module) && phase == Phase::Link)
    return PreservedAnalyses::all();

  auto &functionAnalyses = analyses.getResult<FunctionAnalysisManagerModuleProxy>(module).getManager();
  const std::vector<Function *> selected =
      selectFunctions(module, functionAnalyses, [&](const Function &function) {
        return phase == Phase::Compile || isDeferred(function);
      });
  Coverage coverage;
  redirectLibraryFunctions(module, coverage);
  ModuleFacts facts{coverage, TailCalls(module), SiteStrings(module)};
  for (Function *function : selected)
    instrumentFunction(*function, functionAnalyses.getResult<TargetLibraryAnalysis>(*function), facts);
  coverage.describe(module);
  requireRuntime(module);
  return PreservedAnalyses::none();
}

} // namespace partrace
