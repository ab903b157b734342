// All outputs of an assembly statement that holds such an instruction count as its results.
#include "pass/processor.h"

#include "pass/lowering.h"
#include "pass/redirect.h"

#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Support/Regex.h>

using namespace llvm;

namespace partrace {
namespace {

// The mnemonic, or the bytes that stand for it in code for old assemblers. Longer names come first.
constexpr std::pair<StringLiteral, StringLiteral> instructionForms[] = {
    {"rdtscp", "rdtscp|0x0?f, *0x0?1, *0xf9"},
    {"rdtsc", "rdtsc|readcyclecounter|0x0?f, *0x31|byte +15, *49"},
    {"rdpmc", "rdpmc|0x0?f, *0x33"},
    {"rdpid", "rdpid|0xf3, *0x0?f, *0xc7"},
    {"rdrand", "rdrand[wlq]?|0x0?f, *0xc7, *0xf[0-7]"},
    {"rdseed", "rdseed[wlq]?|0x0?f, *0xc7, *0xf[89a-f]"},
    {"cpuid", "cpuid|0x0?f, *0xa2"},
};

StringRef instructionIn(const CallInst &call) {
  static const std::vector<Regex> patterns = [] {
    std::vector<Regex> made;
    for (const auto &[name, forms] : instructionForms)
      made.emplace_back(("(^|[^[:alnum:]_])(" + forms + ")([^[:alnum:]_]|$)").str(), Regex::IgnoreCase);
    return made;
  }();
  StringRef text = call.getIntrinsicID() ? call.getCalledFunction()->getName() : "";
  if (call.isInlineAsm())
    text = cast<InlineAsm>(call.getCalledOperand())->getAsmString();
  else if (!text.starts_with("llvm.x86.rd") && text != "llvm.readcyclecounter")
    return {};
  for (const auto &[form, pattern] : zip(instructionForms, patterns))
    if (pattern.match(text))
      return form.first;
  return {};
}

void passThroughRuntime(IRBuilder<> &builder, StringRef instruction, Value *results, Type *type) {
  Module &module = *builder.GetInsertBlock()->getModule();
  auto *signature = FunctionType::get(builder.getVoidTy(),
                                      {builder.getPtrTy(), builder.getPtrTy(), builder.getInt64Ty()}, false);
  builder
      .CreateCall(runtimeFunction(module, "processor_input", signature),
                  {builder.CreateGlobalString(instruction), results,
                   builder.getInt64(module.getDataLayout().getTypeStoreSize(type))})
      ->setDoesNotThrow();
}

void logResults(CallInst &call, StringRef instruction) {
  IRBuilder<> builder(call.getNextNode());
  builder.SetCurrentDebugLocation(call.getDebugLoc());
  if (!call.use_empty()) {
    AllocaInst *slot = createTemporary(*call.getFunction(), call.getType());
    StoreInst *store = builder.CreateStore(&call, slot);
    passThroughRuntime(builder, instruction, slot, call.getType());
    call.replaceUsesWithIf(builder.CreateLoad(call.getType(), slot),
                           [&](const Use &use) { return use.getUser() != store; });
  }
  if (!call.isInlineAsm())
    return;
  unsigned argument = 0;
  for (const InlineAsm::ConstraintInfo &constraint :
       cast<InlineAsm>(call.getCalledOperand())->ParseConstraints()) {
    if (constraint.Type == InlineAsm::isOutput && constraint.isIndirect)
      passThroughRuntime(builder, instruction, call.getArgOperand(argument),
                         call.getParamElementType(argument));
    argument += constraint.hasArg() ? 1 : 0;
  }
}

} // namespace

void logProcessorInputs(Function &function) {
  for (Instruction &each : make_early_inc_range(instructions(function)))
    if (auto *call = dyn_cast<CallInst>(&each))
      if (const StringRef instruction = instructionIn(*call); !instruction.empty())
        logResults(*call, instruction);
}

} // namespace partrace
