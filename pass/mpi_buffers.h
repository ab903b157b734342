// What the pointer arguments of MPI calls point to, for the runtime to compare with counts and datatypes.
#ifndef PARTRACE_PASS_MPI_BUFFERS_H
#define PARTRACE_PASS_MPI_BUFFERS_H

#include "pass/sites.h"

#include <llvm/IR/InstrTypes.h>

namespace partrace {

// Notes on each such argument what only unoptimised code shows: the types behind local pointer variables.
void markMPIBuffers(llvm::Module &module);

// The call's site, followed by a BUFFER site for each argument of which something is known.
llvm::Constant *addCallSite(SiteTable &sites, llvm::CallBase &call, const llvm::DILocation *location,
                            bool beginsPlainSection = false);

} // namespace partrace

#endif
