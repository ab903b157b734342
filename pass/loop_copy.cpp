// The copy goes before the original, in the same order.
#include "pass/loop_copy.h"

#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace partrace {

Value *copyOf(Value *original, const ValueToValueMapTy &copies) {
  Value *copy = copies.lookup(original);
  return copy ? copy : original;
}

SmallVector<BasicBlock *> copyLoop(const Loop &loop, const char *suffix, ValueToValueMapTy &copies) {
  SmallVector<BasicBlock *> blocks;
  for (const BasicBlock *block : loop.blocks()) {
    blocks.push_back(CloneBasicBlock(block, copies, suffix, loop.getHeader()->getParent()));
    blocks.back()->moveBefore(loop.getHeader());
    copies[block] = blocks.back();
  }
  remapInstructionsInBlocks(blocks, copies);
  SmallVector<Loop::Edge> exits;
  loop.getExitEdges(exits);
  for (const auto &[from, to] : exits)
    for (PHINode &result : to->phis())
      result.addIncoming(copyOf(result.getIncomingValueForBlock(from), copies),
                         cast<BasicBlock>(copies[from]));
  return blocks;
}

} // namespace partrace
