// One case for each kind of instruction that reads or writes memory on the caller's behalf.
#include "pass/accesses.h"

#include "pass/assembly.h"
#include "runtime/abi.h"

#include <llvm/ADT/SmallBitVector.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Analysis/Loads.h>
#include <llvm/IR/DataLayout.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

using namespace llvm;

namespace partrace {
namespace {

constexpr uint64_t vaListSize = 24;

// C code often casts a position in a byte buffer to a wider type, which then claims an alignment that it does
// not have. The last step of the address shows this at no cost.
Align credibleAlignment(const Value *pointer, Align declared) {
  const auto *step = dyn_cast<GEPOperator>(pointer);
  if (!step)
    return declared;
  if (!step->hasAllConstantIndices()) {
    const Type *element = step->getResultElementType();
    return element->isIntegerTy(8) ? Align(1) : declared;
  }
  if (!step->getSourceElementType()->isIntegerTy(8))
    return declared;
  const int64_t offset = cast<ConstantInt>(step->getOperand(1))->getSExtValue();
  const bool isFromObject = isa<GlobalVariable, AllocaInst>(step->getPointerOperand());
  return isFromObject || offset % 2 != 0 ? commonAlignment(declared, offset) : declared;
}

bool feedsSelect(const Value &value) {
  constexpr unsigned longestChain = 4;
  const Value *last = &value;
  for (unsigned step = 0; step < longestChain && last->hasOneUse(); ++step) {
    const Use &use = *last->use_begin();
    last = use.getUser();
    if (isa<SelectInst>(last) && use.getOperandNo() != 0)
      return true;
  }
  return false;
}

// The optimiser may load what the source only might, if that cannot fault. Such a load loses its type, and
// its location too unless it is one side of a select.
bool mayBeSpeculative(const Instruction &instruction) {
  const auto *load = dyn_cast<LoadInst>(&instruction);
  return load && load->isSimple() && !load->getFunction()->hasOptNone() && !load->getAAMetadata() &&
         !load->hasMetadata(LLVMContext::MD_noundef) &&
         (!load->getDebugLoc() || load->getDebugLoc().getLine() == 0 || feedsSelect(*load)) &&
         isDereferenceablePointer(load->getPointerOperand(), load->getType(), load->getDataLayout());
}

// The vectoriser loads a field of several structures at once, and the fields between with it.
bool skipsLanes(const Instruction &instruction) {
  const auto *type = dyn_cast<FixedVectorType>(instruction.getType());
  if (!type || !isa<LoadInst>(instruction))
    return false;
  SmallBitVector used(type->getNumElements());
  for (const Use &use : instruction.uses()) {
    const auto *shuffle = dyn_cast<ShuffleVectorInst>(use.getUser());
    if (!shuffle)
      return false;
    for (const int lane : shuffle->getShuffleMask())
      if (lane >= 0 && lane / used.size() == use.getOperandNo())
        used.set(lane % used.size());
  }
  return !used.all();
}

Access typedAccess(Instruction &instruction, Value *pointer, Type *type, Align alignment, bool isWrite) {
  return {pointer,
          instruction.getDataLayout().getTypeStoreSize(type),
          credibleAlignment(pointer, alignment),
          isWrite,
          instruction.isAtomic(),
          mayBeSpeculative(instruction) || skipsLanes(instruction)};
}

Accesses memoryIntrinsicAccesses(MemIntrinsic &operation) {
  const auto *length = dyn_cast<ConstantInt>(operation.getLength());
  if (!length)
    return {};
  const uint64_t size = length->getZExtValue();
  Accesses accesses{{operation.getRawDest(), size, operation.getDestAlign().valueOrOne(), true}};
  if (auto *copy = dyn_cast<MemTransferInst>(&operation))
    accesses.push_back({copy->getRawSource(), size, copy->getSourceAlign().valueOrOne(), false});
  return accesses;
}

// An intrinsic moves no more than its widest operand or result, but for the few that move a block.
uint64_t intrinsicAccessSize(const IntrinsicInst &call) {
  const StringRef name = call.getCalledFunction()->getName();
  if (name.contains(".fxsave") || name.contains(".fxrstor"))
    return 512;
  if (name.contains(".xsave") || name.contains(".xrstor"))
    return 4096;
  if (name.contains(".movdir64b") || name.contains(".enqcmd") || name.contains(".clzero"))
    return PARTRACE_LINE_SIZE;
  uint64_t size = 4;
  auto widen = [&](Type *type) {
    if (type->isSized() && !type->isPointerTy())
      size = std::max<uint64_t>(size, call.getDataLayout().getTypeStoreSize(type));
  };
  widen(call.getType());
  for (const Value *argument : call.args())
    widen(argument->getType());
  return size;
}

Accesses intrinsicAccesses(IntrinsicInst &call) {
  if (auto *operation = dyn_cast<MemIntrinsic>(&call))
    return memoryIntrinsicAccesses(*operation);
  if (auto *start = dyn_cast<VAStartInst>(&call))
    return {{start->getArgList(), vaListSize, Align(8), true}};
  if (auto *copy = dyn_cast<VACopyInst>(&call))
    return {{copy->getDest(), vaListSize, Align(8), true}, {copy->getSrc(), vaListSize, Align(8), false}};

  const StringRef name = call.getCalledFunction()->getName();
  const bool movesData = name.starts_with("llvm.masked.") || name.starts_with("llvm.x86.");
  if (!movesData || call.doesNotAccessMemory())
    return {};
  Accesses accesses;
  for (const Use &argument : call.args())
    if (argument->getType()->isPointerTy())
      accesses.push_back({argument.get(), intrinsicAccessSize(call), Align(1),
                          !call.onlyReadsMemory() && !call.onlyReadsMemory(argument.getOperandNo()),
                          /*isAtomic=*/false, /*isInexact=*/true});
  return accesses;
}

// `__atomic_OPERATION_SIZE(object, ...)`, or `__atomic_OPERATION(size, object, ...)` with values in memory.
struct AtomicFunction {
  StringRef operation;
  uint64_t size;
};

std::optional<AtomicFunction> asAtomicFunction(const CallBase &call) {
  const Function *callee = call.getCalledFunction();
  StringRef name = callee && callee->isDeclaration() ? callee->getName() : "";
  if (!name.consume_front("__atomic_") || call.arg_size() < 2)
    return std::nullopt;
  const auto [operation, suffix] = name.rsplit('_');
  if (uint64_t size = 0; !suffix.getAsInteger(10, size))
    return AtomicFunction{operation, size};
  if (name != "load" && name != "store" && name != "exchange" && name != "compare_exchange")
    return std::nullopt;
  const auto *size = dyn_cast<ConstantInt>(call.getArgOperand(0));
  return AtomicFunction{name, size ? size->getZExtValue() : PARTRACE_LINE_SIZE};
}

Accesses atomicLibraryAccesses(CallBase &call, const AtomicFunction &function) {
  // Whether each pointer argument, in order, is written.
  const StringRef roles = StringSwitch<StringRef>(function.operation)
                              .Case("load", "rw")
                              .Case("store", "wr")
                              .Case("exchange", "wrw")
                              .Case("compare_exchange", "wwr")
                              .Default("w");
  Accesses accesses;
  for (Value *argument : call.args())
    if (argument->getType()->isPointerTy() && accesses.size() < roles.size())
      accesses.push_back(
          {argument, function.size, Align(1), roles[accesses.size()] == 'w', accesses.empty()});
  return accesses;
}

// The orders of a call of libatomic are its last arguments. One that is not constant counts as the strongest.
AtomicOrdering orderingOf(const CallBase &call, const AtomicFunction &function) {
  const unsigned count = function.operation.starts_with("compare_exchange") ? 2 : 1;
  const auto *given = dyn_cast<ConstantInt>(call.getArgOperand(call.arg_size() - count));
  switch (given ? static_cast<AtomicOrderingCABI>(given->getSExtValue()) : AtomicOrderingCABI::seq_cst) {
  case AtomicOrderingCABI::relaxed:
    return count == 1 ? AtomicOrdering::Monotonic : AtomicOrdering::Acquire;
  case AtomicOrderingCABI::consume:
  case AtomicOrderingCABI::acquire:
    return AtomicOrdering::Acquire;
  default:
    return AtomicOrdering::SequentiallyConsistent;
  }
}

unsigned orderBits(AtomicOrdering ordering, bool reads, bool writes) {
  if (ordering == AtomicOrdering::NotAtomic)
    return 0;
  return PARTRACE_ORDER_ATOMIC | (reads && isAcquireOrStronger(ordering) ? PARTRACE_ORDER_ACQUIRES : 0) |
         (writes && isReleaseOrStronger(ordering) ? PARTRACE_ORDER_RELEASES : 0) |
         (reads && writes ? PARTRACE_ORDER_UPDATES : 0);
}

} // namespace

bool isAtomicLibraryCall(const CallBase &call) { return asAtomicFunction(call).has_value(); }

unsigned orderOf(const Instruction &instruction) {
  if (const auto *load = dyn_cast<LoadInst>(&instruction))
    return orderBits(load->getOrdering(), true, false);
  if (const auto *store = dyn_cast<StoreInst>(&instruction))
    return orderBits(store->getOrdering(), false, true);
  if (const auto *update = dyn_cast<AtomicRMWInst>(&instruction))
    return orderBits(update->getOrdering(), true, true);
  if (const auto *swap = dyn_cast<AtomicCmpXchgInst>(&instruction))
    return orderBits(swap->getMergedOrdering(), true, true);
  if (const auto *fence = dyn_cast<FenceInst>(&instruction))
    return orderBits(fence->getOrdering(), true, true) | PARTRACE_ORDER_FENCE;
  const auto *call = dyn_cast<CallBase>(&instruction);
  if (const std::optional<AtomicFunction> function = call ? asAtomicFunction(*call) : std::nullopt)
    return orderBits(orderingOf(*call, *function), function->operation != "store",
                     function->operation != "load");
  return call && call->isInlineAsm() ? orderBits(AtomicOrdering::SequentiallyConsistent, true, true) : 0;
}

bool synchronises(const Instruction &instruction) {
  const auto *call = dyn_cast<CallInst>(&instruction);
  return instruction.isAtomic() || instruction.isVolatile() ||
         (call && (call->isInlineAsm() || isAtomicLibraryCall(*call)));
}

Accesses accessesOf(Instruction &instruction) {
  if (auto *load = dyn_cast<LoadInst>(&instruction))
    return {typedAccess(*load, load->getPointerOperand(), load->getType(), load->getAlign(), false)};
  if (auto *store = dyn_cast<StoreInst>(&instruction))
    return {typedAccess(*store, store->getPointerOperand(), store->getValueOperand()->getType(),
                        store->getAlign(), true)};
  if (auto *update = dyn_cast<AtomicRMWInst>(&instruction))
    return {typedAccess(*update, update->getPointerOperand(), update->getType(), update->getAlign(), true)};
  if (auto *swap = dyn_cast<AtomicCmpXchgInst>(&instruction))
    return {typedAccess(*swap, swap->getPointerOperand(), swap->getNewValOperand()->getType(),
                        swap->getAlign(), true)};
  if (auto *fence = dyn_cast<FenceInst>(&instruction);
      fence && fence->getSyncScopeID() == SyncScope::System) {
    Constant *address = ConstantInt::get(Type::getInt64Ty(fence->getContext()), PARTRACE_FENCE_ADDRESS);
    return {{ConstantExpr::getIntToPtr(address, PointerType::getUnqual(fence->getContext())), 1, Align(1),
             /*isWrite=*/false, /*isAtomic=*/true}};
  }
  if (auto *next = dyn_cast<VAArgInst>(&instruction))
    return {{next->getPointerOperand(), vaListSize, Align(8), true}};
  if (auto *intrinsic = dyn_cast<IntrinsicInst>(&instruction))
    return intrinsicAccesses(*intrinsic);
  if (auto *call = dyn_cast<CallBase>(&instruction)) {
    if (call->isInlineAsm())
      return assemblyAccesses(*call);
    if (const std::optional<AtomicFunction> function = asAtomicFunction(*call))
      return atomicLibraryAccesses(*call, *function);
  }
  return {};
}

} // namespace partrace
