// Costs are in instructions. Nobody gets an answer from a thread during a strip, so a strip lasts
// microseconds.
#include "pass/strip_plan.h"

#include "runtime/abi.h"

#include <llvm/Analysis/InstSimplifyFolder.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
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
constexpr uint64_t costOfRow = 6;
constexpr uint64_t costOfShortArea = 4;
constexpr uint64_t costOfDescribing = 5;
constexpr uint64_t fewIterations = 4;
constexpr size_t mostShortAreas = 12;
// A loop is not worth a second version if that spares less than one instruction in so many.
constexpr uint64_t leastShare = 40;

struct FirstIteration : SCEVRewriteVisitor<FirstIteration> {
  FirstIteration(ScalarEvolution &evolution, const Loop &outermost)
      : SCEVRewriteVisitor(evolution), nest(outermost) {}

  const SCEV *
  visitAddRecExpr(const SCEVAddRecExpr *moving) { // NOLINT(misc-no-recursion): expressions are trees
    return nest.contains(moving->getLoop()) ? visit(moving->getStart()) : moving;
  }

  const Loop &nest;
};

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
    const SmallVector<uint64_t> savings = savingsByLevel();
    const uint64_t cost = costOfEntering();
    const bool isNest = levels.size() > 1;
    if (!isNest && !mayPay(savings.front(), cost))
      return false;

    for (const Level &level : levels) {
      plan.backEdges.push_back(backEdgesOf(level));
      plan.iterations.push_back(builder.CreateSelect(
          holds(level.guard), builder.CreateAdd(plan.backEdges.back(), number(1)), number(0)));
    }
    // A remainder is short, unless arrays overlap, and then it runs instead of the main loop.
    SmallVector<uint64_t> work;
    for (const Level &level : levels)
      work.push_back(&level != &levels.front() && isRemainder(*level.loop) ? 0 : level.work);
    plan.longestStrip = quotient(number(isNest ? workOfNestStrip : workOfLoopStrip), perIteration(work));
    fitAreas();
    avoidOverlaps();
    const uint64_t mostIterations = evolution.getSmallConstantMaxTripCount(levels.front().loop);
    plan.isSingle = mostIterations &&
                    builder.CreateICmpULE(number(mostIterations), plan.longestStrip) == builder.getTrue();
    plan.usesStrips =
        isNest ? builder.CreateICmpUGE(builder.CreateMul(smaller(plan.iterations.front(), plan.longestStrip),
                                                         perIteration(savings)),
                                       number(cost))
               : reaches(divideCeil(cost, savings.front()));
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

  // A row that one iteration of the nest uses must be checked instead, unless rows turn out to be close.
  SmallVector<uint64_t> savingsByLevel() const {
    SmallVector<uint64_t> savings;
    for (const Level &level : levels)
      savings.push_back(level.checks ? 0 : costOfTick);
    uint64_t rowCosts = 0;
    for (const Area &area : plan.footprint.areas) {
      for (const Area::Member &member : area.members)
        savings[levelOf(*member.instruction)] += costOfCheck;
      const std::optional<Motion> rows = area.acrossRows;
      if (rows && levelOf(*area.members.front().instruction) == 0)
        rowCosts += isa<SCEVConstant>(rows->step) ? costOfRow : costOfRow / 2;
    }
    savings.front() -= std::min(savings.front(), rowCosts);
    return savings;
  }

  uint64_t costOfEntering() const {
    const uint64_t areas = plan.footprint.areas.size();
    if (!plan.longestShortStrip)
      return costOfStrip + (areas ? costOfCall + areas * costOfArea : 0);
    return costOfStrip + areas * (costOfShortArea + (plan.footprint.hasSlowPaths ? costOfDescribing : 0));
  }

  // A loop that loses little when it is short does without its first version. Its strips' length is constant.
  Value *reaches(uint64_t leastIterations) {
    if (cast<ConstantInt>(plan.longestStrip)->getZExtValue() < leastIterations)
      return builder.getFalse();
    if (leastIterations <= fewIterations)
      return builder.getTrue();
    return builder.CreateICmpUGE(plan.backEdges.front(), number(leastIterations - 1));
  }

  bool mayPay(uint64_t savings, uint64_t cost) const {
    const Level &level = levels.front();
    // An unrolled loop's prologue.
    const SCEV *iterations =
        evolution.getAddExpr(level.backEdges, evolution.getOne(level.backEdges->getType()));
    if (getBooleanLoopAttribute(level.loop, "llvm.loop.unroll.disable") &&
        evolution.getUnsignedRangeMax(iterations).ult(2 * fewIterations))
      return false;
    const uint64_t mostIterations = evolution.getSmallConstantMaxTripCount(level.loop);
    return savings * leastShare >= level.work && (mostIterations == 0 || mostIterations * savings >= cost);
  }

  Value *holds(const Guard &guard) {
    Value *all = builder.getTrue();
    for (const auto &[condition, wanted] : guard)
      all = builder.CreateAnd(all, wanted ? frozen(condition) : builder.CreateNot(frozen(condition)));
    return all;
  }

  // An inner count saturates at a number that no strip has room for. A nest's own iterations wrap to 0, which
  // never pays.
  Value *backEdgesOf(const Level &level) {
    Value *backEdges = builder.CreateZExt(expand(level.backEdges), builder.getInt64Ty());
    return &level == &levels.front() ? backEdges : smaller(backEdges, number(workOfNestStrip));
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

  // On the nest's first iteration. Null if that is not known before.
  Value *firstValueOf(Value *value) { // NOLINT(misc-no-recursion): conditions are trees
    const Loop &nest = *levels.front().loop;
    if (nest.isLoopInvariant(value))
      return frozen(value);
    if (!value->getType()->isIntegerTy(1)) {
      const SCEV *first = FirstIteration(evolution, nest).visit(evolution.getSCEV(value));
      const bool isKnown = evolution.isLoopInvariant(first, &nest) && expander.isSafeToExpandAt(first, point);
      return isKnown ? expand(first) : nullptr;
    }
    if (!isa<ICmpInst, BinaryOperator, SelectInst>(value))
      return nullptr;
    SmallVector<Value *, 3> operands;
    for (Value *operand : cast<Instruction>(value)->operands())
      if (!operands.emplace_back(firstValueOf(operand)))
        return nullptr;
    Instruction *copy = builder.Insert(cast<Instruction>(value)->clone());
    for (const auto &[index, operand] : enumerate(operands))
      copy->setOperand(index, operand);
    return copy;
  }

  // Where arrays overlap, a loop that has all its checks would run in the nest's strips. Its own are better.
  void avoidOverlaps() {
    for (const Level &level : levels)
      for (const auto &[condition, wanted] : level.overlapTests)
        if (Value *first = firstValueOf(condition))
          require(wanted ? first : builder.CreateNot(first));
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

// A loop that is known to be longer needs no code for that.
uint64_t longestShortStrip(const Footprint &footprint, ScalarEvolution &evolution) {
  constexpr int64_t shortRow = (PARTRACE_SHORT_ROW_LINES - 1) * PARTRACE_LINE_SIZE + 1;
  if (footprint.levels.size() > 1 || footprint.areas.empty() || footprint.areas.size() > mostShortAreas)
    return 0;
  uint64_t longest = workOfLoopStrip;
  for (const Area &area : footprint.areas) {
    if (area.acrossRows || area.end - area.start > shortRow)
      return 0;
    if (area.alongRow)
      longest = std::min<uint64_t>(longest, 1 + (shortRow - (area.end - area.start)) / std::abs(area.step()));
  }
  const bool isLonger = evolution.getSmallConstantTripCount(footprint.levels.front().loop) > longest;
  return isLonger || longest < fewIterations ? 0 : longest;
}

} // namespace

std::optional<StripPlan> planStrips(Footprint footprint, LoopAnalyses &analyses) {
  StripPlan plan;
  plan.footprint = std::move(footprint);
  plan.longestShortStrip = longestShortStrip(plan.footprint, analyses.evolution);
  if (!Planner(plan, analyses.evolution).run())
    return std::nullopt;
  return plan;
}

} // namespace partrace
