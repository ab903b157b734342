// A wrong guess would accuse a correct program, so structs, unions and characters have no element type.
#include "pass/mpi_buffers.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/SmallSet.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace partrace {
namespace {

constexpr StringLiteral elementAttribute = "partrace-element";
constexpr StringLiteral roomAttribute = "partrace-room";
constexpr int64_t unknownRoom = -1;
constexpr unsigned longestChain = 8;

struct Buffer {
  partrace_element element = PARTRACE_ELEMENT_UNKNOWN;
  int64_t room = unknownRoom;
};

bool callsMPI(const CallBase &call) {
  const Function *callee = call.getCalledFunction();
  return callee && callee->isDeclaration() && callee->getName().starts_with("MPI_") &&
         call.arg_size() <= PARTRACE_BUFFER_ARGUMENTS;
}

partrace_element integerOf(uint64_t bits) {
  return bits == 16   ? PARTRACE_ELEMENT_INT16
         : bits == 32 ? PARTRACE_ELEMENT_INT32
         : bits == 64 ? PARTRACE_ELEMENT_INT64
                      : PARTRACE_ELEMENT_UNKNOWN;
}

partrace_element floatingOf(uint64_t bits) {
  return bits == 32   ? PARTRACE_ELEMENT_FLOAT
         : bits == 64 ? PARTRACE_ELEMENT_DOUBLE
         : bits == 80 ? PARTRACE_ELEMENT_LONG_DOUBLE
                      : PARTRACE_ELEMENT_UNKNOWN;
}

// Clang gives an array whose initialiser ends in zeros a packed struct without a name.
partrace_element elementOf(const Type *type) {
  if (type->isArrayTy())
    return elementOf(type->getArrayElementType());
  if (const auto *parts = dyn_cast<StructType>(type)) {
    if (!parts->isLiteral() || !parts->isPacked() || !parts->getNumElements() ||
        !parts->elements().back()->isArrayTy())
      return PARTRACE_ELEMENT_UNKNOWN;
    const partrace_element last = elementOf(parts->elements().back());
    return all_of(parts->elements(), [&](const Type *part) { return elementOf(part) == last; })
               ? last
               : PARTRACE_ELEMENT_UNKNOWN;
  }
  if (type->isPointerTy())
    return PARTRACE_ELEMENT_POINTER;
  if (type->isIntegerTy())
    return integerOf(type->getIntegerBitWidth());
  return type->isFloatingPointTy() ? floatingOf(type->getScalarSizeInBits()) : PARTRACE_ELEMENT_UNKNOWN;
}

const DIType *withoutAliases(const DIType *type) {
  while (type && is_contained({dwarf::DW_TAG_typedef, dwarf::DW_TAG_const_type, dwarf::DW_TAG_volatile_type,
                               dwarf::DW_TAG_restrict_type},
                              type->getTag()))
    type = cast<DIDerivedType>(type)->getBaseType();
  return type;
}

partrace_element declaredPointee(const DIType *pointer) {
  pointer = withoutAliases(pointer);
  if (!pointer || pointer->getTag() != dwarf::DW_TAG_pointer_type)
    return PARTRACE_ELEMENT_UNKNOWN;
  const auto *basic =
      dyn_cast_or_null<DIBasicType>(withoutAliases(cast<DIDerivedType>(pointer)->getBaseType()));
  if (basic && basic->getEncoding() == dwarf::DW_ATE_float)
    return floatingOf(basic->getSizeInBits());
  return basic && basic->getSignedness() ? integerOf(basic->getSizeInBits()) : PARTRACE_ELEMENT_UNKNOWN;
}

// Null unless the user indexes, loads or stores through the pointer.
const Type *typeOfUse(const User *user, const Value *pointer) {
  if (const auto *index = dyn_cast<GetElementPtrInst>(user))
    return index->getSourceElementType();
  if (getLoadStorePointerOperand(user) != pointer)
    return nullptr;
  return isa<LoadInst>(user) ? user->getType() : user->getOperand(0)->getType();
}

// The type on which the declarations and uses of a pointer variable agree, with those of its local copies.
// A program may keep several types in one block.
partrace_element pointeeOf(AllocaInst &variable) {
  SmallSet<partrace_element, 2> seen;
  SmallSetVector<Value *, 8> reached;
  reached.insert(&variable);
  for (size_t next = 0; next < reached.size(); ++next) {
    Value *value = reached[next];
    const bool isVariable = isa<AllocaInst>(value);
    for (const DbgVariableRecord *declaration : findDVRDeclares(value))
      seen.insert(declaredPointee(declaration->getVariable()->getType()));
    for (User *user : value->users()) {
      if (const Type *type = isVariable ? nullptr : typeOfUse(user, value))
        seen.insert(elementOf(type));
      auto *store = dyn_cast<StoreInst>(user);
      if (isVariable ? isa<LoadInst>(user) : isa<GetElementPtrInst>(user))
        reached.insert(user);
      else if (store && store->getValueOperand() == value && isa<AllocaInst>(store->getPointerOperand()))
        reached.insert(store->getPointerOperand());
    }
  }
  return seen.size() == 1 ? *seen.begin() : PARTRACE_ELEMENT_UNKNOWN;
}

// What a local variable holds, if nothing but one store and null pointers can have set it.
Value *onlyValueOf(AllocaInst &variable) {
  Value *only = nullptr;
  for (User *user : variable.users()) {
    auto *store = dyn_cast<StoreInst>(user);
    if (isa<LoadInst, LifetimeIntrinsic>(user) ||
        (store && isa<ConstantPointerNull>(store->getValueOperand())))
      continue;
    if (!store || only || store->getValueOperand() == &variable)
      return nullptr;
    only = store->getValueOperand();
  }
  return only;
}

// The length of a variable-length array may be a constant that only the optimiser would find.
std::optional<uint64_t> constantOf(Value *value) {
  for (unsigned step = 0; value && step < longestChain; ++step) {
    if (const auto *constant = dyn_cast<ConstantInt>(value))
      return constant->getValue().isIntN(31) ? std::optional(constant->getZExtValue()) : std::nullopt;
    auto *load = dyn_cast<LoadInst>(value);
    auto *variable = load ? dyn_cast<AllocaInst>(load->getPointerOperand()) : nullptr;
    value = variable                         ? onlyValueOf(*variable)
            : isa<ZExtInst, SExtInst>(value) ? cast<Instruction>(value)->getOperand(0)
                                             : nullptr;
    if (variable && value && value->getType() != load->getType())
      break;
  }
  return std::nullopt;
}

bool allocates(const Value *value) {
  const auto *call = dyn_cast<CallBase>(value);
  return call && is_contained({"malloc", "calloc", "_Znam", "_Znwm"}, call->getCalledOperand()->getName());
}

bool holdsOnlyBlocks(const AllocaInst &variable) {
  return all_of(variable.users(), [](const User *user) {
    const auto *store = dyn_cast<StoreInst>(user);
    return store ? allocates(store->getValueOperand()) || isa<ConstantPointerNull>(store->getValueOperand())
                 : isa<LoadInst, LifetimeIntrinsic>(user);
  });
}

Buffer describeObject(Value *object, const DataLayout &layout) {
  if (auto *local = dyn_cast<AllocaInst>(object)) {
    const std::optional<uint64_t> length = constantOf(local->getArraySize());
    const uint64_t size = layout.getTypeAllocSize(local->getAllocatedType());
    return {elementOf(local->getAllocatedType()),
            length ? static_cast<int64_t>(*length * size) : unknownRoom};
  }
  // A declaration may have any type, and a linker's script may make a section into one array.
  const auto *global = dyn_cast<GlobalVariable>(object);
  if (!global || !global->hasExactDefinition() || global->isInterposable() || global->hasSection())
    return {};
  return {elementOf(global->getValueType()),
          static_cast<int64_t>(layout.getTypeAllocSize(global->getValueType()))};
}

// A block of the heap has no type of its own, so its pointer's counts only at its start, and only where
// `trustsPointers`.
Buffer describe(Value *pointer, const DataLayout &layout, bool trustsPointers) {
  APInt offset(layout.getPointerSizeInBits(), 0);
  bool isOffsetKnown = true;
  for (unsigned step = 0; pointer && step < longestChain; ++step) {
    auto *load = dyn_cast<LoadInst>(pointer);
    auto *variable = load ? dyn_cast<AllocaInst>(load->getPointerOperand()) : nullptr;
    auto *intrinsic = dyn_cast<IntrinsicInst>(pointer);
    if (auto *index = dyn_cast<GEPOperator>(pointer)) {
      isOffsetKnown &= index->accumulateConstantOffset(layout, offset);
      pointer = index->getPointerOperand();
    } else if (intrinsic && intrinsic->getIntrinsicID() == Intrinsic::threadlocal_address) {
      pointer = intrinsic->getArgOperand(0);
    } else if (variable) {
      if (trustsPointers && isOffsetKnown && offset.isZero() && holdsOnlyBlocks(*variable))
        return {pointeeOf(*variable)};
      pointer = onlyValueOf(*variable);
    } else {
      Buffer buffer = describeObject(pointer, layout);
      if (isOffsetKnown && buffer.room != unknownRoom)
        buffer.room = offset.ugt(buffer.room) ? unknownRoom : buffer.room - offset.getSExtValue();
      return buffer;
    }
  }
  return {};
}

// Code that takes its datatypes from variables may use one block for several.
bool namesItsDatatypes(const CallBase &call) {
  return any_of(call.args(), [](const Use &argument) {
    const StringRef name = argument->getName();
    return isa<GlobalVariable>(argument) && name.starts_with("ompi_mpi_") &&
           !name.starts_with("ompi_mpi_comm_") && !name.starts_with("ompi_mpi_op_");
  });
}

template <typename Number> bool takeNote(CallBase &call, unsigned argument, StringRef name, Number &number) {
  const Attribute note = call.getParamAttr(argument, name);
  call.removeParamAttr(argument, name);
  return note.isValid() && !note.getValueAsString().getAsInteger(10, number);
}

} // namespace

