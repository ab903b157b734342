// A thread may park at any check and then loses what it held. An operation on several places is therefore
// cut into steps that touch one place each, with the values in registers or a private slot between them.
#include "pass/lowering.h"

#include "pass/redirect.h"
#include "pass/sharing.h"
#include "runtime/abi.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace partrace {
namespace {

// All loads come before all stores, which suits memmove too, and lets each side share one check.
void copyThroughRegisters(MemTransferInst &copy, uint64_t size) {
  constexpr uint64_t vectorSize = 16;
  IRBuilder<> builder(&copy);
  SmallVector<std::pair<uint64_t, Value *>> pieces;
  for (uint64_t offset = 0; offset < size;) {
    const uint64_t width = std::min(vectorSize, bit_floor(size - offset));
    Type *type = builder.getIntNTy(width * 8);
    if (width == vectorSize)
      type = FixedVectorType::get(builder.getInt64Ty(), 2);
    pieces.emplace_back(offset,
                        builder.CreateAlignedLoad(type, atOffset(builder, copy.getRawSource(), offset),
                                                  commonAlignment(copy.getSourceAlign().valueOrOne(), offset),
                                                  copy.isVolatile()));
    offset += width;
  }
  for (auto [offset, value] : pieces)
    builder.CreateAlignedStore(value, atOffset(builder, copy.getRawDest(), offset),
                               commonAlignment(copy.getDestAlign().valueOrOne(), offset), copy.isVolatile());
  copy.eraseFromParent();
}

void callRuntime(MemIntrinsic &operation) {
  IRBuilder<> builder(&operation);
  Value *source = operation.getArgOperand(1);
  StringRef name = isa<MemMoveInst>(operation) ? "memmove" : "memcpy";
  if (isa<MemSetInst>(operation)) {
    name = "memset";
    source = builder.CreateZExt(source, builder.getInt32Ty());
  }
  auto *type = FunctionType::get(builder.getPtrTy(),
                                 {builder.getPtrTy(), source->getType(), builder.getInt64Ty()}, false);
  Value *size = builder.CreateZExt(operation.getLength(), builder.getInt64Ty());
  builder
      .CreateCall(runtimeFunction(*operation.getModule(), name, type), {operation.getRawDest(), source, size})
      ->setDoesNotThrow();
  operation.eraseFromParent();
}

// What stays in place touches at most one line's worth of shared memory, on one side.
void lowerMemoryIntrinsic(MemIntrinsic &operation, SharingAnalysis &sharing) {
  auto *copy = dyn_cast<MemTransferInst>(&operation);
  const bool sharedSource = copy && sharing.isShared(copy->getRawSource());
  const bool sharedDestination = sharing.isShared(operation.getRawDest());
  const bool usesSegment = operation.getDestAddressSpace() != 0 || (copy && copy->getSourceAddressSpace());
  if (!sharedSource && !sharedDestination)
    return;
  const auto *size = dyn_cast<ConstantInt>(operation.getLength());
  if (size && size->getZExtValue() <= PARTRACE_LINE_SIZE) {
    if (sharedSource && sharedDestination)
      copyThroughRegisters(*copy, size->getZExtValue());
  } else if (!usesSegment) {
    callRuntime(operation);
  }
}

// The backend copies a by-value argument after the thread has suspended, so it must copy a private slot.
void lowerByValueArguments(CallBase &call, SharingAnalysis &sharing) {
  for (unsigned index = 0; index < call.arg_size(); ++index) {
    Value *source = call.getArgOperand(index);
    if (!call.isByValArgument(index) || call.isMustTailCall() || !sharing.isShared(source))
      continue;
    Type *type = call.getParamByValType(index);
    AllocaInst *slot = createTemporary(*call.getFunction(), type);
    slot->setAlignment(std::max(slot->getAlign(), call.getParamAlign(index).valueOrOne()));
    IRBuilder<> builder(&call);
    CallInst *copy = builder.CreateMemCpy(slot, slot->getAlign(), source, Align(1),
                                          call.getDataLayout().getTypeAllocSize(type));
    call.setArgOperand(index, slot);
    if (auto *plainCall = dyn_cast<CallInst>(&call))
      plainCall->setTailCall(false);
    lowerMemoryIntrinsic(*cast<MemIntrinsic>(copy), sharing);
  }
}

void splitWideVector(Instruction &access, SharingAnalysis &sharing) {
  const DataLayout &layout = access.getDataLayout();
  auto *type = dyn_cast<FixedVectorType>(getLoadStoreType(&access));
  Value *pointer = getLoadStorePointerOperand(&access);
  if (!type || layout.getTypeStoreSize(type) <= PARTRACE_LINE_SIZE || !sharing.isShared(pointer))
    return;
  const uint64_t laneBits = layout.getTypeSizeInBits(type->getElementType());
  if (laneBits < 8 || !isPowerOf2_64(laneBits) || laneBits / 8 > PARTRACE_LINE_SIZE)
    return;

  IRBuilder<> builder(&access);
  auto *store = dyn_cast<StoreInst>(&access);
  const unsigned lanesInLine = PARTRACE_LINE_SIZE / (laneBits / 8);
  SmallVector<Value *> loaded;
  for (unsigned first = 0; first < type->getNumElements(); first += lanesInLine) {
    const unsigned lanes = std::min(lanesInLine, type->getNumElements() - first);
    const uint64_t offset = first * (laneBits / 8);
    Value *address = atOffset(builder, pointer, offset);
    const Align alignment = commonAlignment(getLoadStoreAlignment(&access), offset);
    if (store) {
      Value *piece =
          builder.CreateShuffleVector(store->getValueOperand(), createSequentialMask(first, lanes, 0));
      builder.CreateAlignedStore(piece, address, alignment, access.isVolatile());
    } else {
      loaded.push_back(builder.CreateAlignedLoad(FixedVectorType::get(type->getElementType(), lanes), address,
                                                 alignment, access.isVolatile()));
    }
  }
  if (!store)
    access.replaceAllUsesWith(concatenateVectors(builder, loaded));
  access.eraseFromParent();
}

// A gather or a scatter, in LLVM's generic form or one of x86's.
struct LaneAccess {
  bool isScatter;
  Value *data; // what a scatter stores, or what a gather gives for inactive lanes
  Value *mask;
  Value *addresses; // a vector of pointers, or the base of `indices`
  Value *indices;
  Value *scale;
};

std::optional<LaneAccess> asLaneAccess(const IntrinsicInst &call) {
  auto operand = [&](unsigned index) { return call.getArgOperand(index); };
  if (call.getIntrinsicID() == Intrinsic::masked_gather)
    return LaneAccess{false, operand(3), operand(2), operand(0), nullptr, nullptr};
  if (call.getIntrinsicID() == Intrinsic::masked_scatter)
    return LaneAccess{true, operand(0), operand(3), operand(1), nullptr, nullptr};
  const StringRef name = call.getCalledFunction()->getName();
  if (!name.starts_with("llvm.x86.") || call.arg_size() != 5 || name.contains("pf."))
    return std::nullopt;
  if (name.contains(".gather"))
    return LaneAccess{false, operand(0), operand(3), operand(1), operand(2), operand(4)};
  if (name.contains(".scatter"))
    return LaneAccess{true, operand(3), operand(1), operand(0), operand(2), operand(4)};
  return std::nullopt;
}

unsigned laneCount(const Value *vector) { return cast<FixedVectorType>(vector->getType())->getNumElements(); }

// A mask is an integer with one bit a lane, or a vector whose lanes count by their top bit.
Value *isLaneActive(IRBuilder<> &builder, Value *mask, unsigned lane) {
  if (mask->getType()->isIntegerTy())
    return builder.CreateTrunc(builder.CreateLShr(mask, lane), builder.getInt1Ty());
  Value *element = builder.CreateExtractElement(mask, lane);
  return builder.CreateIsNeg(
      builder.CreateBitCast(element, builder.getIntNTy(element->getType()->getScalarSizeInBits())));
}

Value *laneAddress(IRBuilder<> &builder, const LaneAccess &access, unsigned lane) {
  if (!access.indices)
    return builder.CreateExtractElement(access.addresses, lane);
  Value *index = builder.CreateSExt(builder.CreateExtractElement(access.indices, lane), builder.getInt64Ty());
  Value *scale = builder.CreateZExt(access.scale, builder.getInt64Ty());
  return builder.CreatePtrAdd(access.addresses, builder.CreateMul(index, scale));
}

// Inactive lanes go to a spare slot, so that no branch is needed and no wild address is touched.
void scalarise(IntrinsicInst &call, const LaneAccess &access) {
  IRBuilder<> builder(&call);
  Type *laneType = access.data->getType()->getScalarType();
  const Align alignment = access.indices ? Align(1)
                                         : cast<ConstantInt>(call.getArgOperand(access.isScatter ? 2 : 1))
                                               ->getMaybeAlignValue()
                                               .valueOrOne();
  AllocaInst *spare = createTemporary(*call.getFunction(), laneType);
  spare->setAlignment(std::max(spare->getAlign(), alignment));
  const unsigned lanes =
      std::min(laneCount(access.data), laneCount(access.indices ? access.indices : access.addresses));
  Value *gathered = Constant::getNullValue(access.data->getType());
  for (unsigned lane = 0; lane < lanes; ++lane) {
    Value *isActive = isLaneActive(builder, access.mask, lane);
    auto ifActive = [&](Value *active, Value *inactive) {
      const auto *known = dyn_cast<ConstantInt>(isActive);
      return known && known->isOne() ? active : builder.CreateSelect(isActive, active, inactive);
    };
    Value *address = ifActive(laneAddress(builder, access, lane), spare);
    Value *given = builder.CreateExtractElement(access.data, lane);
    if (access.isScatter) {
      builder.CreateAlignedStore(given, address, alignment);
    } else {
      Value *loaded = builder.CreateAlignedLoad(laneType, address, alignment);
      gathered = builder.CreateInsertElement(gathered, ifActive(loaded, given), lane);
    }
  }
  if (!access.isScatter)
    call.replaceAllUsesWith(gathered);
  call.eraseFromParent();
}

} // namespace

