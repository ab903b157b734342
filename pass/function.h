// Instruments one function: checks, ticks and timing.
#ifndef PARTRACE_PASS_FUNCTION_H
#define PARTRACE_PASS_FUNCTION_H

#include "pass/calls.h"
#include "pass/sites.h"

namespace partrace {

void instrumentFunction(llvm::Function &function, const llvm::TargetLibraryInfo &library,
                        const TailCalls &tailCalls, SiteStrings &strings);

} // namespace partrace

#endif
