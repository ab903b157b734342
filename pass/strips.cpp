// Plans every loop while the analyses are valid, and only then copies any, outer ones first.
#include "pass/strips.h"

#include "pass/calls.h"
#include "pass/loop_copy.h"
#include "pass/strip_gate.h"

#include <llvm/Analysis/InstSimplifyFolder.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

using namespace llvm;

namespace partrace {
namespace {

// Bounds on the instructions that are copied.
constexpr size_t largestLoop = 2000;
constexpr size_t largestNest = 800;

bool isCandidate(const Loop &loop, const TargetLibraryInfo &library) {
  size_t size = 0;
  for (const BasicBlock *block : loop.blocks()) {
    size += block->sizeWithoutDebug();
    if (size > (loop.isInnermost() ? largestLoop : largestNest) || block->hasAddressTaken() ||
        any_of(*block, [&](const Instruction &each) { return suspends(each, library); }))
      return false;
  }
  return hasCountedShape(loop) && loop.isSafeToClone();
}

// An address can move with only two levels, so a nest further in may have strips that leave fewer checks.
bool isBetterInside(const Footprint &whole, LoopAnalyses &analyses, CheckFilter &filter) {
  return any_of(drop_begin(whole.levels), [&](const Level &level) {
    if (level.loop->isInnermost() || whole.checksIn(*level.loop) == 0)
      return false;
    const std::optional<Footprint> part = footprintOf(*level.loop, Rows::Reused, analyses, filter);
    return part && part->checksIn(*level.loop) < whole.checksIn(*level.loop);
  });
}

// Rows for single accesses are worth checking only if that rids the loop of its last check, and so of its
// tick.
std::optional<StripPlan> bestPlan(Loop &loop, LoopAnalyses &analyses, CheckFilter &filter) {
  std::optional<Footprint> footprint = footprintOf(loop, Rows::Reused, analyses, filter);
  if (!footprint || isBetterInside(*footprint, analyses, filter))
    return std::nullopt;
  if (loop.isInnermost() && footprint->hasSlowPaths)
    if (std::optional<Footprint> all = footprintOf(loop, Rows::Any, analyses, filter);
        all && !all->hasSlowPaths)
      if (std::optional<StripPlan> plan = planStrips(std::move(*all), analyses))
        return plan;
  return planStrips(std::move(*footprint), analyses);
}

class Cutter {
public:
  Cutter(const StripPlan &chosen, Strips &result, CheckFilter &checkFilter, SiteTable &table)
      : plan(chosen), loop(*chosen.footprint.levels.front().loop), function(*loop.getHeader()->getParent()),
        strips(result), filter(checkFilter), sites(table),
        builder(function.getContext(), InstSimplifyFolder(function.getDataLayout())) {}

  void cut() {
    BasicBlock *preheader = loop.getLoopPreheader();
    BasicBlock *latch = loop.getLoopLatch();
    BasicBlock *exit =
        *find_if(successors(latch), [&](const BasicBlock *next) { return next != loop.getHeader(); });
    builder.SetCurrentDebugLocation(loop.getStartLoc());
    BasicBlock *head = createBlock("strip.head");
    BasicBlock *body = createBlock("strip.body");
    copyWithoutChecks();
    BasicBlock *tail = createBlock("strip.tail");

    builder.SetInsertPoint(head);
    PHINode *done = builder.CreatePHI(builder.getInt64Ty(), 2, "strip.done");
    for (PHINode &variable : loop.getHeader()->phis()) {
      PHINode *carried = builder.CreatePHI(variable.getType(), 2);
      carried->addIncoming(variable.getIncomingValueForBlock(preheader), preheader);
      carried->addIncoming(copyOf(variable.getIncomingValueForBlock(latch)), tail);
      auto *copy = cast<PHINode>(copyOf(&variable));
      copy->setIncomingValueForBlock(preheader, carried);
      copy->replaceIncomingBlockWith(preheader, body);
    }
    // Counting back edges keeps a loop of 2^64 iterations right. With one strip, much of this is constant.
    Value *start = plan.isSingle ? builder.getInt64(0) : static_cast<Value *>(done);
    Value *left = builder.CreateSub(plan.backEdges.front(), start);
    Value *steps =
        plan.isSingle ? left
                      : builder.CreateBinaryIntrinsic(
                            Intrinsic::umin, left, builder.CreateSub(plan.longestStrip, builder.getInt64(1)));
    Value *length = builder.CreateAdd(steps, builder.getInt64(1));
    if (plan.areas.empty())
      builder.CreateBr(body);
    else
      strips.gates.push_back(addStripGate(plan, {start, length, body}, builder, strips, filter, sites));
    countIterations(body, tail, length);

    builder.SetInsertPoint(tail);
    done->addIncoming(builder.getInt64(0), preheader);
    done->addIncoming(builder.CreateAdd(start, length), tail);
    builder.CreateCondBr(builder.CreateICmpNE(steps, left), head, exit);
    exit->replacePhiUsesWith(cast<BasicBlock>(copyOf(latch)), tail);

    preheader->getTerminator()->eraseFromParent();
    builder.SetInsertPoint(preheader);
    builder.CreateCondBr(plan.usesStrips, head, loop.getHeader());
  }

private:
  BasicBlock *createBlock(const char *name) {
    return BasicBlock::Create(function.getContext(), name, &function, loop.getHeader());
  }

