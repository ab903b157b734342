// Foreign code does not poll, so a call suspends unless it is known to be short and self-contained.
#include "pass/calls.h"

#include "pass/accesses.h"
#include "pass/assembly.h"
#include "pass/selection.h"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/CallGraph.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace partrace {
namespace {

bool emitsNoCode(const Instruction &instruction) {
  return instruction.isDebugOrPseudoInst() || instruction.isLifetimeStartOrEnd() ||
         isa<AssumeInst, NoAliasScopeDeclInst>(instruction);
}

bool onlyReturns(const BasicBlock &block) {
  return isa<ReturnInst>(block.getTerminator()) && all_of(block, [](const Instruction &instruction) {
           return isa<PHINode, ReturnInst>(instruction) || emitsNoCode(instruction);
         });
}

bool isLastInBlock(const CallInst &call) {
  const Instruction *next = call.getNextNode();
  while (emitsNoCode(*next))
    next = next->getNextNode();
  return next->isTerminator();
}

bool returnsResultOf(const ReturnInst &exit, const CallInst &call) {
  const Value *result = exit.getReturnValue();
  if (const auto *merge = dyn_cast_or_null<PHINode>(result);
      merge && merge->getParent() == exit.getParent() && merge->getParent() != call.getParent())
    result = merge->getIncomingValueForBlock(call.getParent());
  return !result || result == &call || isa<UndefValue>(result);
}

} // namespace

bool isPureLibraryFunction(const Function &function, const TargetLibraryInfo &library) {
  const StringRef name = function.getName();
  if (name == "__errno_location" || (name.starts_with("__ctype_") && name.ends_with("_loc")))
    return true;
  // The library functions from numbers to numbers, some of them floating, are those of libm.
  LibFunc known{};
  const ArrayRef<Type *> parameters = function.getFunctionType()->params();
  return !function.hasLocalLinkage() && library.getLibFunc(function, known) && library.has(known) &&
         !function.getReturnType()->isPointerTy() &&
         none_of(parameters, [](const Type *type) { return type->isPointerTy(); }) &&
         any_of(parameters, [](const Type *type) { return type->isFloatingPointTy(); });
}

bool suspends(const Instruction &instruction, const TargetLibraryInfo &library) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  if (!call)
    return false;
  // A landing pad resumes, whatever was called.
  if (isa<InvokeInst>(call) || call->isMustTailCall())
    return true;
  if (call->isInlineAsm())
    return !isa<CallBrInst>(call) && assemblyMayWait(*call);
  if (isa<IntrinsicInst>(call))
    return returnsTwice(*call) || call->getIntrinsicID() == Intrinsic::eh_sjlj_longjmp;
  const Function *callee = call->getCalledFunction();
  if (!callee || !callee->isDeclaration())
    return true;
  return !isAtomicLibraryCall(*call) && !isPureLibraryFunction(*callee, library);
}

bool mayLeaveModule(const CallBase &call) {
  const Function *callee = call.getCalledFunction();
  return !callee || !callee->isDSOLocal() || callee->isInterposable() || !isSelected(*callee);
}

bool returnsTwice(const CallBase &call) {
  return call.hasFnAttr(Attribute::ReturnsTwice) || call.getIntrinsicID() == Intrinsic::eh_sjlj_setjmp;
}

TailCalls::TailCalls(Module &module) {
  CallGraph graph(module);
  unsigned number = 0;
  for (auto component = scc_begin(&graph); !component.isAtEnd(); ++component) {
    ++number;
    for (const CallGraphNode *node : *component)
      componentOf[node->getFunction()] = number;
    // Callees come first, so a chain of tail calls is known from its end.
    auto endsInDispatch = [&](const CallGraphNode *node) {
      return any_of(*node, [&](const CallGraphNode::CallRecord &edge) {
        const auto *call = edge.first ? dyn_cast_or_null<CallInst>(*edge.first) : nullptr;
        return call && call->isTailCall() && isLastInBlock(*call) &&
               (call->isIndirectCall() || dispatchers.contains(call->getCalledFunction()));
      });
    };
    if (any_of(*component, endsInDispatch))
      for (const CallGraphNode *node : *component)
        if (node->getFunction())
          dispatchers.insert(node->getFunction());
  }
}

CallInst *TailCalls::candidateBefore(Instruction &terminator) const {
  Instruction *previous = terminator.getPrevNode();
  while (previous && emitsNoCode(*previous))
    previous = previous->getPrevNode();
  auto *call = dyn_cast_or_null<CallInst>(previous);
  if (!call || !call->isTailCall() || call->isInlineAsm() || returnsTwice(*call))
    return nullptr;
  const Function *callee = call->getCalledFunction();
  const bool mayRecur = !callee || dispatchers.contains(callee) ||
                        (!callee->isDeclaration() &&
                         componentOf.lookup(callee) == componentOf.lookup(terminator.getFunction()));
  return mayRecur ? call : nullptr;
}

void TailCalls::separateReturns(Function &function) const {
  SmallVector<ReturnInst *> exits;
  for (BasicBlock &block : function)
    if (onlyReturns(block))
      exits.push_back(cast<ReturnInst>(block.getTerminator()));
  for (ReturnInst *exit : exits) {
    BasicBlock *shared = exit->getParent();
    for (BasicBlock *block : SmallVector<BasicBlock *>(predecessors(shared))) {
      auto *branch = dyn_cast<BranchInst>(block->getTerminator());
      const CallInst *call = branch && branch->isUnconditional() ? candidateBefore(*branch) : nullptr;
      if (call && returnsResultOf(*exit, *call))
        FoldReturnIntoUncondBranch(exit, shared, block);
    }
    if (!shared->isEntryBlock() && pred_empty(shared) && !shared->hasAddressTaken())
      DeleteDeadBlock(shared);
  }
}

CallInst *TailCalls::keptBefore(ReturnInst &exit) const {
  if (CallInst *required = exit.getParent()->getTerminatingMustTailCall())
    return required;
  CallInst *call = candidateBefore(exit);
  return call && returnsResultOf(exit, *call) ? call : nullptr;
}

} // namespace partrace
