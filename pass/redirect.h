// Sends uses of the library functions in runtime/redirected.def to the runtime's checking versions.
#ifndef PARTRACE_PASS_REDIRECT_H
#define PARTRACE_PASS_REDIRECT_H

#include "pass/coverage.h"

#include <llvm/IR/Module.h>

namespace partrace {

bool isRedirected(llvm::StringRef name);

// Declares `__partrace_<name>`.
llvm::FunctionCallee runtimeFunction(llvm::Module &module, llvm::StringRef name, llvm::FunctionType *type);

// Changes calls and addresses in selected functions, and addresses in data.
void redirectLibraryFunctions(llvm::Module &module, Coverage &coverage);

} // namespace partrace

#endif
