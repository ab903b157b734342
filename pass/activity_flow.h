// Begins and ends activities wherever control enters and leaves their code: by any jump, return or exception.
//
//   if (!isOpen) { __partrace_begin_activity(name); isOpen = true; }     before code inside
//   if (isOpen)  { __partrace_end_activity(name);   isOpen = false; }    before code outside, and on leaving
//
// Each goes only where the flag may have the other value. The optimiser removes most of the tests.
#ifndef PARTRACE_PASS_ACTIVITY_FLOW_H
#define PARTRACE_PASS_ACTIVITY_FLOW_H

#include "pass/activity_places.h"

namespace partrace {

// Outer extents come first.
void surroundWithCalls(llvm::Function &function, llvm::ArrayRef<Extent> extents);

} // namespace partrace

#endif
