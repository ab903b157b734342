// What can be learnt about the program's own inline assembly from its constraints and its text.
#ifndef PARTRACE_PASS_ASSEMBLY_H
#define PARTRACE_PASS_ASSEMBLY_H

#include "pass/accesses.h"

namespace partrace {

// Memory operands, and pointers in registers that the text dereferences directly.
Accesses assemblyAccesses(llvm::CallBase &call);

// True if the text calls out or loops. It could then wait for another thread, and must not hold lines.
bool assemblyMayWait(const llvm::CallBase &call);

} // namespace partrace

#endif
