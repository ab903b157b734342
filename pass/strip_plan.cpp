// Costs are in instructions. Nobody gets an answer from a thread during a strip, so a strip lasts
// microseconds.
#include "pass/strip_plan.h"

#include "runtime/abi.h"

#include <llvm/Analysis/InstSimplifyFolder.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

using namespace llvm;

namespace partrace {
namespace {

constexpr uint64_t workOfLoopStrip = 16384;
constexpr uint64_t workOfNestStrip = 65536;
constexpr uint64_t costOfTick = 2;
constexpr uint64_t costOfCheck = 3;
constexpr uint64_t costOfStrip = 12;
constexpr uint64_t costOfCall = 28;
constexpr uint64_t costOfArea = 24;
// A loop is not worth a second version if that spares less than one instruction in so many.
constexpr uint64_t leastShare = 40;

class Planner {
public:
  Planner(StripPlan &target, ScalarEvolution &scalarEvolution)
      : plan(target), levels(target.footprint.levels), evolution(scalarEvolution),
        point(levels.front().loop->getLoopPreheader()->getTerminator()),
        expander(evolution, point->getDataLayout(), "strip"),
        builder(point->getContext(), InstSimplifyFolder(point->getDataLayout())) {
    builder.SetInsertPoint(point);
  }

  bool run() {
    const uint64_t areas = plan.footprint.areas.size();
    const uint64_t cost = costOfStrip + (areas ? costOfCall + areas * costOfArea : 0);
    SmallVector<uint64_t> savings;
    for (const Level &level : levels)
      savings.push_back(level.hasChecks ? 0 : costOfTick);
    for (const Area &area : plan.footprint.areas)
      for (const Area::Member &member : area.members)
        savings[levelOf(*member.instruction)] += costOfCheck;
    if (levels.size() == 1 && !mayPay(savings.front(), cost))
      return false;

    for (const Level &level : levels)
      plan.iterations.push_back(iterationsOf(level));
    SmallVector<uint64_t> work;
    for (const Level &level : levels)
      work.push_back(level.work);
    plan.longestStrip =
        quotient(number(levels.size() == 1 ? workOfLoopStrip : workOfNestStrip), perIteration(work));
    fitAreas();
    Value *saved =
        builder.CreateMul(smaller(plan.iterations.front(), plan.longestStrip), perIteration(savings));
    plan.usesStrips = builder.CreateICmpUGE(saved, number(cost));
    const auto *known = dyn_cast<ConstantInt>(plan.usesStrips);
    return !known || known->isOne();
  }

private:
  Value *number(uint64_t value) { return builder.getInt64(value); }
  Value *smaller(Value *first, Value *second) {
    return builder.CreateSelect(builder.CreateICmpULT(first, second), first, second);
  }
  Value *quotient(Value *dividend, Value *divisor) {
    return builder.CreateZExt(builder.CreateUDiv(builder.CreateTrunc(dividend, builder.getInt32Ty()),
                                                 builder.CreateTrunc(divisor, builder.getInt32Ty())),
                              builder.getInt64Ty());
  }

  // What an inner loop uses may be poison where that loop does not run.
  Value *frozen(Value *value) { return isa<Constant>(value) ? value : builder.CreateFreeze(value); }
  Value *expand(const SCEV *value) { return frozen(expander.expandCodeFor(value, nullptr, point)); }

  unsigned levelOf(const Instruction &instruction) const {
    unsigned level = levels.size() - 1;
    while (!levels[level].loop->contains(&instruction))
      --level;
    return level;
  }

  bool mayPay(uint64_t savings, uint64_t cost) const {
    const Level &level = levels.front();
    const uint64_t mostIterations = evolution.getSmallConstantMaxTripCount(level.loop);
    return savings * leastShare >= level.work && (mostIterations == 0 || mostIterations * savings >= cost);
  }

  Value *holds(const Guard &guard) {
    Value *all = builder.getTrue();
    for (const auto &[condition, wanted] : guard)
      all = builder.CreateAnd(all, wanted ? frozen(condition) : builder.CreateNot(frozen(condition)));
    return all;
  }

  // An inner count saturates at a number that no strip has room for. The outer one wraps to 0, which never
  // pays.
  Value *iterationsOf(const Level &level) {
    Value *backEdges = builder.CreateZExt(expand(level.backEdges), builder.getInt64Ty());
    if (&level != &levels.front())
      backEdges = smaller(backEdges, number(workOfNestStrip));
    return builder.CreateSelect(holds(level.guard), builder.CreateAdd(backEdges, number(1)), number(0));
  }

  // Sums an amount that each level has on each of its iterations over one iteration of the nest. It saturates
  // too.
  Value *perIteration(ArrayRef<uint64_t> amounts) {
    SmallVector<Value *> sums;
    for (const uint64_t amount : amounts)
      sums.push_back(number(amount));
    for (unsigned level = levels.size() - 1; level > 0; --level) {
      Value *&sum = sums[levels[level].parent];
      sum = builder.CreateAdd(
          sum, smaller(builder.CreateMul(sums[level], plan.iterations[level]), number(workOfNestStrip)));
    }
    return sums.front();
  }

  void require(Value *condition) {
    plan.longestStrip = builder.CreateSelect(condition, plan.longestStrip, number(0));
  }

  void fitRow(const Area &area) {
    if (!area.alongRow)
      return;
    Value *most = number((PARTRACE_GROUP_RANGE_SIZE - (area.end - area.start)) / std::abs(area.step()));
    if (area.alongRow->level == 0)
      plan.longestStrip = smaller(plan.longestStrip, most);
    else
      require(builder.CreateICmpULE(plan.iterations[area.alongRow->level], most));
  }

  void fitAreas() {
    Value *fixedRows = number(0);
    uint64_t rowsPerIteration = 0;
    for (const Area &area : plan.footprint.areas) {
      const std::optional<Motion> &rows = area.acrossRows;
      plan.areas.push_back({expand(area.base), rows ? expand(rows->step) : nullptr, holds(area.guard)});
      fitRow(area);
      if (rows && rows->level == 0)
        ++rowsPerIteration;
      else
        fixedRows = builder.CreateAdd(fixedRows, rows ? plan.iterations[rows->level] : number(1));
    }
    if (rowsPerIteration)
      plan.longestStrip =
          smaller(plan.longestStrip, quotient(builder.CreateSub(number(PARTRACE_STRIP_ROWS), fixedRows),
                                              number(rowsPerIteration)));
    require(builder.CreateICmpULE(fixedRows, number(PARTRACE_STRIP_ROWS)));
  }

  StripPlan &plan;
  ArrayRef<Level> levels;
  ScalarEvolution &evolution;
  Instruction *point;
  SCEVExpander expander;
  IRBuilder<InstSimplifyFolder> builder;
};

} // namespace

std::optional<StripPlan> planStrips(Footprint footprint, LoopAnalyses &analyses) {
  StripPlan plan;
  plan.footprint = std::move(footprint);
  if (!Planner(plan, analyses.evolution).run())
    return std::nullopt;
  return plan;
}

} // namespace partrace
