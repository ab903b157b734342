// The code between a strip's head and its body: it describes the areas, and sees to it that they are held.
#ifndef PARTRACE_PASS_STRIP_GATE_H
#define PARTRACE_PASS_STRIP_GATE_H

#include "pass/strip_plan.h"
#include "pass/strips.h"

#include <llvm/Analysis/InstSimplifyFolder.h>
#include <llvm/IR/IRBuilder.h>

namespace partrace {

struct Strip {
  llvm::Value *done; // iterations before it
  llvm::Value *length;
  llvm::BasicBlock *body;
};

// Ends the head, which is the builder's block. The plan has areas.
Strips::Gate addStripGate(const StripPlan &plan, Strip strip,
                          llvm::IRBuilder<llvm::InstSimplifyFolder> &builder, Strips &strips,
                          CheckFilter &filter, SiteTable &sites);

} // namespace partrace

#endif
