// A thread can park at any check, tick or call, which voids all earlier checks. So an access can only share
// the latest check of its own block, and only if no call came since.
#include "pass/checks.h"

#include "pass/calls.h"
#include "pass/sites.h"
#include "runtime/abi.h"

#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace partrace {
namespace {

bool onSameLine(const DILocation *first, const DILocation *second) {
  if (!first || !second)
    return first == second;
  return first->getLine() == second->getLine() && first->getFile() == second->getFile() &&
         first->getInlinedAt() == second->getInlinedAt();
}

// A read and a write of one place can share a write check, but that makes the pair indivisible. If it were
// `counter++`, no recording could show the lost update that the user is looking for.
bool mayBeUpdate(const Instruction &read, const Instruction &write) {
  const auto *store = dyn_cast<StoreInst>(&write);
  if (!store || store->isVolatile())
    return true;
  SmallVector<const Value *> pending{store->getValueOperand()};
  SmallPtrSet<const Value *, 8> seen;
  while (!pending.empty()) {
    const auto *source = dyn_cast<Instruction>(pending.pop_back_val());
    if (!source || source->getParent() != read.getParent() || source->comesBefore(&read) ||
        !seen.insert(source).second)
      continue;
    if (source->mayReadFromMemory())
      return true;
    pending.append(source->value_op_begin(), source->value_op_end());
  }
  return false;
}

// Makes `earlier` cover `later` too, if its site then still tells the truth about bytes, kind and line.
bool absorb(Check &earlier, const Check &later) {
  if (earlier.isGroup() || later.isGroup())
    return false;
  Access &held = earlier.accesses.front();
  const Access &wanted = later.accesses.front();
  if (held.isAtomic || wanted.isAtomic)
    return false;
  const DataLayout &layout = later.instruction->getDataLayout();
  const std::optional<int64_t> distance = wanted.pointer->getPointerOffsetFrom(held.pointer, layout);
  if (!distance || *distance < -PARTRACE_LINE_SIZE || *distance > PARTRACE_LINE_SIZE)
    return false;

  const int64_t heldEnd = earlier.offset + static_cast<int64_t>(held.size);
  const int64_t wantedEnd = *distance + static_cast<int64_t>(wanted.size);
  if (*distance >= earlier.offset && wantedEnd <= heldEnd) {
    if (held.isWrite || !wanted.isWrite)
      return true;
    if (wanted.size != held.size || mayBeUpdate(*earlier.instruction, *later.instruction))
      return false;
    held.isWrite = true;
    earlier.location = later.location;
    return true;
  }

  const int64_t start = std::min(earlier.offset, *distance);
  const int64_t size = std::max(heldEnd, wantedEnd) - start;
  const bool touches = *distance <= heldEnd && wantedEnd >= earlier.offset;
  if (!touches || size > PARTRACE_LINE_SIZE || held.isWrite != wanted.isWrite ||
      !onSameLine(earlier.location, later.location))
    return false;
  if (start < earlier.offset)
    held.alignment = wanted.alignment;
  earlier.offset = start;
  held.size = size;
  return true;
}

} // namespace

bool Check::isGroup() const { return accesses.size() > 1 || accesses.front().size > PARTRACE_LINE_SIZE; }

Accesses CheckFilter::accessesToCheck(Instruction &instruction, CheckPlan *plan) {
  Accesses accesses = accessesOf(instruction);
  erase_if(accesses, [&](const Access &access) {
    const Sharing kind = sharing.classify(access.pointer);
    const bool isSkipped = kind != Sharing::Shared || access.size == 0 || exempted.contains(&instruction) ||
                           !coverage.covers(instruction);
    if (isSkipped && plan)
      ++plan->skipped[static_cast<unsigned>(kind)];
    return isSkipped;
  });
  return accesses;
}

void CheckFilter::exempt(Instruction &instruction) {
  instruction.setMetadata(LLVMContext::MD_invariant_load, nullptr);
  exempted.insert(&instruction);
}

CheckPlan planChecks(Function &function, const TargetLibraryInfo &library, CheckFilter &filter,
                     bool mayMerge) {
  CheckPlan plan;
  for (BasicBlock &block : function) {
    bool holdsLatest = false;
    for (Instruction &instruction : block) {
      Accesses accesses = filter.accessesToCheck(instruction, &plan);
      if (!accesses.empty()) {
        Check check{&instruction, sourceLocation(instruction), std::move(accesses)};
        if (holdsLatest && absorb(plan.checks.back(), check))
          ++plan.merged;
        else
          plan.checks.push_back(std::move(check));
        holdsLatest = mayMerge;
      }
      if (suspends(instruction, library))
        holdsLatest = false;
    }
  }
  return plan;
}

} // namespace partrace