Value *atOffset(IRBuilder<> &builder, Value *pointer, uint64_t offset) {
  return offset ? builder.CreateConstGEP1_64(builder.getInt8Ty(), pointer, offset) : pointer;
}

AllocaInst *createTemporary(Function &function, Type *type) {
  BasicBlock &entry = function.getEntryBlock();
  return new AllocaInst(type, 0, "partrace.slot", entry.begin());
}

void lowerAccesses(Function &function, Coverage &coverage) {
  SharingAnalysis sharing;
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    if (!instruction.mayReadOrWriteMemory() || !coverage.covers(instruction))
      continue;
    if (isa<LoadInst, StoreInst>(instruction)) {
      splitWideVector(instruction, sharing);
    } else if (auto *operation = dyn_cast<MemIntrinsic>(&instruction)) {
      lowerMemoryIntrinsic(*operation, sharing);
    } else if (auto *intrinsic = dyn_cast<IntrinsicInst>(&instruction)) {
      const std::optional<LaneAccess> access = asLaneAccess(*intrinsic);
      if (access && access->addresses->getType()->getPointerAddressSpace() == 0)
        scalarise(*intrinsic, *access);
    } else if (auto *call = dyn_cast<CallBase>(&instruction)) {
      lowerByValueArguments(*call, sharing);
    }
  }
}

} // namespace partrace
