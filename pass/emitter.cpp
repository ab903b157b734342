// One statement for each sequence, and ordinary calls for what needs more than a line.
#include "pass/emitter.h"

#include "pass/lowering.h"
#include "pass/openmp.h"
#include "pass/redirect.h"
#include "runtime/abi.h"

#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

using namespace llvm;

namespace partrace {

namespace {

partrace_site_kind siteKind(const Access &access, unsigned order) {
  if (order)
    return access.isWrite ? PARTRACE_SITE_ATOMIC_WRITE : PARTRACE_SITE_ATOMIC_READ;
  return access.isWrite ? PARTRACE_SITE_WRITE : PARTRACE_SITE_READ;
}

const char *moveOf(const Instruction &load) {
  if (load.getType()->isVectorTy())
    return "movups";
  if (!load.getType()->isFloatingPointTy())
    return "mov";
  return load.getType()->isFloatTy() ? "movss" : "movsd";
}

partrace_permission permission(const Access &access) {
  if (access.alignment.value() < access.size)
    return access.isWrite ? PARTRACE_MAY_WRITE_SPAN : PARTRACE_MAY_READ_SPAN;
  return access.isWrite ? PARTRACE_MAY_WRITE : PARTRACE_MAY_READ;
}

} // namespace

Emitter::Emitter(Function &target, SiteTable &table, const Strips &loopStrips, bool staysSuspended)
    : function(target), sites(table), builder(target.getContext()),
      tick(createTemporary(target, builder.getInt64Ty())),
      context{builder, tick, loopStrips, staysSuspended} {
  // `lea` ignores a segment, so the backend must not fold %fs into the address of a thread-local variable.
  function.addFnAttr("indirect-tls-seg-refs");
}

void Emitter::resume(Instruction *before) {
  builder.SetInsertPoint(before);
  Statement code(context, Tick::Written, Scratch::None, State::Used);
  code.add("movq " + code.state(offsetof(partrace_tls, mark)) + ", " + code.tick);
  code.add("incq " + code.tick);
  code.add("movq " + code.tick + ", " + code.state(offsetof(partrace_tls, resumed)));
  code.pollAtLimit();
  code.emit();
}

void Emitter::loop(Instruction *before) {
  builder.SetInsertPoint(before);
  Statement code(context, Tick::Updated, Scratch::None, State::Used);
  code.add("incq " + code.tick);
  code.pollAtLimit(beginsIteration(*before->getParent()));
  code.emit();
}

void Emitter::suspend(Instruction *before, Constant *callSite) {
  builder.SetInsertPoint(before);
  Statement code(context, Tick::Read, callSite ? Scratch::Own : Scratch::None, State::Used);
  if (callSite)
    code.storeCallSite(callSite);
  code.add("movq " + code.tick + ", " + code.state(offsetof(partrace_tls, mark)));
  code.emit();
}

void Emitter::nameCall(Instruction *before, Constant *callSite) {
  builder.SetInsertPoint(before);
  Statement code(context, Tick::Unused, Scratch::Own, State::Used);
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

Constant *Emitter::siteOf(const Check &planned) {
  const Access &access = planned.accesses.front();
  const unsigned order = orderOf(*planned.instruction);
  SmallVector<SiteTable::Request> run{
      {siteKind(access, order), planned.update.value_or(planned.location), access.size,
       static_cast<int64_t>(order ? order : planned.members.size()), access.isInexact}};
  for (const Check::Member &member : planned.members)
    run.push_back({member.isWrite ? PARTRACE_SITE_WRITE : PARTRACE_SITE_READ, member.location, member.size,
                   member.offset - planned.offset});
  return sites.addRun(run);
}

void Emitter::checkInline(const Check &planned) {
  const Access &access = planned.accesses.front();
  Instruction *load = planned.update ? planned.instruction : nullptr;
  if (load)
    builder.SetInsertPoint(load->getNextNode());
  builder.SetCurrentDebugLocation(planned.instruction->getDebugLoc());
  Value *pointer =
      load ? getLoadStorePointerOperand(load) : atOffset(builder, access.pointer, planned.offset);
  Statement code(context, Tick::Updated, Scratch::Own, State::Unused, load);
  const std::string address = code.memory(pointer);
  const std::string line = Statement::withModifier(code.scratch, 'k');
  code.beginCheck();
  code.add("leal " + address + ", " + line);
  code.add("shrl $$" + std::to_string(PARTRACE_LINE_SHIFT) + ", " + line);
  const unsigned plainBit = orderOf(*planned.instruction) ? 0 : permission(access) << PARTRACE_PLAIN_SHIFT;
  code.add("testb $$" + std::to_string(permission(access) | plainBit) + ", %gs:(" + code.scratch + ")");
  code.beginSlowPath("je");
  if (load) {
    code.callRuntime("__partrace_miss", address,
                     sites.addRun({{PARTRACE_SITE_READ, planned.location, access.size, 0,
                                    accessesOf(*load).front().isInexact}}));
    code.add(moveOf(*load) + (" " + address) + ", " + code.updated);
  }
  code.callRuntime("__partrace_miss", address, siteOf(planned));
  code.endSlowPath();
  const CallInst *call = code.emit();
  inlineChecks.insert(call);
  if (load)
    load->replaceUsesWithIf(code.result(code.updated), [&](const Use &use) { return use.getUser() != call; });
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
  Constant *site = sites.addRun({{PARTRACE_SITE_GROUP, planned.location, 0, orderOf(*planned.instruction),
                                  planned.accesses.front().isInexact}});
  CallInst *call =
      builder.CreateCall(runtimeFunction(*function.getParent(), "check_group", type),
                         {builder.CreateLoad(word, tick), site, array, builder.getInt64(ranges.size())});
  call->setDoesNotThrow();
  builder.CreateStore(call, tick);
}

// The tick is the first output and the first input. An update's value is the last output and the second
// input.
void Emitter::removeCheck(CallInst &copy) {
  for (User *user : make_early_inc_range(copy.users())) {
    auto *output = cast<ExtractValueInst>(user);
    output->replaceAllUsesWith(copy.getArgOperand(output->getIndices().front() == 0 ? 0 : 1));
    output->eraseFromParent();
  }
  copy.eraseFromParent();
}

Value *Emitter::readFlag(size_t field) {
  Statement code(context, Tick::Unused, Scratch::Own, State::Used);
  code.add("movzbq " + code.state(field) + ", " + code.scratch);
  code.emit();
  return builder.CreateIsNotNull(code.result(code.scratch));
}

Value *Emitter::isAlone(Instruction *before) {
  builder.SetInsertPoint(before);
  return readFlag(offsetof(partrace_tls, is_alone));
}

void Emitter::checkStrip(Strips::Gate gate) {
  builder.SetInsertPoint(gate.branch);
  gate.branch->setCondition(builder.CreateNot(readFlag(offsetof(partrace_tls, map_is_open))));

  builder.SetInsertPoint(gate.check->getTerminator());
  Type *word = builder.getInt64Ty();
  FunctionCallee callee = runtimeFunction(*function.getParent(), "check_strip",
                                          FunctionType::get(word, {word, builder.getPtrTy()}, false));
  cast<Function>(callee.getCallee())->setCallingConv(CallingConv::PreserveMost);
  CallInst *call = builder.CreateCall(callee, {builder.CreateLoad(word, tick), context.strips.descriptor});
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
  Statement code(context, Tick::Unused, Scratch::Own, context.isLight ? State::Used : State::Unused);
  static_assert(offsetof(partrace_timing, untimed) == 0);
  code.add("cmpb $$0, " + code.symbol(sites.timing()));
  code.slowPath("je", "__partrace_enter", code.memory(frame(0)), sites.functionSite());
  code.emit();
}

void Emitter::leaveFrame(Instruction *before, int64_t frameOffset) {
  builder.SetInsertPoint(before);
  Statement code(context, Tick::Unused, Scratch::Own, State::Used);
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
