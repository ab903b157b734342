// Walks up the dominator tree, and collects the branches that could lead around the block.
#include "pass/guards.h"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace PatternMatch;

namespace partrace {
namespace {

bool isVectorised(const Loop &loop) { return getBooleanLoopAttribute(&loop, "llvm.loop.isvectorized"); }

bool canAvoid(BasicBlock *from, BasicBlock *block, const Loop &loop) {
  SmallVector<BasicBlock *> pending{from};
  SmallPtrSet<BasicBlock *, 16> seen{from, block};
  while (!pending.empty()) {
    BasicBlock *reached = pending.pop_back_val();
    if (reached == loop.getLoopLatch())
      return true;
    for (BasicBlock *next : successors(reached))
      if (seen.insert(next).second)
        pending.push_back(next);
  }
  return false;
}

bool isOverlapTest(Value *condition, ScalarEvolution &evolution) {
  Value *first = nullptr;
  Value *second = nullptr;
  if (match(condition, m_LogicalOp(m_Value(first), m_Value(second))))
    return isOverlapTest(first, evolution) && isOverlapTest(second, evolution);
  const auto *comparison = dyn_cast<ICmpInst>(condition);
  return comparison && comparison->isUnsigned() &&
         SCEVExprContains(evolution.getSCEV(comparison->getOperand(0)),
                          [](const SCEV *part) { return part->getType()->isPointerTy(); });
}

struct GuardFinder {
  const Loop &nest;
  LoopAnalyses &analyses;
  Guard guard = {};
  Guard overlapTests = {};
  bool isInVectorLoop = false;

  bool require(Value *condition, bool wanted) {
    // Where arrays overlap, the scalar loop makes the accesses of the vector loop instead.
    const bool testsOverlap = isInVectorLoop && isOverlapTest(condition, analyses.evolution);
    if (testsOverlap)
      overlapTests.emplace_back(condition, wanted);
    Value *first = nullptr;
    Value *second = nullptr;
    const bool needsBoth = wanted ? match(condition, m_LogicalAnd(m_Value(first), m_Value(second)))
                                  : match(condition, m_LogicalOr(m_Value(first), m_Value(second)));
    if (needsBoth && !testsOverlap)
      return require(first, wanted) && require(second, wanted);
    if (nest.isLoopInvariant(condition))
      guard.emplace_back(condition, wanted);
    return testsOverlap || nest.isLoopInvariant(condition);
  }

  bool climb(BasicBlock *block) {
    while (block != nest.getHeader()) {
      const Loop &loop = *analyses.loops.getLoopFor(block);
      BasicBlock *above = analyses.dominators.getNode(block)->getIDom()->getBlock();
      if (block == loop.getHeader()) {
        isInVectorLoop |= isVectorised(loop);
      } else if (canAvoid(above, block, loop)) {
        const auto *branch = dyn_cast<BranchInst>(above->getTerminator());
        if (!branch || branch->isUnconditional() || block->getSinglePredecessor() != above ||
            !require(branch->getCondition(), branch->getSuccessor(0) == block))
          return false;
      }
      block = above;
    }
    return true;
  }
};

} // namespace

std::optional<Guard> guardOf(BasicBlock *block, const Loop &nest, LoopAnalyses &analyses) {
  GuardFinder finder{nest, analyses};
  if (!finder.climb(block))
    return std::nullopt;
  return finder.guard;
}

Guard overlapTestsOf(const Loop &inner, const Loop &nest, LoopAnalyses &analyses) {
  GuardFinder finder{nest, analyses};
  finder.climb(inner.getHeader());
  return finder.overlapTests;
}

// The vectoriser forbids unrolling a remainder that is only ever short.
bool isFallback(const Loop &loop) {
  return isRemainder(loop) && isVectorised(loop) &&
         !getBooleanLoopAttribute(&loop, "llvm.loop.unroll.runtime.disable");
}

bool isRemainder(const Loop &loop) {
  const BasicBlock *entry = loop.getLoopPredecessor();
  if (!entry || !loop.isInnermost())
    return false;
  // The main loop starts where the source does; a remainder, where the main loop stopped, if that ran.
  const bool resumes = any_of(loop.getHeader()->phis(), [&](const PHINode &variable) {
    const auto *start = dyn_cast<PHINode>(variable.getIncomingValueForBlock(entry));
    const Loop *parent = loop.getParentLoop();
    return start && start->getType()->isIntOrPtrTy() && start->getNumIncomingValues() > 1 &&
           (!parent || start->getParent() != parent->getHeader());
  });
  const bool hasVectors =
      any_of(*loop.getHeader(), [](const Instruction &each) { return each.getType()->isVectorTy(); });
  return isVectorised(loop) ? resumes && !hasVectors
                            : resumes && getBooleanLoopAttribute(&loop, "llvm.loop.unroll.disable");
}

} // namespace partrace
