// An event names the line that made a call and the calls that this was inlined into, but no other callers. So
// the C++ library's wrappers around synchronisation are inlined even at -O0, or every wait and atomic
// operation would stand at a line of <mutex> or <atomic>.
#ifndef PARTRACE_PASS_LIBRARY_WAITS_H
#define PARTRACE_PASS_LIBRARY_WAITS_H

#include <llvm/IR/Module.h>

namespace partrace {

// Marks the calls, which the pipeline then inlines.
void inlineLibraryWaits(llvm::Module &module);

} // namespace partrace

#endif
