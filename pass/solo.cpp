// The copy has the ticks and the stack frame of the original, and computes the same. An analysis may
// therefore replay through the original, and see every access.
#include "pass/solo.h"

#include "pass/guards.h"
#include "pass/loop_copy.h"

#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

using namespace llvm;

namespace partrace {
namespace {

// In instructions. The runtime erases the checks of what is not copied.
constexpr size_t largestCopy = 600;

// The backend could use these freedoms differently in the two versions.
bool mayRoundDifferently(const Instruction &instruction) {
  return isa<FPMathOperator>(instruction) && instruction.getFastMathFlags().any();
}

bool isWorthCopying(const Loop &loop, const Emitter &emitter,
                    const SmallPtrSetImpl<const BasicBlock *> &barriers) {
  size_t size = 0;
  bool hasCheck = false;
  for (const BasicBlock *block : loop.blocks()) {
    size += block->size();
    if (size > largestCopy || barriers.contains(block) || block->hasAddressTaken() ||
        !isa<BranchInst, SwitchInst>(block->getTerminator()) || any_of(*block, mayRoundDifferently))
      return false;
    hasCheck |= !emitter.isRare(*block) &&
                any_of(*block, [&](const Instruction &each) { return emitter.isCheck(each); });
  }
  return hasCheck && !isRemainder(loop) && !loop.getHeader()->isEHPad() && loop.isSafeToClone();
}

void addCopy(const Loop &loop, Emitter &emitter) {
  ValueToValueMapTy copies;
  const SmallVector<BasicBlock *> blocks = copyLoop(loop, ".solo", copies);
  for (const BasicBlock *block : loop.blocks())
    for (const Instruction &instruction : *block)
      if (emitter.isCheck(instruction))
        Emitter::removeCheck(*cast<CallInst>(copies[&instruction]));
  Instruction *entry = loop.getLoopPreheader()->getTerminator();
  BranchInst::Create(blocks.front(), loop.getHeader(), emitter.isAlone(entry), entry->getIterator());
  entry->eraseFromParent();
}

} // namespace

void addSoloLoops(Function &function, Emitter &emitter, const SmallPtrSetImpl<const BasicBlock *> &barriers) {
  if (function.hasOptNone() || function.hasOptSize() || function.size() == 1)
    return;
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  SmallVector<Loop *> chosen;
  for (SmallVector<Loop *> pending(loops.begin(), loops.end()); !pending.empty();) {
    Loop *loop = pending.pop_back_val();
    if (!isWorthCopying(*loop, emitter, barriers))
      pending.append(loop->begin(), loop->end());
    else if (loop->getLoopPreheader() ||
             InsertPreheaderForLoop(loop, &dominators, &loops, nullptr, /*PreserveLCSSA=*/false))
      chosen.push_back(loop);
  }
  for (Loop *loop : chosen)
    formDedicatedExitBlocks(loop, &dominators, &loops, nullptr, /*PreserveLCSSA=*/false);
  erase_if(chosen, [](const Loop *loop) { return !loop->hasDedicatedExits() || !loop->getLoopPreheader(); });
  for (Loop *loop : chosen)
    formLCSSARecursively(*loop, dominators, &loops, nullptr);
  for (const Loop *loop : chosen)
    addCopy(*loop, emitter);
}

} // namespace partrace
