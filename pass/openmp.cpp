// The tag is loop metadata, which unrolled and vectorised versions inherit.
#include "pass/openmp.h"

#include "pass/simd.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

using namespace llvm;

namespace partrace {
namespace {

constexpr StringLiteral worksharingTag = "partrace.worksharing";
constexpr unsigned upperBoundArgument = 5;

SmallVector<CallBase *> findStaticSchedules(Function &function) {
  SmallVector<CallBase *> calls;
  for (Instruction &instruction : instructions(function))
    if (auto *call = dyn_cast<CallBase>(&instruction);
        call && call->getCalledOperand()->getName().starts_with("__kmpc_for_static_init_") &&
        call->arg_size() > upperBoundArgument)
      calls.push_back(call);
  return calls;
}

// The optimiser would remove a static variable that serves as a temporary, and its race with it.
void keepWrittenStatics(const Loop &loop) {
  for (BasicBlock *block : loop.blocks())
    for (Instruction &instruction : *block) {
      auto *store = dyn_cast<StoreInst>(&instruction);
      auto *variable = store ? dyn_cast<GlobalVariable>(store->getPointerOperand()) : nullptr;
      if (variable && variable->hasLocalLinkage() && !variable->getValueType()->isAggregateType())
        appendToCompilerUsed(*block->getModule(), {variable});
    }
}

// It is the outermost one after the call that tests the upper bound in its header. With a chunk size, that
// is the loop over the chunks.
void tagScheduledLoop(const CallBase &schedule, const LoopInfo &loops) {
  for (const User *user : schedule.getArgOperand(upperBoundArgument)->users()) {
    const auto *load = dyn_cast<LoadInst>(user);
    const Loop *loop = load ? loops.getLoopFor(load->getParent()) : nullptr;
    if (!loop || loop->getHeader() != load->getParent() ||
        loop->getParentLoop() != loops.getLoopFor(schedule.getParent()) ||
        findOptionMDForLoop(loop, worksharingTag))
      continue;
    keepWrittenStatics(*loop);
    LLVMContext &context = schedule.getContext();
    loop->setLoopID(makePostTransformationMetadata(
        context, loop->getLoopID(), {}, {MDNode::get(context, MDString::get(context, worksharingTag))}));
  }
}

void announceThreadLocals(Module &module) {
  constexpr StringLiteral name = "partrace_has_thread_locals";
  if (module.getNamedValue(name) ||
      none_of(module.globals(), [](const GlobalVariable &variable) { return variable.isThreadLocal(); }))
    return;
  Type *byte = Type::getInt8Ty(module.getContext());
  module.insertGlobalVariable(new GlobalVariable(byte, /*isConstant=*/true, GlobalValue::WeakAnyLinkage,
                                                 ConstantInt::get(byte, 1), name));
}

} // namespace

void markOpenMP(Module &module) {
  if (module.getModuleFlag("openmp"))
    announceThreadLocals(module);
  for (Function &function : module) {
    const SmallVector<CallBase *> schedules = findStaticSchedules(function);
    if (schedules.empty() && !hasSimdLoop(function))
      continue;
    const DominatorTree dominators(function);
    const LoopInfo loops(dominators);
    for (const CallBase *schedule : schedules)
      tagScheduledLoop(*schedule, loops);
    for (const Loop *loop : loops.getLoopsInPreorder())
      flagSimdDependences(*loop, dominators);
  }
}

// Where the optimiser has merged blocks, a tag may have reached a loop inside the iteration.
void markIterationHeaders(Function &function) {
  const SmallVector<CallBase *> schedules = findStaticSchedules(function);
  if (schedules.empty())
    return;
  const DominatorTree dominators(function);
  const LoopInfo loops(dominators);
  for (const Loop *loop : loops.getLoopsInPreorder()) {
    auto startsLoop = [&](const CallBase *call) {
      return loops.getLoopFor(call->getParent()) == loop->getParentLoop();
    };
    if (findOptionMDForLoop(loop, worksharingTag) && any_of(schedules, startsLoop))
      loop->getHeader()->getFirstNonPHI()->setMetadata(worksharingTag,
                                                       MDNode::get(function.getContext(), {}));
  }
}

bool beginsIteration(const BasicBlock &header) {
  return any_of(header,
                [](const Instruction &instruction) { return instruction.hasMetadata(worksharingTag); });
}

} // namespace partrace