void markMPIBuffers(Module &module) {
  for (Function &callee : module) {
    for (User *user : callee.users()) {
      auto *call = dyn_cast<CallBase>(user);
      if (!call || call->getCalledFunction() != &callee || !callsMPI(*call))
        continue;
      for (unsigned argument = 0; argument < call->arg_size(); ++argument) {
        if (!call->getArgOperand(argument)->getType()->isPointerTy())
          continue;
        const Buffer buffer =
            describe(call->getArgOperand(argument), module.getDataLayout(), namesItsDatatypes(*call));
        auto note = [&](StringRef name, int64_t number) {
          call->addParamAttr(argument, Attribute::get(module.getContext(), name, std::to_string(number)));
        };
        if (buffer.element != PARTRACE_ELEMENT_UNKNOWN)
          note(elementAttribute, buffer.element);
        if (buffer.room != unknownRoom)
          note(roomAttribute, buffer.room);
      }
    }
  }
}

// Inlining may have brought further objects into view. The optimiser retypes variables, but keeps their
// sizes.
Constant *addCallSite(SiteTable &sites, CallBase &call, const DILocation *location, bool beginsPlainSection) {
  if (!callsMPI(call))
    return sites.add(PARTRACE_SITE_CALL, location, beginsPlainSection ? PARTRACE_PLAIN_SECTION : 0);
  SmallVector<SiteTable::Request> run{{PARTRACE_SITE_CALL, location, 0, 0}};
  for (unsigned argument = 0; argument < call.arg_size(); ++argument) {
    Value *pointer = call.getArgOperand(argument);
    unsigned element = PARTRACE_ELEMENT_UNKNOWN;
    int64_t room = unknownRoom;
    takeNote(call, argument, elementAttribute, element);
    if (!takeNote(call, argument, roomAttribute, room) && pointer->getType()->isPointerTy())
      room = describe(pointer, call.getModule()->getDataLayout(), false).room;
    room = room > INT32_MAX ? unknownRoom : room;
    if (element != PARTRACE_ELEMENT_UNKNOWN || room != unknownRoom)
      run.push_back({PARTRACE_SITE_BUFFER, location, (element * PARTRACE_BUFFER_ARGUMENTS) + argument, room});
  }
  run.front().offsetOrPeriod = static_cast<int64_t>(run.size() - 1);
  return sites.addRun(run);
}

} // namespace partrace
