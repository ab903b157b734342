// Each sequence is one volatile assembly statement that clobbers memory, so the backend moves no access
// across it. Its slow path lies in a subsection after the code and keeps every register: the control flow
// graph, register allocation and leaf functions stay as they were.
#include "pass/emitter.h"

#include "pass/lowering.h"
#include "pass/redirect.h"
#include "runtime/abi.h"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

using namespace llvm;

namespace partrace {

namespace {

// What a statement needs: the tick, a spare register, and the fields of `struct partrace_tls`.
enum class Tick : uint8_t { Unused, Read, Written, Updated };
enum class Scratch : uint8_t { None, Own };
enum class State : uint8_t { Unused, Used };

} // namespace

// Builds one statement. Outputs must be asked for before inputs, since operands are numbered in that order.
class Emitter::Statement {
public:
  Statement(Emitter &owner, Tick use, Scratch need, State reach) : emitter(owner), tickUse(use) {
    isInStrip =
        use == Tick::Updated && emitter.strips.blocksHoldingAreas.contains(emitter.builder.GetInsertBlock());
    if (use == Tick::Written || use == Tick::Updated)
      tick = output("=&r");
    if (need == Scratch::Own || isInStrip)
      scratch = output("=&r");
    if ((reach == State::Used || isInStrip) && !emitter.isForExecutable)
      stateOffset = output("=&r");
    if (use == Tick::Read || use == Tick::Updated) {
      Value *value = emitter.builder.CreateLoad(emitter.builder.getInt64Ty(), emitter.tick);
      const std::string operand = input(use == Tick::Updated ? "0" : "r", value);
      if (use == Tick::Read)
        tick = operand;
    }
  }

  // The operand for a field of `struct partrace_tls`.
  std::string state(size_t field) {
    if (emitter.isForExecutable)
      return "%fs:__partrace_tls@tpoff+" + std::to_string(field);
    if (!hasLoadedOffset)
      add("movq __partrace_tls_offset(%rip), " + stateOffset);
    hasLoadedOffset = true;
    return "%fs:" + std::to_string(field) + "(" + stateOffset + ")";
  }

  std::string symbol(Constant *address) { return withModifier(input("i", address), 'c') + "(%rip)"; }

  // As a memory operand, an address needs no register of its own.
  std::string memory(Value *pointer) {
    memoryArguments.push_back(arguments.size());
    return input("*m", pointer);
  }

  void add(const std::string &instruction) { text += instruction + "\n\t"; }

  // Ends the fast path with `jump`. `address` is the slow path's operand, if it has one.
  void slowPath(const char *jump, const char *entry, const std::string &address, Constant *site) {
    const std::string slow = ".Lpartrace_slow${:uid}";
    const std::string next = ".Lpartrace_next${:uid}";
    const std::string saved = tick.empty() ? scratch : tick;
    // A debugger cannot step through code outside the function, so unoptimised code keeps it inside.
    const bool isInside = emitter.builder.GetInsertBlock()->getParent()->hasOptNone();
    add(jump + (" " + slow));
    add(isInside ? "jmp " + next : next + ":\n\t.subsection 1");
    add(slow + ":");
    if (isInStrip) {
      add("leaq " + memory(emitter.strips.descriptor) + ", " + scratch);
      add("movq " + scratch + ", " + state(offsetof(partrace_tls, strip)));
    }
    if (!address.empty())
      add("leaq " + address + ", " + scratch);
    add("leaq -128(%rsp), %rsp");
    add("pushq " + (address.empty() ? saved : scratch));
    add("pushq " + saved);
    const bool isSuspended = emitter.isLight && tick.empty();
    if (isSuspended) {
      add("movq " + state(offsetof(partrace_tls, mark)) + ", " + scratch);
      add("incq " + scratch);
      add("movq " + scratch + ", " + state(offsetof(partrace_tls, resumed)));
    }
    add(std::string("callq ") + entry);
    add("nopl " + (site ? symbol(site) : next + "(%rip)"));
    add("nopl " + next + "(%rip)");
    if (isSuspended)
      add("movq $$0, " + state(offsetof(partrace_tls, resumed)));
    if (isInStrip)
      add("movq $$0, " + state(offsetof(partrace_tls, strip)));
    add("popq " + saved);
    add("leaq 136(%rsp), %rsp");
    add("jmp " + next);
    add(isInside ? next + ":" : ".previous");
  }

  void storeCallSite(Constant *site) {
    add("leaq " + symbol(site) + ", " + scratch);
    add("movq " + scratch + ", " + state(offsetof(partrace_tls, call_site)));
  }

  void pollAtLimit() {
    add("cmpq " + state(offsetof(partrace_tls, limit)) + ", " + tick);
    slowPath("jae", "__partrace_poll", "", nullptr);
  }

