#include "pass/library_waits.h"

#include "pass/sites.h"
#include "runtime/system_headers.h"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/CallGraph.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Support/Path.h>

using namespace llvm;

namespace partrace {
namespace {

// In unoptimised instructions, with all that is inlined into it.
constexpr unsigned largestWrapper = 3000;

struct Wrapper {
  unsigned size = 0;
  bool waits = false;
  bool isAtomic = false;
};

using Wrappers = DenseMap<const Function *, Wrapper>;

bool isSynchronisation(const Function &callee) {
  const StringRef name = callee.getName();
  if (!callee.isDeclaration())
    return false;
  if (name.starts_with("_ZNSt"))
    return name.contains("6thread") || name.contains("condition_variable") || name.contains("mutex") ||
           name.contains("futex");
  return name.starts_with("pthread_") || name.starts_with("sem_") || name == "syscall" || name == "nanosleep";
}

// -O0 puts `noinline` on everything, together with `optnone`.
bool mayInline(const Function &function) {
  return !function.isDeclaration() && !function.isInterposable() && function.getSubprogram() &&
         function.getSubprogram()->getFile() &&
         (function.hasOptNone() || !function.hasFnAttribute(Attribute::NoInline));
}

// Atomic operations count only within <atomic>, or every copy of a shared pointer would be inlined.
void classify(const Function &function, Wrappers &wrappers) {
  const std::string path = sourcePath(*function.getSubprogram()->getFile());
  if (!system_header_name(path.c_str()))
    return;
  Wrapper own{function.getInstructionCount()};
  for (const Instruction &instruction : instructions(function)) {
    const auto *call = dyn_cast<CallBase>(&instruction);
    const Function *callee = call ? call->getCalledFunction() : nullptr;
    const Wrapper inner = wrappers.lookup(callee);
    own.size += inner.size;
    own.waits |= inner.waits || (callee && isSynchronisation(*callee));
    own.isAtomic |= inner.isAtomic || instruction.isAtomic();
  }
  own.isAtomic &= sys::path::filename(path).starts_with("atomic");
  if ((own.waits || own.isAtomic) && own.size <= largestWrapper)
    wrappers[&function] = own;
}

} // namespace

void inlineLibraryWaits(Module &module) {
  Wrappers wrappers;
  CallGraph graph(module);
  // Callees come first.
  for (auto component = scc_begin(&graph); !component.isAtEnd(); ++component) {
    const Function *function = component->front()->getFunction();
    if (function && !component.hasCycle() && mayInline(*function))
      classify(*function, wrappers);
  }
  for (Function &caller : module) {
    if (caller.hasFnAttribute(Attribute::DisableSanitizerInstrumentation))
      continue;
    for (Instruction &instruction : instructions(caller))
      if (auto *call = dyn_cast<CallBase>(&instruction); call && wrappers.contains(call->getCalledFunction()))
        call->addFnAttr(Attribute::AlwaysInline);
  }
}

} // namespace partrace