  Value *copyOf(Value *original) const { return partrace::copyOf(original, copies); }

  void copyWithoutChecks() {
    const SmallVector<BasicBlock *> blocks = copyLoop(loop, ".strip", copies);
    if (!plan.footprint.hasSlowPaths)
      strips.rareBlocks.insert(loop.block_begin(), loop.block_end());
    if (!plan.areas.empty())
      strips.blocksHoldingAreas.insert(blocks.begin(), blocks.end());
    for (const Level &level : plan.footprint.levels)
      if (!level.checks)
        strips.headersWithoutTicks.insert(cast<BasicBlock>(copyOf(level.loop->getHeader())));
    for (Instruction *access : plan.footprint.unchecked)
      if (access->mayReadOrWriteMemory())
        filter.exempt(*cast<Instruction>(copyOf(access)));
  }

  // The backend merges the new counter with the loop's own.
  void countIterations(BasicBlock *body, BasicBlock *tail, Value *length) {
    auto *header = cast<BasicBlock>(copyOf(loop.getHeader()));
    auto *latch = cast<BasicBlock>(copyOf(loop.getLoopLatch()));
    builder.SetInsertPoint(body);
    builder.CreateBr(header);
    PHINode *counter = PHINode::Create(builder.getInt64Ty(), 2, "strip.counter", header->begin());
    auto *branch = cast<BranchInst>(latch->getTerminator());
    builder.SetInsertPoint(branch);
    Value *next = builder.CreateNUWAdd(counter, builder.getInt64(1));
    counter->addIncoming(builder.getInt64(0), body);
    counter->addIncoming(next, latch);
    builder.CreateCondBr(builder.CreateICmpNE(next, length), header, tail);
    branch->eraseFromParent();
  }

  const StripPlan &plan;
  const Loop &loop;
  Function &function;
  Strips &strips;
  CheckFilter &filter;
  SiteTable &sites;
  IRBuilder<InstSimplifyFolder> builder;
  ValueToValueMapTy copies;
};

} // namespace

Strips cutIntoStrips(Function &function, TargetLibraryInfo &library, CheckFilter &filter, SiteTable &sites) {
  Strips strips;
  if (function.hasOptNone() || function.hasMinSize() || function.size() == 1)
    return strips;
  LoopAnalyses analyses(function, library);
  SmallVector<Loop *> candidates = analyses.loops.getLoopsInPreorder();
  erase_if(candidates, [&](const Loop *loop) { return !isCandidate(*loop, library); });
  for (Loop *loop : candidates) {
    if (!loop->getLoopPreheader())
      InsertPreheaderForLoop(loop, &analyses.dominators, &analyses.loops, nullptr, /*PreserveLCSSA=*/false);
    formDedicatedExitBlocks(loop, &analyses.dominators, &analyses.loops, nullptr, /*PreserveLCSSA=*/false);
  }

  // Where a nest does not fit in strips its innermost loops may, but those between get no third version.
  std::vector<StripPlan> plans;
  for (Loop *loop : candidates) {
    auto encloses = [&](const StripPlan &plan) { return plan.footprint.levels.front().loop->contains(loop); };
    const auto outer = find_if(plans, encloses);
    if ((isRemainder(*loop) && !isFallback(*loop)) || !loop->hasDedicatedExits() ||
        (outer != plans.end() && (!loop->isInnermost() || isa<Constant>(outer->usesStrips))))
      continue;
    // A fallback is seldom long, and not worth two versions.
    if (std::optional<StripPlan> plan = bestPlan(*loop, analyses, filter);
        plan && (!isRemainder(*loop) || isa<Constant>(plan->usesStrips)))
      plans.push_back(std::move(*plan));
  }
  // From here on, what a loop computes leaves it only through its exit's phis.
  for (const StripPlan &plan : plans)
    formLCSSARecursively(*plan.footprint.levels.front().loop, analyses.dominators, &analyses.loops, nullptr);
  for (const StripPlan &plan : plans)
    Cutter(plan, strips, filter, sites).cut();
  strips.count = plans.size();
  return strips;
}

} // namespace partrace