  CallInst *emit() {
    IRBuilder<> &ir = emitter.builder;
    Type *result = outputs == 0 ? ir.getVoidTy() : ir.getInt64Ty();
    if (outputs > 1)
      result = StructType::get(ir.getContext(), SmallVector<Type *>(outputs, ir.getInt64Ty()));
    SmallVector<Type *> parameters;
    for (const Value *argument : arguments)
      parameters.push_back(argument->getType());
    auto *assembly = InlineAsm::get(FunctionType::get(result, parameters, false), StringRef(text).rtrim(),
                                    constraints + "~{memory},~{flags}", /*hasSideEffects=*/true);
    CallInst *call = ir.CreateCall(assembly, arguments);
    call->setDoesNotThrow();
    for (const unsigned argument : memoryArguments)
      call->addParamAttr(argument, Attribute::get(ir.getContext(), Attribute::ElementType, ir.getInt8Ty()));
    if (tickUse == Tick::Written || tickUse == Tick::Updated)
      ir.CreateStore(outputs > 1 ? ir.CreateExtractValue(call, 0) : call, emitter.tick);
    return call;
  }

  static std::string withModifier(const std::string &operand, char modifier) {
    return "${" + operand.substr(1) + ":" + modifier + "}";
  }

  std::string tick;
  std::string scratch;

private:
  std::string output(const char *constraint) {
    constraints += std::string(constraint) + ",";
    return "$" + std::to_string(outputs++);
  }

  std::string input(const char *constraint, Value *value) {
    constraints += std::string(constraint) + ",";
    arguments.push_back(value);
    return "$" + std::to_string(outputs + arguments.size() - 1);
  }

