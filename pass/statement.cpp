// Each statement is volatile and clobbers memory, so the backend moves no access across it. Its slow path
// lies in a subsection after the code and keeps every register: the control flow graph, register allocation
// and leaf functions stay as they were. Operands are numbered outputs first.
#include "pass/statement.h"

#include "runtime/abi.h"

#include <llvm/IR/InlineAsm.h>

using namespace llvm;

namespace partrace {
namespace {

std::string label(const char *name) { return std::string(".Lpartrace_") + name + "${:uid}"; }

bool isForExecutable(const Module &module) {
  return module.getPICLevel() == PICLevel::NotPIC || module.getPIELevel() != PIELevel::Default;
}

} // namespace

Statement::Statement(const StatementContext &shared, Tick use, Scratch need, State reach, Value *value)
    : context(shared), tickUse(use) {
  const BasicBlock *block = context.builder.GetInsertBlock();
  Type *word = context.builder.getInt64Ty();
  isInStrip = use == Tick::Updated && context.strips.blocksHoldingAreas.contains(block);
  // A debugger cannot step through code outside the function.
  keepsSlowPathInside = block->getParent()->hasOptNone();
  if (use == Tick::Written || use == Tick::Updated)
    tick = output("=&r", word);
  if (need == Scratch::Own || isInStrip)
    scratch = output("=&r", word);
  if ((reach == State::Used || isInStrip) && !isForExecutable(*block->getModule()))
    stateOffset = output("=&r", word);
  if (value)
    updated = output(value->getType()->isIntOrPtrTy() ? "=&r" : "=&x", value->getType());
  if (use == Tick::Read)
    tick = input("r", context.builder.CreateLoad(word, context.tick));
  else if (use == Tick::Updated)
    input("0", context.builder.CreateLoad(word, context.tick));
  if (value)
    input(updated.substr(1), value);
}

std::string Statement::output(const char *constraint, Type *type) {
  constraints += std::string(constraint) + ",";
  outputs.push_back(type);
  return "$" + std::to_string(outputs.size() - 1);
}

std::string Statement::input(const std::string &constraint, Value *value) {
  constraints += constraint + ",";
  arguments.push_back(value);
  return "$" + std::to_string(outputs.size() + arguments.size() - 1);
}

std::string Statement::state(size_t field) {
  if (stateOffset.empty())
    return "%fs:__partrace_tls@tpoff+" + std::to_string(field);
  if (!hasLoadedOffset)
    add("movq __partrace_tls_offset(%rip), " + stateOffset);
  hasLoadedOffset = true;
  return "%fs:" + std::to_string(field) + "(" + stateOffset + ")";
}

std::string Statement::symbol(Constant *address) { return withModifier(input("i", address), 'c') + "(%rip)"; }

std::string Statement::memory(Value *pointer) {
  memoryArguments.push_back(arguments.size());
  return input("*m", pointer);
}

std::string Statement::withModifier(const std::string &operand, char modifier) {
  return "${" + operand.substr(1) + ":" + modifier + "}";
}

void Statement::storeCallSite(Constant *site) {
  add("leaq " + symbol(site) + ", " + scratch);
  add("movq " + scratch + ", " + state(offsetof(partrace_tls, call_site)));
}

void Statement::pollAtLimit(bool beginsIteration) {
  add("cmpq " + state(offsetof(partrace_tls, limit)) + ", " + tick);
  slowPath("jae", "__partrace_poll", beginsIteration ? std::to_string(PARTRACE_NEXT_ITERATION) : "", nullptr);
}

void Statement::beginCheck() {
  isCheck = true;
  add(label("check") + ":");
}

void Statement::beginSlowPath(const char *jump) {
  add(jump + (" " + label("slow")));
  add(keepsSlowPathInside ? "jmp " + label("next") : label("next") + ":\n\t.subsection 1");
  add(label("slow") + ":");
}

void Statement::callRuntime(const char *entry, const std::string &address, Constant *site) {
  const std::string saved = tick.empty() ? scratch : tick;
  const bool isSuspended = context.isLight && tick.empty();
  if (isInStrip) {
    if (descriptor.empty())
      descriptor = memory(context.strips.descriptor);
    add("leaq " + descriptor + ", " + scratch);
    add("movq " + scratch + ", " + state(offsetof(partrace_tls, strip)));
  }
  const bool isNumber = address == std::to_string(PARTRACE_NEXT_ITERATION);
  if (!address.empty() && !isNumber)
    add("leaq " + address + ", " + scratch);
  add("leaq -128(%rsp), %rsp");
  add("pushq " + (isNumber ? "$$" + address : address.empty() ? saved : scratch));
  add("pushq " + saved);
  if (isSuspended) {
    add("movq " + state(offsetof(partrace_tls, mark)) + ", " + scratch);
    add("incq " + scratch);
    add("movq " + scratch + ", " + state(offsetof(partrace_tls, resumed)));
  }
  add(std::string("callq ") + entry);
  add("nopl " + (site ? symbol(site) : label("next") + "(%rip)"));
  add("nopl " + label("next") + "(%rip)");
  if (isCheck)
    add(".byte 15, 31, 64, " + (keepsSlowPathInside ? "0" : label("next") + " - " + label("check")));
  if (isSuspended)
    add("movq $$0, " + state(offsetof(partrace_tls, resumed)));
  if (isInStrip)
    add("movq $$0, " + state(offsetof(partrace_tls, strip)));
  add("popq " + saved);
  add("leaq 136(%rsp), %rsp");
}

void Statement::endSlowPath() {
  add("jmp " + label("next"));
  add(keepsSlowPathInside ? label("next") + ":" : ".previous");
}

void Statement::slowPath(const char *jump, const char *entry, const std::string &address, Constant *site) {
  beginSlowPath(jump);
  callRuntime(entry, address, site);
  endSlowPath();
}

CallInst *Statement::emit() {
  IRBuilder<> &builder = context.builder;
  Type *results = outputs.empty() ? builder.getVoidTy() : outputs.front();
  if (outputs.size() > 1)
    results = StructType::get(builder.getContext(), outputs);
  SmallVector<Type *> parameters;
  for (const Value *argument : arguments)
    parameters.push_back(argument->getType());
  auto *assembly = InlineAsm::get(FunctionType::get(results, parameters, false), StringRef(text).rtrim(),
                                  constraints + "~{memory},~{flags}", /*hasSideEffects=*/true);
  call = builder.CreateCall(assembly, arguments);
  call->setDoesNotThrow();
  for (const unsigned argument : memoryArguments)
    call->addParamAttr(argument,
                       Attribute::get(builder.getContext(), Attribute::ElementType, builder.getInt8Ty()));
  if (tickUse == Tick::Written || tickUse == Tick::Updated)
    builder.CreateStore(result(tick), context.tick);
  return call;
}

Value *Statement::result(const std::string &operand) {
  return outputs.size() > 1 ? context.builder.CreateExtractValue(call, std::stoi(operand.substr(1))) : call;
}

} // namespace partrace
