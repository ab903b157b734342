// Only declarations are redirected: a module that defines one of the names means its own function.
#include "pass/redirect.h"

#include "pass/selection.h"

#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace partrace {
namespace {

constexpr StringLiteral redirectedNames[] = {
#define REDIRECT(name) #name,
#include "runtime/redirected.def"
#undef REDIRECT
};

// A function's address must be the same wherever it is taken.
bool isCallee(const Use &use) {
  const auto *call = dyn_cast<CallBase>(use.getUser());
  return call && call->isCallee(&use);
}

} // namespace

bool isRedirected(StringRef name) { return is_contained(redirectedNames, name); }

FunctionCallee runtimeFunction(Module &module, StringRef name, FunctionType *type) {
  FunctionCallee callee = module.getOrInsertFunction(("__partrace_" + name).str(), type);
  // Local but not hidden: a hidden reference would stop an executable from exporting its definition.
  cast<GlobalValue>(callee.getCallee())->setDSOLocal(true);
  return callee;
}

void redirectLibraryFunctions(Module &module, Coverage &coverage) {
  auto isInstrumentedUse = [&](const Use &use) {
    const auto *instruction = dyn_cast<Instruction>(use.getUser());
    return !instruction ||
           (isSelected(*instruction->getFunction()) && (!isCallee(use) || coverage.covers(*instruction)));
  };
  for (const StringRef name : redirectedNames) {
    Function *original = module.getFunction(name);
    if (original && original->isDeclarationForLinker() && any_of(original->uses(), isInstrumentedUse))
      original->replaceUsesWithIf(runtimeFunction(module, name, original->getFunctionType()).getCallee(),
                                  isInstrumentedUse);
  }
}

} // namespace partrace
