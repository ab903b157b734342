// Variables are still in memory. Terms are named by how they are computed, so equal expressions match.
#include "pass/linear_form.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/Operator.h>

using namespace llvm;

namespace partrace {
namespace {

constexpr unsigned deepestExpression = 24;

std::string termOf(const Value *value) { return std::to_string(reinterpret_cast<uintptr_t>(value)); }
LinearForm singleTerm(const std::string &name) { return {0, 0, {{name, 1}}}; }
bool isNumber(const LinearForm &form) { return form.step == 0 && form.terms.empty(); }

std::string spell(const LinearForm &form) {
  std::string text = "(" + std::to_string(form.constant);
  for (const auto &[name, factor] : form.terms)
    text += "+" + std::to_string(factor) + "*" + name;
  return text + ")";
}

// Wraps around, as the program's arithmetic does.
LinearForm plusMultiple(LinearForm sum, const LinearForm &part, int64_t factor) {
  auto add = [&](int64_t &to, uint64_t amount) { to = static_cast<int64_t>(to + amount * factor); };
  add(sum.constant, part.constant);
  add(sum.step, part.step);
  for (const auto &[name, amount] : part.terms)
    add(sum.terms[name], amount);
  return sum;
}

// The one store of a local variable whose address is used for nothing else, if the load comes after it.
const StoreInst *onlyAssignment(const LoadInst &load, const DominatorTree &dominators) {
  const Value *place = load.getPointerOperand();
  const StoreInst *only = nullptr;
  if (!isa<AllocaInst>(place))
    return nullptr;
  for (const User *user : place->users()) {
    const auto *store = dyn_cast<StoreInst>(user);
    if (store && !only && store->getPointerOperand() == place)
      only = store;
    else if (!isa<LoadInst>(user) && !cast<Instruction>(user)->isLifetimeStartOrEnd())
      return nullptr;
  }
  return only && only->getValueOperand()->getType() == load.getType() && dominators.dominates(only, &load)
             ? only
             : nullptr;
}

} // namespace

// NOLINTBEGIN(misc-no-recursion): `depth` bounds it
std::optional<LinearForm> LinearForms::ofLoad(const LoadInst &load, unsigned depth) const {
  const Value *place = load.getPointerOperand();
  if (place == &counter)
    return LinearForm{0, 1, {}};
  const StoreInst *assignment = nullptr;
  for (const User *user : place->users()) {
    const auto *instruction = dyn_cast<Instruction>(user);
    if (!instruction || !loop.contains(instruction) || isa<LoadInst>(user) ||
        instruction->isLifetimeStartOrEnd())
      continue;
    const auto *store = dyn_cast<StoreInst>(user);
    if (assignment || !store || store->getPointerOperand() != place || !dominators.dominates(store, &load))
      return std::nullopt;
    assignment = store;
  }
  if (assignment)
    return of(assignment->getValueOperand(), depth);
  const std::optional<LinearForm> address = of(place, depth);
  return address && address->step == 0 ? std::optional(singleTerm("*" + spell(*address))) : std::nullopt;
}

std::optional<LinearForm> LinearForms::ofAddress(const GEPOperator &address, unsigned depth) const {
  constexpr unsigned width = 64;
  MapVector<Value *, APInt> indices;
  APInt offset(width, 0);
  std::optional<LinearForm> sum = of(address.getPointerOperand(), depth);
  if (!sum || !address.collectOffset(counter.getDataLayout(), width, indices, offset))
    return std::nullopt;
  sum = plusMultiple(*sum, {offset.getSExtValue(), 0, {}}, 1);
  for (const auto &[index, scale] : indices) {
    const std::optional<LinearForm> part = of(index, depth);
    if (!part)
      return std::nullopt;
    sum = plusMultiple(*sum, *part, scale.getSExtValue());
  }
  return sum;
}

std::optional<LinearForm> LinearForms::ofArithmetic(const BinaryOperator &operation, unsigned depth) const {
  const std::optional<LinearForm> left = of(operation.getOperand(0), depth);
  const std::optional<LinearForm> right = left ? of(operation.getOperand(1), depth) : std::nullopt;
  if (!left || !right)
    return std::nullopt;
  const unsigned code = operation.getOpcode();
  if (code == Instruction::Add || code == Instruction::Sub)
    return plusMultiple(*left, *right, code == Instruction::Add ? 1 : -1);
  if (code == Instruction::Mul && isNumber(*right))
    return plusMultiple({}, *left, right->constant);
  if (code == Instruction::Mul && isNumber(*left))
    return plusMultiple({}, *right, left->constant);
  if (left->step != 0 || right->step != 0)
    return std::nullopt;
  return singleTerm(operation.getOpcodeName() + spell(*left) + spell(*right));
}

std::optional<LinearForm> LinearForms::of(const Value *value, unsigned depth) const {
  if (++depth > deepestExpression)
    return std::nullopt;
  if (const auto *number = dyn_cast<ConstantInt>(value); number && number->getBitWidth() <= 64)
    return LinearForm{number->getSExtValue(), 0, {}};
  if (const auto *address = dyn_cast<GEPOperator>(value))
    return ofAddress(*address, depth);
  const auto *load = dyn_cast<LoadInst>(value);
  if (const StoreInst *assignment = load ? onlyAssignment(*load, dominators) : nullptr)
    return of(assignment->getValueOperand(), depth);
  if (loop.isLoopInvariant(value))
    return singleTerm(termOf(value));
  if (load)
    return ofLoad(*load, depth);
  if (const auto *operation = dyn_cast<BinaryOperator>(value))
    return ofArithmetic(*operation, depth);
  const bool keepsValue = isa<SExtInst, ZExtInst>(value) ||
                          (isa<TruncInst>(value) && value->getType()->getScalarSizeInBits() >= 32);
  return keepsValue ? of(cast<CastInst>(value)->getOperand(0), depth) : std::nullopt;
}
// NOLINTEND(misc-no-recursion)

} // namespace partrace
