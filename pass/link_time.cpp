// Bitcode compiled with and without -fparallel-trace can meet in one module, so the mark is on functions.
#include "pass/link_time.h"

#include "pass/sites.h"
#include "runtime/abi.h"

#include <llvm/IR/Constants.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#define PARTRACE_QUOTE(name) #name
#define PARTRACE_NAME_OF(macro) PARTRACE_QUOTE(macro)

using namespace llvm;

namespace partrace {
namespace {

constexpr const char *abiSymbol = PARTRACE_NAME_OF(PARTRACE_ABI_SYMBOL);

// Defined nowhere. Its name is the linker's error message.
constexpr const char *guardSymbol = "__partrace_link_with_pclang_flto_fparallel_trace";

// The inliner never mixes functions that differ in a sanitizer attribute, and has no such rule for attributes
// of plugins. This one means nothing else on x86.
constexpr Attribute::AttrKind deferredMark = Attribute::SanitizeMemTag;

GlobalValue *declare(Module &module, StringRef name) {
  auto *symbol = cast<GlobalValue>(module.getOrInsertGlobal(name, Type::getInt8Ty(module.getContext())));
  symbol->setDSOLocal(true);
  return symbol;
}

void require(Module &module, StringRef name) {
  if (module.getNamedValue(name))
    return;
  auto *reference = new GlobalVariable(module, Type::getInt32Ty(module.getContext()), /*isConstant=*/true,
                                       GlobalValue::PrivateLinkage, nullptr, "partrace.requires");
  reference->setInitializer(relativeReference(reference, declare(module, name)));
  appendToUsed(module, {reference});
}

} // namespace

// LLVM 19 does not tell plugins the phase. Clang sets this flag for both kinds of LTO. A fat object has its
// bitcode embedded by the time that its machine code is optimised.
bool isBoundForLinkTime(const Module &module) {
  return module.getModuleFlag("EnableSplitLTOUnit") && !module.getNamedMetadata("llvm.embedded.objects");
}

void deferToLinkTime(Module &module) {
  for (Function &function : module)
    if (!function.isDeclaration())
      function.addFnAttr(deferredMark);
  require(module, guardSymbol);
}

bool isDeferred(const Function &function) { return function.hasFnAttribute(deferredMark); }

bool acceptDeferred(Module &module) {
  GlobalValue *guard = module.getNamedValue(guardSymbol);
  if (guard) {
    guard->replaceAllUsesWith(declare(module, abiSymbol));
    guard->eraseFromParent();
  }
  return guard || any_of(module, isDeferred);
}

void requireRuntime(Module &module) {
  require(module, abiSymbol);
  require(module, PARTRACE_NAME_OF(PARTRACE_LINK_SYMBOL));
}

} // namespace partrace
