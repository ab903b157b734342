// Instruments one function: checks, ticks and timing.
#ifndef PARTRACE_PASS_FUNCTION_H
#define PARTRACE_PASS_FUNCTION_H

#include "pass/calls.h"
#include "pass/coverage.h"
#include "pass/sites.h"

namespace partrace {

// What the functions of a module share.
struct ModuleFacts {
  Coverage &coverage;
  TailCalls tailCalls;
  SiteStrings strings;
};

void instrumentFunction(llvm::Function &function, llvm::TargetLibraryInfo &library, ModuleFacts &facts);

} // namespace partrace

#endif
