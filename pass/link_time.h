// Under -flto the optimiser finishes in the linker, so instrumentation waits until then.
#ifndef PARTRACE_PASS_LINK_TIME_H
#define PARTRACE_PASS_LINK_TIME_H

#include <llvm/IR/Module.h>

namespace partrace {

// True while clang compiles a module whose code the linker will generate.
bool isBoundForLinkTime(const llvm::Module &module);

// Marks the module's functions for the linker. The link fails if the linker does not instrument them.
void deferToLinkTime(llvm::Module &module);

bool isDeferred(const llvm::Function &function);

// Lets the link succeed. Returns whether any of the module was deferred.
bool acceptDeferred(llvm::Module &module);

// Makes the object file refer to the runtime's ABI symbol.
void requireRuntime(llvm::Module &module);

} // namespace partrace

#endif
