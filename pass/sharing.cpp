// LLVM's capture tracking trusts `nocapture`, but a callee such as __kmpc_fork_call may lend its argument to
// other threads until it returns. Here an address escapes through every real call.
#include "pass/sharing.h"

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace partrace {
namespace {

bool isThreadLocalAddress(const Value *value) {
  const auto *intrinsic = dyn_cast<IntrinsicInst>(value);
  return intrinsic && intrinsic->getIntrinsicID() == Intrinsic::threadlocal_address;
}

bool derivesAddress(const User *user) {
  return isa<GEPOperator, PHINode, SelectInst, FreezeInst>(user) || isThreadLocalAddress(user);
}

bool onlyAccesses(const Use &use) {
  const User *user = use.getUser();
  if (isa<LoadInst, ICmpInst>(user))
    return true;
  if (isa<StoreInst>(user))
    return use.getOperandNo() == StoreInst::getPointerOperandIndex();
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(user))
    return use.getOperandNo() == 0;
  const auto *call = dyn_cast<CallBase>(user);
  if (!call || !call->isArgOperand(&use))
    return false;
  const unsigned argument = call->getArgOperandNo(&use);
  if (isa<VAStartInst, VAEndInst, VACopyInst>(call) || call->isByValArgument(argument))
    return true;
  return isa<IntrinsicInst>(call) && call->doesNotCapture(argument);
}

bool escapes(const Value *object) {
  SmallVector<const Value *> pending{object};
  SmallPtrSet<const Value *, 16> seen;
  while (!pending.empty()) {
    for (const Use &use : pending.pop_back_val()->uses()) {
      if (!derivesAddress(use.getUser())) {
        if (!onlyAccesses(use))
          return true;
      } else if (seen.insert(use.getUser()).second) {
        pending.push_back(use.getUser());
      }
    }
  }
  return false;
}

bool belongsToOneThread(const Value *object) {
  if (const auto *variable = dyn_cast<GlobalVariable>(object))
    return variable->isThreadLocal() && variable->hasLocalLinkage();
  const auto *argument = dyn_cast<Argument>(object);
  return isa<AllocaInst>(object) || (argument && argument->hasByValAttr());
}

bool isConstant(const Value *object) {
  if (const auto *variable = dyn_cast<GlobalVariable>(object))
    return variable->isConstant();
  const auto *load = dyn_cast<LoadInst>(object);
  const MDNode *type = load ? load->getMetadata(LLVMContext::MD_tbaa) : nullptr;
  return type && type->isTBAAVtableAccess();
}

} // namespace

Sharing SharingAnalysis::classifyObject(const Value *object) {
  if (isThreadLocalAddress(object))
    object = cast<IntrinsicInst>(object)->getArgOperand(0);
  if (isConstant(object))
    return Sharing::Constant;
  if (!belongsToOneThread(object))
    return Sharing::Shared;
  auto [entry, isNew] = escaping.try_emplace(object, false);
  if (isNew)
    entry->second = escapes(object);
  return entry->second ? Sharing::Shared : Sharing::Private;
}

Sharing SharingAnalysis::classify(const Value *pointer) {
  if (pointer->getType()->getPointerAddressSpace() != 0)
    return Sharing::Segment;
  // Every access to a private object is exact without a check, so giving up on a long chain is safe.
  constexpr unsigned longestChain = 12;
  SmallVector<const Value *, 4> objects;
  getUnderlyingObjects(pointer, objects, nullptr, longestChain);
  Sharing sharing = Sharing::Shared;
  for (const Value *object : objects) {
    sharing = classifyObject(object);
    if (sharing == Sharing::Shared)
      break;
  }
  return sharing;
}

} // namespace partrace
