// One case for each kind of instruction that reads or writes memory on the caller's behalf.
#include "pass/accesses.h"

#include "pass/assembly.h"
#include "runtime/abi.h"

#include <llvm/ADT/StringSwitch.h>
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

Access typedAccess(Instruction &instruction, Value *pointer, Type *type, Align alignment, bool isWrite) {
  return {pointer, instruction.getDataLayout().getTypeStoreSize(type), credibleAlignment(pointer, alignment),
          isWrite, instruction.isAtomic()};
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
                          !call.onlyReadsMemory() && !call.onlyReadsMemory(argument.getOperandNo())});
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

} // namespace

bool isAtomicLibraryCall(const CallBase &call) { return asAtomicFunction(call).has_value(); }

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
