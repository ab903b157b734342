#include "pass/activity_flow.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/EscapeEnumerator.h>

using namespace llvm;

namespace partrace {
namespace {

enum Possibility : uint8_t { MayBeClosed = 1, MayBeOpen = 2 };

// Indices of extents, outer ones first.
struct Changes {
  SmallVector<unsigned, 2> ends;
  SmallVector<unsigned, 2> beginnings;
};

using ChangePlan = MapVector<Instruction *, Changes>;

class ActivityPlanner {
public:
  ActivityPlanner(ArrayRef<Extent> extents, unsigned planned) : extent(extents[planned]), index(planned) {
    for (const Extent &outer : extents.take_front(index + 1))
      if (outer.restart && outer.contains(extent))
        restarts.insert(outer.restart);
  }

  void addTo(ChangePlan &plan, Function &function) const {
    DenseMap<const BasicBlock *, unsigned> atStart{{&function.getEntryBlock(), MayBeClosed}};
    for (SmallVector<BasicBlock *> pending{&function.getEntryBlock()}; !pending.empty();) {
      BasicBlock *block = pending.pop_back_val();
      const unsigned atEnd = walk(*block, atStart[block], nullptr);
      for (BasicBlock *next : successors(block))
        if (std::exchange(atStart[next], atStart[next] | atEnd) != atStart[next])
          pending.push_back(next);
    }
    for (BasicBlock &block : function)
      walk(block, atStart.lookup(&block), &plan);
  }

private:
  unsigned walk(BasicBlock &block, unsigned state, ChangePlan *plan) const {
    for (Instruction &instruction : block) {
      const auto wanted = extent.isInside.find(&instruction);
      const bool isKnown = wanted != extent.isInside.end();
      if (restarts.contains(&instruction) || (isKnown && !wanted->second)) {
        if (plan && (state & MayBeOpen))
          (*plan)[&instruction].ends.push_back(index);
        state = MayBeClosed;
      }
      if (isKnown && wanted->second) {
        if (plan && (state & MayBeClosed))
          (*plan)[&instruction].beginnings.push_back(index);
        state = MayBeOpen;
      }
    }
    return state;
  }

  const Extent &extent;
  unsigned index;
  SmallPtrSet<const Instruction *, 4> restarts;
};

// One for all objects of a module, since the runtime knows an activity by its address.
Constant *activityName(Module &module, StringRef activity) {
  const std::string symbol = "__partrace_activity." + toHex(activity);
  if (GlobalVariable *known = module.getNamedGlobal(symbol))
    return known;
  Constant *text = ConstantDataArray::getString(module.getContext(), activity);
  auto *variable = new GlobalVariable(module, text->getType(), /*isConstant=*/true,
                                      GlobalValue::LinkOnceODRLinkage, text, symbol);
  variable->setVisibility(GlobalValue::HiddenVisibility);
  variable->setComdat(module.getOrInsertComdat(symbol));
  return variable;
}

void changeActivity(Instruction *before, const Extent &extent, AllocaInst *isOpen, bool opens) {
  Module &module = *before->getModule();
  IRBuilder<> builder(before);
  const DebugLoc location = opens && extent.location ? extent.location : before->getDebugLoc();
  Value *wasOpen = builder.CreateLoad(builder.getInt1Ty(), isOpen);
  builder.SetInsertPoint(SplitBlockAndInsertIfThen(builder.CreateICmpNE(wasOpen, builder.getInt1(opens)),
                                                   before,
                                                   /*Unreachable=*/false));
  builder.SetCurrentDebugLocation(location);
  FunctionCallee callee =
      module.getOrInsertFunction(opens ? "__partrace_begin_activity" : "__partrace_end_activity",
                                 builder.getVoidTy(), builder.getPtrTy());
  cast<Function>(callee.getCallee())->setVisibility(GlobalValue::HiddenVisibility);
  builder.CreateStore(builder.getInt1(opens), isOpen);
  builder.CreateCall(callee, activityName(module, extent.activity))->setDoesNotThrow();
}

// Clang puts them among the first instructions, but splitting the entry block must not move one out of it.
Instruction *gatherAllocations(Function &function) {
  Instruction *first = &*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
  for (Instruction &instruction :
       make_early_inc_range(make_range(first->getIterator(), first->getParent()->end())))
    if (auto *allocation = dyn_cast<AllocaInst>(&instruction); allocation && allocation->isStaticAlloca())
      allocation->moveBefore(first);
  return first;
}

void endOnLeaving(Function &function, ArrayRef<Extent> extents, ArrayRef<AllocaInst *> flags) {
  // The default routine would keep the function from being inlined into C++ code.
  if (Function *routine = function.getParent()->getFunction("__gxx_personality_v0");
      routine && !function.hasPersonalityFn() && !function.doesNotThrow())
    function.setPersonalityFn(routine);
  SmallVector<Instruction *> exits;
  EscapeEnumerator escapes(function, "partrace.leave");
  while (const IRBuilder<> *builder = escapes.Next())
    exits.push_back(&*builder->GetInsertPoint());
  for (Instruction *exit : exits)
    for (size_t index = extents.size(); index-- > 0;)
      changeActivity(exit, extents[index], flags[index], /*opens=*/false);
}

} // namespace

void surroundWithCalls(Function &function, ArrayRef<Extent> extents) {
  if (extents.empty())
    return;
  function.removeFnAttr(Attribute::Memory);
  ChangePlan plan;
  for (unsigned index = 0; index < extents.size(); ++index)
    ActivityPlanner(extents, index).addTo(plan, function);

  IRBuilder<> builder(gatherAllocations(function));
  SmallVector<AllocaInst *> flags;
  for (size_t index = 0; index < extents.size(); ++index)
    flags.push_back(builder.CreateAlloca(builder.getInt1Ty()));
  for (AllocaInst *flag : flags)
    builder.CreateStore(builder.getFalse(), flag);
  for (const auto &[instruction, changes] : plan) {
    for (const unsigned index : reverse(changes.ends))
      changeActivity(instruction, extents[index], flags[index], /*opens=*/false);
    for (const unsigned index : changes.beginnings)
      changeActivity(instruction, extents[index], flags[index], /*opens=*/true);
  }
  endOnLeaving(function, extents, flags);
}

} // namespace partrace
