// An access joins an area if it runs on every iteration, at an address that is affine in at most two levels.
#include "pass/footprint.h"

#include "runtime/abi.h"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

using namespace llvm;

namespace partrace {
namespace {

// A row holds the lines between its accesses too, which other threads may be using.
constexpr int64_t widestStep = 256;
constexpr int64_t widestUnrolledStep = 4 * widestStep;
constexpr int64_t widestGap = PARTRACE_LINE_SIZE;
constexpr int64_t widestArea = 1024;
constexpr size_t mostAreas = 48;
constexpr size_t mostMembers = UINT8_MAX;
constexpr unsigned shortLoop = 8;
constexpr unsigned workOfCall = 32;

bool isSmallConstant(const SCEV *step, const Loop &loop, ScalarEvolution &evolution) {
  // The counter of an unrolled loop moves by several iterations at once.
  const bool isUnrolled = any_of(loop.getHeader()->phis(), [&](PHINode &variable) {
    const auto *counter =
        variable.getType()->isIntegerTy() ? dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(&variable)) : nullptr;
    const auto *by = counter ? dyn_cast<SCEVConstant>(counter->getOperand(1)) : nullptr;
    return by && by->getAPInt().abs().uge(4);
  });
  const auto *constant = dyn_cast<SCEVConstant>(step);
  return constant && constant->getAPInt().abs().ule(isUnrolled ? widestUnrolledStep : widestStep);
}

// Each loop of a nest may have put a block of its own on the way.
bool isDeadEnd(const BasicBlock *block) {
  constexpr unsigned longestWay = 6;
  for (unsigned step = 0; step < longestWay && block->getUniqueSuccessor(); ++step)
    block = block->getUniqueSuccessor();
  return isa<UnreachableInst>(block->getTerminator());
}

// The count of a loop with a variable step divides by that step, which is not 0 if the loop runs.
struct SafeDivisions : SCEVRewriteVisitor<SafeDivisions> {
  using SCEVRewriteVisitor::SCEVRewriteVisitor;

  const SCEV *
  visitUDivExpr(const SCEVUDivExpr *division) { // NOLINT(misc-no-recursion): expressions are trees
    const SCEV *divisor = visit(division->getRHS());
    return SE.getUDivExpr(visit(division->getLHS()), SE.getUMaxExpr(divisor, SE.getOne(divisor->getType())));
  }
};

class Builder {
public:
  Builder(Loop &outermost, Rows allowed, LoopAnalyses &known, CheckFilter &checkFilter)
      : nest(outermost), rows(allowed), analyses(known), evolution(known.evolution), filter(checkFilter),
        expander(evolution, outermost.getHeader()->getDataLayout(), "") {}

  std::optional<Footprint> build() {
    if (!addLevel(nest, 0))
      return std::nullopt;
    for (BasicBlock *block : nest.blocks())
      if (!visit(*block))
        return std::nullopt;
    const bool hasCheckedInnerLoop = any_of(drop_begin(result.levels), [&](const Level &level) {
      return level.checks && level.loop->isInnermost() && !isRemainder(*level.loop) &&
             !hasNoStrips(*level.loop);
    });
    if (hasCheckedInnerLoop)
      return std::nullopt;
    joinReadsToWrites();
    return std::move(result);
  }

private:
  bool isKnownBefore(const SCEV *value) const {
    return !isa<SCEVCouldNotCompute>(value) && evolution.isLoopInvariant(value, &nest) &&
           expander.isSafeToExpandAt(value, nest.getLoopPreheader()->getTerminator());
  }

  // An inner loop gets no strips of its own inside those of the nest, which must not matter.
  bool hasNoStrips(const Loop &loop) const {
    const unsigned mostIterations = evolution.getSmallConstantMaxTripCount(&loop);
    return loop.isInnermost() &&
           (!hasCountedShape(loop) || (mostIterations && mostIterations <= shortLoop) ||
            isa<SCEVCouldNotCompute>(evolution.getExitCount(&loop, loop.getLoopLatch())));
  }

  bool addLevel(Loop &loop, unsigned parent) {
    if (!hasCountedShape(loop) || !loop.getLoopPreheader())
      return false;
    const SCEV *backEdges = evolution.getExitCount(&loop, loop.getLoopLatch());
    backEdges = SafeDivisions(evolution).visit(backEdges);
    if (!isKnownBefore(backEdges) || evolution.getTypeSizeInBits(backEdges->getType()) > 64)
      return false;
    const std::optional<Guard> guard = guardOf(loop.getHeader(), nest, analyses);
    if (!guard)
      return false;
    const unsigned own = levelOf[&loop] = result.levels.size();
    result.levels.push_back({&loop, parent, backEdges, *guard, overlapTestsOf(loop, nest, analyses)});
    return all_of(loop.getSubLoops(), [&](Loop *inner) {
      if (addLevel(*inner, own))
        return true;
      result.hasSlowPaths = true;
      return isRemainder(*inner) || hasNoStrips(*inner);
    });
  }

