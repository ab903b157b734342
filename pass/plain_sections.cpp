#include "pass/plain_sections.h"

#include "pass/accesses.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace partrace {
namespace {

// In instructions, over all paths. This also ends the search in a loop.
constexpr unsigned longestSection = 200;

StringRef releaseOf(const CallBase &call) {
  return StringSwitch<StringRef>(call.getCalledOperand()->getName())
      .Cases("__kmpc_critical", "__kmpc_critical_with_hint", "__kmpc_end_critical")
      .Case("omp_set_lock", "omp_unset_lock")
      .Default("");
}

bool isPlain(Instruction &instruction) {
  if (isa<CallBase>(instruction))
    return isa<IntrinsicInst>(instruction) &&
           (!instruction.mayReadOrWriteMemory() || instruction.isLifetimeStartOrEnd());
  return !synchronises(instruction) &&
         (!instruction.isTerminator() || isa<BranchInst, SwitchInst>(instruction)) &&
         none_of(accessesOf(instruction), [](const Access &access) { return access.isInexact; });
}

} // namespace

bool beginsPlainSection(CallBase &call, Coverage &coverage) {
  const StringRef release = releaseOf(call);
  if (release.empty() || !isa<CallInst>(call))
    return false;
  SmallVector<Instruction *> pending{call.getNextNode()};
  for (unsigned length = 0; !pending.empty(); ++length) {
    Instruction &instruction = *pending.pop_back_val();
    if (const auto *next = dyn_cast<CallBase>(&instruction);
        next && next->getCalledOperand()->getName() == release)
      continue;
    if (length == longestSection || !isPlain(instruction) || !coverage.covers(instruction))
      return false;
    if (!instruction.isTerminator())
      pending.push_back(instruction.getNextNode());
    else
      for (BasicBlock *block : successors(&instruction))
        pending.push_back(&block->front());
  }
  return true;
}

} // namespace partrace