  Emitter &emitter;
  Tick tickUse;
  std::string text;
  std::string constraints;
  std::string stateOffset;
  bool hasLoadedOffset = false;
  unsigned outputs = 0;
  SmallVector<Value *, 4> arguments;
  SmallVector<unsigned, 2> memoryArguments;
  bool isInStrip;
};

namespace {

partrace_site_kind siteKind(const Access &access) {
  if (access.isAtomic)
    return access.isWrite ? PARTRACE_SITE_ATOMIC_WRITE : PARTRACE_SITE_ATOMIC_READ;
  return access.isWrite ? PARTRACE_SITE_WRITE : PARTRACE_SITE_READ;
}

partrace_permission permission(const Access &access) {
  if (access.alignment.value() < access.size)
    return access.isWrite ? PARTRACE_MAY_WRITE_SPAN : PARTRACE_MAY_READ_SPAN;
  return access.isWrite ? PARTRACE_MAY_WRITE : PARTRACE_MAY_READ;
}

} // namespace

Emitter::Emitter(Function &target, SiteTable &table, const Strips &loopStrips, bool staysSuspended)
    : function(target), sites(table), strips(loopStrips), builder(target.getContext()),
      tick(createTemporary(target, builder.getInt64Ty())), isLight(staysSuspended) {
  const Module &module = *function.getParent();
  isForExecutable = module.getPICLevel() == PICLevel::NotPIC || module.getPIELevel() != PIELevel::Default;
  // `lea` ignores a segment, so the backend must not fold %fs into the address of a thread-local variable.
  function.addFnAttr("indirect-tls-seg-refs");
}

void Emitter::resume(Instruction *before) {
  builder.SetInsertPoint(before);
  Statement code(*this, Tick::Written, Scratch::None, State::Used);
  code.add("movq " + code.state(offsetof(partrace_tls, mark)) + ", " + code.tick);
  code.add("incq " + code.tick);
  code.add("movq " + code.tick + ", " + code.state(offsetof(partrace_tls, resumed)));
  code.pollAtLimit();
  code.emit();
}

void Emitter::loop(Instruction *before) {
  builder.SetInsertPoint(before);
  Statement code(*this, Tick::Updated, Scratch::None, State::Used);
  code.add("incq " + code.tick);
  code.pollAtLimit();
  code.emit();
}

void Emitter::suspend(Instruction *before, Constant *callSite) {
  builder.SetInsertPoint(before);
  Statement code(*this, Tick::Read, callSite ? Scratch::Own : Scratch::None, State::Used);
  if (callSite)
    code.storeCallSite(callSite);
  code.add("movq " + code.tick + ", " + code.state(offsetof(partrace_tls, mark)));
  code.emit();
}

void Emitter::nameCall(Instruction *before, Constant *callSite) {
  builder.SetInsertPoint(before);
  Statement code(*this, Tick::Unused, Scratch::Own, State::Used);
  code.storeCallSite(callSite);
  code.emit();
}

void Emitter::check(const Check &planned) {
  builder.SetInsertPoint(planned.instruction);
  planned.instruction->setMetadata(LLVMContext::MD_invariant_load, nullptr);
  if (planned.isGroup())
    checkGroup(planned);
  else
    checkInline(planned);
}

void Emitter::checkInline(const Check &planned) {
  const Access &access = planned.accesses.front();
  Value *pointer = atOffset(builder, access.pointer, planned.offset);
  Statement code(*this, Tick::Updated, Scratch::Own, State::Unused);
  const std::string address = code.memory(pointer);
  const std::string line = Statement::withModifier(code.scratch, 'k');
  code.add("leal " + address + ", " + line);
  code.add("shrl $$" + std::to_string(PARTRACE_LINE_SHIFT) + ", " + line);
  code.add("testb $$" + std::to_string(permission(access)) + ", %gs:(" + code.scratch + ")");
  code.slowPath("je", "__partrace_miss", address, sites.add(siteKind(access), planned.location, access.size));
  code.emit();
}

void Emitter::checkGroup(const Check &planned) {
  struct Range {
    const Access &access;
    uint64_t offset;
  };
  SmallVector<Range> ranges;
  for (const Access &access : planned.accesses) {
    // An operand that is too large is checked from its start, as far as its share of the group reaches.
    const uint64_t share = std::max<uint64_t>(PARTRACE_GROUP_RANGES / planned.accesses.size(), 1);
    const uint64_t end = std::min(access.size, share * PARTRACE_GROUP_RANGE_SIZE);
    for (uint64_t offset = 0; offset < end && ranges.size() < PARTRACE_GROUP_RANGES;
         offset += PARTRACE_GROUP_RANGE_SIZE)
      ranges.push_back({access, offset});
  }

  StructType *rangeType = StructType::get(builder.getPtrTy(), builder.getInt32Ty(), builder.getInt32Ty());
  static_assert(sizeof(partrace_range) == 16, "rangeType mirrors struct partrace_range");
  Value *array = createTemporary(function, ArrayType::get(rangeType, ranges.size()));
  for (const auto &[index, range] : enumerate(ranges)) {
    const std::array<Value *, 3> fields{
        atOffset(builder, range.access.pointer, range.offset),
        builder.getInt32(std::min<uint64_t>(range.access.size - range.offset, PARTRACE_GROUP_RANGE_SIZE)),
        builder.getInt32(range.access.isWrite ? 1 : 0)};
    for (unsigned field = 0; field < fields.size(); ++field)
      builder.CreateStore(fields[field], builder.CreateConstGEP2_32(rangeType, array, index, field));
  }

  Type *word = builder.getInt64Ty();
  auto *type = FunctionType::get(word, {word, builder.getPtrTy(), builder.getPtrTy(), word}, false);
  CallInst *call =
      builder.CreateCall(runtimeFunction(*function.getParent(), "check_group", type),
                         {builder.CreateLoad(word, tick), sites.add(PARTRACE_SITE_GROUP, planned.location),
                          array, builder.getInt64(ranges.size())});
  call->setDoesNotThrow();
  builder.CreateStore(call, tick);
}

void Emitter::checkStrip(BranchInst &gate) {
  builder.SetInsertPoint(&gate);
  Statement code(*this, Tick::Unused, Scratch::Own, State::Used);
  code.add("movzbq " + code.state(offsetof(partrace_tls, map_is_open)) + ", " + code.scratch);
  Value *isOpen = code.emit();
  gate.setCondition(
      builder.CreateIsNull(isOpen->getType()->isStructTy() ? builder.CreateExtractValue(isOpen, 0) : isOpen));

  builder.SetInsertPoint(gate.getSuccessor(0)->getTerminator());
  Type *word = builder.getInt64Ty();
  FunctionCallee callee = runtimeFunction(*function.getParent(), "check_strip",
                                          FunctionType::get(word, {word, builder.getPtrTy()}, false));
  cast<Function>(callee.getCallee())->setCallingConv(CallingConv::PreserveMost);
  CallInst *call = builder.CreateCall(callee, {builder.CreateLoad(word, tick), strips.descriptor});
  call->setCallingConv(CallingConv::PreserveMost);
  call->setDoesNotThrow();
  builder.CreateStore(call, tick);
}

Value *Emitter::frame(int64_t offset) {
  Value *address = builder.CreateIntrinsic(Intrinsic::addressofreturnaddress, {builder.getPtrTy()}, {});
  return atOffset(builder, address, offset);
}

void Emitter::enter(Instruction *before) {
  builder.SetInsertPoint(before);
  Statement code(*this, Tick::Unused, Scratch::Own, isLight ? State::Used : State::Unused);
  static_assert(offsetof(partrace_timing, untimed) == 0);
  code.add("cmpb $$0, " + code.symbol(sites.timing()));
  code.slowPath("je", "__partrace_enter", code.memory(frame(0)), sites.functionSite());
  code.emit();
}

void Emitter::leaveFrame(Instruction *before, int64_t frameOffset) {
  builder.SetInsertPoint(before);
  Statement code(*this, Tick::Unused, Scratch::Own, State::Used);
  const std::string address = code.memory(frame(frameOffset));
  code.add("leaq " + address + ", " + code.scratch);
  code.add("cmpq " + code.state(offsetof(partrace_tls, timed_frame)) + ", " + code.scratch);
  code.slowPath("jae", "__partrace_leave", address, nullptr);
  code.emit();
}

void Emitter::leave(Instruction *before) { leaveFrame(before, 0); }

void Emitter::unwind(Instruction *before) { leaveFrame(before, -1); }

void Emitter::finish() {
  DominatorTree dominators(function);
  PromoteMemToReg({tick}, dominators);
}

} // namespace partrace
