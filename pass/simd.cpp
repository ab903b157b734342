// Clang's `simd` loop counts in a variable of its own, tests it in the header, and derives the program's
// variable from it at the start of the body.
#include "pass/simd.h"

#include "pass/linear_form.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;

namespace partrace {
namespace {

constexpr StringLiteral vectoriseOption = "llvm.loop.vectorize.enable";
constexpr size_t mostSimdAccesses = 256;

struct SimdAccess {
  Instruction *instruction;
  LinearForm address;
  int64_t size;
};

const AllocaInst *simdCounterOf(const Loop &loop) {
  using namespace PatternMatch;
  auto *branch = dyn_cast<BranchInst>(loop.getHeader()->getTerminator());
  auto *test = branch && branch->isConditional() ? dyn_cast<ICmpInst>(branch->getCondition()) : nullptr;
  Value *counter = nullptr;
  if (!test || !match(test->getOperand(0), m_Load(m_Value(counter))) || !loop.getLoopPreheader() ||
      !loop.getLoopLatch() || !getBooleanLoopAttribute(&loop, vectoriseOption))
    return nullptr;
  // `#pragma clang loop` makes no such promise. In the program's own `a + i * b`, the locations differ.
  const bool isGenerated = any_of(counter->users(), [](const User *user) {
    const auto *product = user->hasOneUse() ? dyn_cast<BinaryOperator>(user->user_back()) : nullptr;
    return product && product->getOpcode() == Instruction::Mul && product->hasOneUse() &&
           product->getDebugLoc() == product->user_back()->getDebugLoc();
  });
  const DebugLoc start = loop.getStartLoc();
  const bool startsAtDirective =
      start && test->getDebugLoc() && test->getDebugLoc().getLine() > start.getLine();
  return isGenerated && startsAtDirective ? dyn_cast<AllocaInst>(counter) : nullptr;
}

// Iterations that are this far apart do not run together. Without `safelen`, any two may.
int64_t safeLengthOf(const Loop &loop) {
  if (findOptionMDForLoop(&loop, "llvm.loop.parallel_accesses"))
    return INT32_MAX;
  return getOptionalIntLoopAttribute(&loop, "llvm.loop.vectorize.width").value_or(0);
}

// A clause's private copy is set or read by code at the directive, which the program's variable is not.
bool isSharedByLanes(const Value *place, const Loop &loop) {
  if (const auto *variable = dyn_cast<GlobalVariable>(place))
    return !variable->isThreadLocal();
  if (!isa<AllocaInst>(place))
    return false;
  const DebugLoc start = loop.getStartLoc();
  unsigned lastLine = start.getLine();
  for (const BasicBlock *block : loop.blocks())
    for (const Instruction &instruction : *block)
      if (instruction.getDebugLoc())
        lastLine = std::max(lastLine, instruction.getDebugLoc().getLine());
  unsigned outerUses = 0;
  for (const User *user : place->users()) {
    const auto *instruction = cast<Instruction>(user);
    if (loop.contains(instruction) || instruction->isLifetimeStartOrEnd())
      continue;
    const DebugLoc &at = instruction->getDebugLoc();
    if (!at || at.getLine() == 0 || (at.getLine() >= start.getLine() && at.getLine() <= lastLine))
      return false;
    ++outerUses;
  }
  return outerUses > 0;
}

// Those that every iteration makes.
SmallVector<SimdAccess> listSimdAccesses(const Loop &loop, const AllocaInst &counter,
                                         const DominatorTree &dominators) {
  const LinearForms forms(loop, counter, dominators);
  SmallVector<SimdAccess> accesses;
  for (BasicBlock *block : loop.blocks())
    for (Instruction &instruction : *block) {
      const Value *place = getLoadStorePointerOperand(&instruction);
      if (!place || place == &counter || instruction.isAtomic() || accesses.size() == mostSimdAccesses ||
          !dominators.dominates(block, loop.getLoopLatch()) ||
          any_of(loop.getSubLoops(), [&](const Loop *inner) { return inner->contains(block); }))
        continue;
      const uint64_t size = instruction.getDataLayout().getTypeStoreSize(getLoadStoreType(&instruction));
      if (std::optional<LinearForm> address = forms.of(place))
        accesses.push_back({&instruction, std::move(*address), static_cast<int64_t>(size)});
    }
  return accesses;
}

// How many iterations after `first` makes its access `second` meets the same place; 0 if it never does.
int64_t dependenceDistance(const SimdAccess &first, const SimdAccess &second, const Loop &loop,
                           const DominatorTree &dominators) {
  const int64_t step = first.address.step;
  const int64_t gap = first.address.constant - second.address.constant;
  if (step != second.address.step || first.address.terms != second.address.terms ||
      !(isa<StoreInst>(first.instruction) || isa<StoreInst>(second.instruction)))
    return 0;
  if (step != 0)
    return gap % step == 0 ? std::max<int64_t>(gap / step, 0) : 0;
  // A variable that each iteration sets before it reads it stays in a register of its lane.
  const Value *place = getLoadStorePointerOperand(first.instruction);
  const bool isCarried =
      gap == 0 && isa<LoadInst>(second.instruction) && none_of(place->users(), [&](const User *user) {
        const auto *store = dyn_cast<StoreInst>(user);
        return store && loop.contains(store) && !dominators.dominates(second.instruction, store);
      });
  return isCarried && isSharedByLanes(place, loop) ? 1 : 0;
}

// Repeats the header's test for a later iteration.
Value *reachesIteration(const Loop &loop, const AllocaInst &counter, int64_t distance, IRBuilder<> &builder) {
  BasicBlock *header = loop.getHeader();
  DenseMap<const Value *, Value *> copies;
  for (Instruction &original : make_range(header->begin(), header->getTerminator()->getIterator())) {
    Instruction *copy = builder.Insert(original.clone());
    for (Use &operand : copy->operands())
      if (Value *known = copies.lookup(operand))
        operand = known;
    copies[&original] = getLoadStorePointerOperand(copy) == &counter
                            ? builder.CreateAdd(copy, ConstantInt::get(copy->getType(), distance))
                            : copy;
  }
  return copies[cast<BranchInst>(header->getTerminator())->getCondition()];
}

void announceDependence(const Loop &loop, const AllocaInst &counter, ArrayRef<const SimdAccess *> pair,
                        int64_t distance) {
  IRBuilder<> builder(loop.getLoopPreheader()->getTerminator());
  Value *happens = reachesIteration(loop, counter, distance, builder);
  Value *given = builder.CreateSelect(happens, builder.getInt32(distance), builder.getInt32(0));
  Type *number = builder.getInt32Ty();
  FunctionCallee callee = loop.getHeader()->getModule()->getOrInsertFunction(
      "__partrace_simd_access", builder.getVoidTy(), number, number, number, number);
  cast<GlobalValue>(callee.getCallee())->setDSOLocal(true);
  for (const auto &[index, access] : enumerate(pair)) {
    builder.SetCurrentDebugLocation(access->instruction->getDebugLoc());
    builder
        .CreateCall(callee, {builder.getInt32(index), builder.getInt32(isa<StoreInst>(access->instruction)),
                             builder.getInt32(access->size), given})
        ->setDoesNotThrow();
  }
}

} // namespace

bool hasSimdLoop(const Function &function) {
  return any_of(function, [](const BasicBlock &block) {
    MDNode *options = block.getTerminator()->getMetadata(LLVMContext::MD_loop);
    return options && findOptionMDForLoopID(options, vectoriseOption);
  });
}

void flagSimdDependences(const Loop &loop, const DominatorTree &dominators) {
  const AllocaInst *counter = simdCounterOf(loop);
  if (!counter || any_of(*loop.getHeader(), [](const Instruction &each) {
        return isa<PHINode>(each) || each.mayHaveSideEffects();
      }))
    return;
  const SmallVector<SimdAccess> accesses = listSimdAccesses(loop, *counter, dominators);
  for (const SimdAccess &first : accesses)
    for (const SimdAccess &second : accesses) {
      const int64_t distance = dependenceDistance(first, second, loop, dominators);
      if (distance > 0 && distance < safeLengthOf(loop)) {
        announceDependence(loop, *counter, {&first, &second}, distance);
        return;
      }
    }
}

} // namespace partrace
