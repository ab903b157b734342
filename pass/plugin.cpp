// The entry point for clang, lld and opt. Instrumentation comes last, so that vectorisation survives.
#include "pass/library_waits.h"
#include "pass/model.h"
#include "pass/module.h"
#include "pass/mpi_buffers.h"
#include "pass/openmp.h"
#include "pass/sites.h"

#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/PassPlugin.h>

#include <memory>

using namespace llvm;

namespace partrace {
namespace {

struct KeepNamesPass : PassInfoMixin<KeepNamesPass> {
  static PreservedAnalyses run(Module &module, ModuleAnalysisManager & /*analyses*/) {
    keepMangledNames(module);
    return PreservedAnalyses::all();
  }
  static bool isRequired() { return true; }
};

struct LibraryWaitsPass : PassInfoMixin<LibraryWaitsPass> {
  static PreservedAnalyses run(Module &module, ModuleAnalysisManager & /*analyses*/) {
    inlineLibraryWaits(module);
    return PreservedAnalyses::none();
  }
  static bool isRequired() { return true; }
};

struct MarkOpenMPPass : PassInfoMixin<MarkOpenMPPass> {
  static PreservedAnalyses run(Module &module, ModuleAnalysisManager & /*analyses*/) {
    markOpenMP(module);
    return PreservedAnalyses::none();
  }
  static bool isRequired() { return true; }
};

struct MarkMPIBuffersPass : PassInfoMixin<MarkMPIBuffersPass> {
  static PreservedAnalyses run(Module &module, ModuleAnalysisManager & /*analyses*/) {
    markMPIBuffers(module);
    return PreservedAnalyses::all();
  }
  static bool isRequired() { return true; }
};

void registerPasses(PassBuilder &builder) {
  // Clang's pipelines have a start; those of the linker do not.
  auto phase = std::make_shared<Phase>(Phase::Link);
  builder.registerPipelineStartEPCallback([phase](ModulePassManager &passes, OptimizationLevel) {
    *phase = Phase::Compile;
    passes.addPass(KeepNamesPass());
    passes.addPass(ModelPass());
    passes.addPass(LibraryWaitsPass());
    passes.addPass(MarkOpenMPPass());
    passes.addPass(MarkMPIBuffersPass());
  });
  auto instrument = [phase](ModulePassManager &passes, OptimizationLevel) {
    passes.addPass(InstrumentPass(*phase));
  };
  builder.registerOptimizerLastEPCallback(instrument);
  builder.registerFullLinkTimeOptimizationLastEPCallback(instrument);
  builder.registerPipelineParsingCallback(
      [](StringRef name, ModulePassManager &passes, ArrayRef<PassBuilder::PipelineElement>) {
        if (name == "partrace")
          passes.addPass(InstrumentPass(Phase::Compile));
        return name == "partrace";
      });
}

} // namespace
} // namespace partrace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "partrace", PCLANG_VERSION, partrace::registerPasses};
}
