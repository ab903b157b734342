// Plans every loop while the analyses are valid, and only then copies any, outer ones first.
#include "pass/strips.h"

#include "pass/calls.h"
#include "pass/loop_copy.h"
#include "pass/lowering.h"
#include "pass/strip_plan.h"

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
    BasicBlock *check = createBlock("strip.check");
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
    // Often one strip is enough, and all that describes it is constant.
    const bool isSingle =
        builder.CreateICmpULE(plan.iterations.front(), plan.longestStrip) == builder.getTrue();
    Value *start = isSingle ? builder.getInt64(0) : static_cast<Value *>(done);
    Value *left = builder.CreateSub(plan.iterations.front(), start);
    Value *length = isSingle ? left : builder.CreateBinaryIntrinsic(Intrinsic::umin, left, plan.longestStrip);
    fillCheck(check, body, start, length);
    countIterations(body, tail, length);

    builder.SetInsertPoint(tail);
    Value *reached = builder.CreateAdd(start, length);
    done->addIncoming(builder.getInt64(0), preheader);
    done->addIncoming(reached, tail);
    builder.CreateCondBr(builder.CreateICmpNE(reached, plan.iterations.front()), head, exit);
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
      if (!level.hasChecks)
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

  void fillCheck(BasicBlock *check, BasicBlock *body, Value *done, Value *length) {
    if (plan.areas.empty()) {
      builder.CreateBr(check);
    } else {
      strips.gates.push_back(builder.CreateCondBr(PoisonValue::get(builder.getInt1Ty()), check, body));
      // A slow path inside the strip needs the description even if no check did.
      if (plan.footprint.hasSlowPaths)
        builder.SetInsertPoint(strips.gates.back());
      else
        builder.SetInsertPoint(check);
      describe(done, length);
    }
    builder.SetInsertPoint(check);
    builder.CreateBr(body);
  }

  void store(Value *value, uint64_t offset) {
    filter.exempt(*builder.CreateStore(
        value, builder.CreateConstGEP1_64(builder.getInt8Ty(), strips.descriptor, offset)));
  }

  void describe(Value *done, Value *length) {
    constexpr uint64_t firstArea = sizeof(const partrace_site *);
    Type *type = ArrayType::get(builder.getInt64Ty(),
                                (firstArea + plan.areas.size() * sizeof(partrace_area)) / sizeof(uint64_t));
    if (!strips.descriptor)
      strips.descriptor = createTemporary(function, type);
    else if (type->getArrayNumElements() > strips.descriptor->getAllocatedType()->getArrayNumElements())
      strips.descriptor->setAllocatedType(type);
    store(addSites(), 0);
    for (size_t index = 0; index < plan.areas.size(); ++index)
      describeArea(index, firstArea + index * sizeof(partrace_area), done, length);
  }

  void describeArea(size_t index, uint64_t offset, Value *done, Value *length) {
    const Area &area = plan.footprint.areas[index];
    const StripPlan::AreaValues &values = plan.areas[index];
    Value *distance = builder.getInt64(area.start);
    auto move = [&](Value *times, Value *step) {
      distance = builder.CreateAdd(distance, builder.CreateMul(times, step));
    };
    auto follow = [&](const Motion &motion, Value *step) {
      if (motion.level != 0)
        return plan.iterations[motion.level];
      move(done, step);
      return length;
    };
    Value *size = builder.getInt64(area.end - area.start);
    if (area.alongRow) {
      Value *step = builder.getInt64(area.step());
      Value *steps = builder.CreateSub(follow(*area.alongRow, step), builder.getInt64(1));
      size = builder.CreateAdd(size, builder.CreateMul(steps, builder.getInt64(std::abs(area.step()))));
      if (area.step() < 0)
        move(steps, step);
    }
    Value *rows = area.acrossRows ? follow(*area.acrossRows, values.stride) : builder.getInt64(1);
    size = builder.CreateTrunc(builder.CreateSelect(values.isUsed, size, builder.getInt64(0)),
                               builder.getInt32Ty());
    store(builder.CreatePtrAdd(values.base, distance), offset + offsetof(partrace_range, address));
    store(size, offset + offsetof(partrace_range, size));
    store(builder.getInt32(area.isWrite ? 1 : 0), offset + offsetof(partrace_range, is_write));
    store(rows, offset + offsetof(partrace_area, rows));
    if (values.stride)
      store(values.stride, offset + offsetof(partrace_area, stride));
  }

  Constant *addSites() {
    const ArrayRef<Area> areas = plan.footprint.areas;
    // A transfer is blamed on the loop's first write, if it has one.
    const Area *written = find_if(areas, [](const Area &area) { return area.isWrite; });
    const Area &blamed = written == areas.end() ? areas.front() : *written;
    SmallVector<SiteTable::Request> run{
        {PARTRACE_SITE_GROUP, sourceLocation(*blamed.members.front().instruction), areas.size(), 0}};
    for (const Area &area : areas) {
      run.push_back({PARTRACE_SITE_AREA, sourceLocation(*area.members.front().instruction),
                     area.members.size(), std::abs(area.step())});
      for (const auto &[offset, access, instruction] : area.members)
        run.push_back({access.isWrite ? PARTRACE_SITE_WRITE : PARTRACE_SITE_READ,
                       sourceLocation(*instruction), access.size, offset - area.start, access.isInexact});
    }
    return sites.addRun(run);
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
    if (isRemainder(*loop) || !loop->hasDedicatedExits() ||
        (outer != plans.end() && (!loop->isInnermost() || isa<Constant>(outer->usesStrips))))
      continue;
    if (std::optional<Footprint> footprint = footprintOf(*loop, analyses, filter))
      if (std::optional<StripPlan> plan = planStrips(std::move(*footprint), analyses))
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
