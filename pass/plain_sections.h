// Finds OpenMP's critical sections and locked regions in which the race check sees all that happens.
#ifndef PARTRACE_PASS_PLAIN_SECTIONS_H
#define PARTRACE_PASS_PLAIN_SECTIONS_H

#include "pass/coverage.h"

#include <llvm/IR/InstrTypes.h>

namespace partrace {

// Whether the call takes a lock, and every path from it makes only a few plain accesses before it lets go.
bool beginsPlainSection(llvm::CallBase &call, Coverage &coverage);

} // namespace partrace

#endif
