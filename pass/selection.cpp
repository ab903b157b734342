// A function stays as it is if it may run before the runtime exists, or be called by a thread that has not
// suspended.
#include "pass/selection.h"

#include "pass/calls.h"
#include "pass/redirect.h"

#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace partrace {
namespace {

constexpr const char *selectedAttribute = "partrace-instrumented";

// The loader runs resolvers while it relocates. They get plain copies of the helpers that they call.
void excludeResolvers(Module &module) {
  SmallVector<Function *> pending;
  // Clang has marked most resolvers already.
  auto exclude = [&](Function *function) {
    if (function) {
      function->addFnAttr(Attribute::DisableSanitizerInstrumentation);
      pending.push_back(function);
    }
  };
  for (GlobalIFunc &dispatched : module.ifuncs())
    exclude(dispatched.getResolverFunction());

  DenseMap<Function *, Function *> copies;
  while (!pending.empty()) {
    for (Instruction &instruction : instructions(*pending.pop_back_val())) {
      auto *call = dyn_cast<CallBase>(&instruction);
      Function *helper = call ? call->getCalledFunction() : nullptr;
      if (!helper || helper->isDeclaration() ||
          helper->hasFnAttribute(Attribute::DisableSanitizerInstrumentation))
        continue;
      Function *&copy = copies[helper];
      if (!copy) {
        ValueToValueMapTy values;
        copy = CloneFunction(helper, values);
        copy->setLinkage(GlobalValue::InternalLinkage);
        copy->setComdat(nullptr);
        exclude(copy);
      }
      call->setCalledFunction(copy);
    }
  }
}

// Other files call this definition as if it were libm's, without suspending.
void warnIfItCalls(const Function &function, const TargetLibraryInfo &library) {
  if (none_of(instructions(function), [&](const Instruction &each) { return suspends(each, library); }))
    return;
  const std::string message = ("this definition of '" + function.getName() +
                               "' calls other functions, which may not replay exactly; compile the program "
                               "with -fno-builtin-" +
                               function.getName())
                                  .str();
  function.getContext().diagnose(
      DiagnosticInfoUnsupported(function, message, function.getSubprogram(), DS_Warning));
}

bool isExcluded(const Function &function) {
  const StringRef name = function.getName();
  // The backend and the runtime call these.
  const bool isStringFunction = !function.hasLocalLinkage() && isRedirected(name) &&
                                (name.starts_with("mem") || name.starts_with("str"));
  return function.isDeclarationForLinker() || isSelected(function) || isStringFunction ||
         function.hasFnAttribute(Attribute::Naked) ||
         function.hasFnAttribute(Attribute::DisableSanitizerInstrumentation);
}

} // namespace

bool isSelected(const Function &function) { return function.hasFnAttribute(selectedAttribute); }

std::vector<Function *> selectFunctions(Module &module, FunctionAnalysisManager &analyses,
                                        function_ref<bool(const Function &)> isCandidate) {
  excludeResolvers(module);
  std::vector<Function *> selected;
  for (Function &function : module) {
    if (isExcluded(function) || !isCandidate(function))
      continue;
    const TargetLibraryInfo &library = analyses.getResult<TargetLibraryAnalysis>(function);
    if (isPureLibraryFunction(function, library)) {
      warnIfItCalls(function, library);
      continue;
    }
    function.addFnAttr(selectedAttribute);
    // Should the IR be optimised again, the function has side effects now, and needs a frame of its own.
    function.removeFnAttr(Attribute::Memory);
    function.removeFnAttr(Attribute::Speculatable);
    function.removeFnAttr(Attribute::AlwaysInline);
    function.addFnAttr(Attribute::NoInline);
    selected.push_back(&function);
  }
  return selected;
}

} // namespace partrace