  bool visit(BasicBlock &block) {
    const auto known = levelOf.find(analyses.loops.getLoopFor(&block));
    Level *level = known == levelOf.end() ? nullptr : &result.levels[known->second];
    const std::optional<Guard> guard = level ? guardOf(&block, nest, analyses) : std::nullopt;
    for (Instruction &instruction : block) {
      // What other threads may be waiting for keeps its own place in the order of accesses.
      if (synchronises(instruction))
        return false;
      const Accesses accesses = filter.accessesToCheck(instruction);
      if (accesses.size() > 1 || (!accesses.empty() && accesses.front().size > PARTRACE_LINE_SIZE))
        return false;
      if (!level)
        continue;
      level->work += isa<CallInst>(instruction) && !isa<IntrinsicInst>(instruction) ? workOfCall : 1;
      if (accesses.empty() || (guard && cover(instruction, accesses.front(), known->second, *guard))) {
        result.unchecked.push_back(&instruction);
      } else {
        ++level->checks;
        result.hasSlowPaths = true;
      }
    }
    return true;
  }

  // Takes the levels' motions out of `area.base`, from the innermost on.
  bool findMotions(Area &area, unsigned level) const {
    for (unsigned at = level;; at = result.levels[at].parent) {
      const auto *moving = dyn_cast<SCEVAddRecExpr>(area.base);
      if (moving && moving->getLoop() == result.levels[at].loop) {
        const SCEV *step = moving->getStepRecurrence(evolution);
        std::optional<Motion> &motion = isSmallConstant(step, *moving->getLoop(), evolution) && !area.alongRow
                                            ? area.alongRow
                                            : area.acrossRows;
        if (motion || !isKnownBefore(step))
          return false;
        motion = Motion{at, step};
        area.base = moving->getStart();
      }
      if (at == 0)
        break;
    }
    // A row costs more to check than one access.
    return isKnownBefore(area.base) && (!area.acrossRows || level != 0 || rows == Rows::Any);
  }

  // Another thread must be able to come between the halves of `*sum += ...`, as it can in a plain run.
  bool isUpdate(const StoreInst &store, const Loop &loop) const {
    const Value *place = store.getPointerOperand();
    return loop.isLoopInvariant(place) && !isa<ConstantData>(place) &&
           any_of(place->users(), [&](const User *user) {
             return isa<LoadInst>(user) && loop.contains(cast<Instruction>(user));
           });
  }

  bool cover(Instruction &instruction, const Access &access, unsigned level, const Guard &guard) {
    const auto *store = dyn_cast<StoreInst>(&instruction);
    if (!isa<LoadInst, StoreInst, MemIntrinsic>(instruction) ||
        (store && isUpdate(*store, *result.levels[level].loop)))
      return false;
    const auto size = static_cast<int64_t>(access.size);
    Area alone{evolution.getSCEV(access.pointer), guard, {},   {},
               {{0, access, &instruction}},       0,     size, access.isWrite};
    if (!findMotions(alone, level))
      return false;
    if (any_of(result.areas,
               [&](Area &area) { return area.isWrite == alone.isWrite && join(area, alone, true); }))
      return true;
    if (result.areas.size() == mostAreas)
      return false;
    result.areas.push_back(std::move(alone));
    return true;
  }

  bool join(Area &area, const Area &other, bool mayGrow) const {
    if (!(area.alongRow == other.alongRow && area.acrossRows == other.acrossRows &&
          area.guard == other.guard) ||
        area.members.size() + other.members.size() > mostMembers ||
        evolution.getPointerBase(area.base) != evolution.getPointerBase(other.base))
      return false;
    const auto *difference = dyn_cast<SCEVConstant>(evolution.getMinusSCEV(other.base, area.base));
    if (!difference || difference->getAPInt().abs().ugt(widestArea))
      return false;
    const int64_t distance = difference->getAPInt().getSExtValue();
    const int64_t start = std::min(area.start, other.start + distance);
    const int64_t end = std::max(area.end, other.end + distance);
    const int64_t growth = (end - start) - (area.end - area.start);
    const int64_t gap = growth - (other.end - other.start);
    if (mayGrow ? gap > std::max(widestGap, std::abs(area.step())) || end - start > widestArea : growth != 0)
      return false;
    area.start = start;
    area.end = end;
    for (const Area::Member &member : other.members)
      area.members.push_back({member.offset + distance, member.access, member.instruction});
    return true;
  }

  void joinReadsToWrites() {
    for (Area &read : result.areas)
      if (!read.isWrite &&
          any_of(result.areas, [&](Area &area) { return area.isWrite && join(area, read, false); }))
        read.members.clear();
    erase_if(result.areas, [](const Area &area) { return area.members.empty(); });
  }

  Loop &nest;
  Rows rows;
  LoopAnalyses &analyses;
  ScalarEvolution &evolution;
  CheckFilter &filter;
  SCEVExpander expander;
  DenseMap<const Loop *, unsigned> levelOf;
  Footprint result;
};

} // namespace

int64_t Area::step() const {
  return alongRow ? cast<SCEVConstant>(alongRow->step)->getAPInt().getSExtValue() : 0;
}

unsigned Footprint::checksIn(const Loop &loop) const {
  unsigned checks = 0;
  for (const Level &level : levels)
    checks += loop.contains(level.loop) && !isRemainder(*level.loop) ? level.checks : 0;
  return checks;
}

bool hasCountedShape(const Loop &loop) {
  const BasicBlock *latch = loop.getLoopLatch();
  SmallVector<Loop::Edge> exits;
  loop.getExitEdges(exits);
  return latch && isa<BranchInst>(latch->getTerminator()) && loop.isLoopExiting(latch) &&
         all_of(exits, [&](const Loop::Edge &exit) { return exit.first == latch || isDeadEnd(exit.second); });
}

std::optional<Footprint> footprintOf(Loop &nest, Rows rows, LoopAnalyses &analyses, CheckFilter &filter) {
  return Builder(nest, rows, analyses, filter).build();
}

} // namespace partrace
