// A thread can park at any check, tick or call, which voids all earlier checks. So an access can only share
// the latest check of its own block, and only if no call came since. A load can also move up to an earlier
// one.
#include "pass/checks.h"

#include "pass/calls.h"
#include "pass/lowering.h"
#include "pass/sites.h"
#include "runtime/abi.h"

using namespace llvm;

namespace partrace {
namespace {

// A load that moves up holds a register for longer.
constexpr size_t mostChecksPassed = 8;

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

// An update's slow path loads the value again.
bool canReload(const Instruction &instruction) {
  const auto *load = dyn_cast<LoadInst>(&instruction);
  if (!load || !load->isSimple())
    return false;
  const Type *type = load->getType();
  const Type *lane = type->getScalarType();
  const bool isFloating = lane->isFloatTy() || lane->isDoubleTy();
  if (isFloating || type->isVectorTy()) {
    const StringRef features =
        instruction.getFunction()->getFnAttribute("target-features").getValueAsString();
    const bool fitsRegister =
        !type->isVectorTy() || (type->getPrimitiveSizeInBits() == 128 &&
                                (isFloating || lane->isIntegerTy(32) || lane->isIntegerTy(64)));
    return fitsRegister && features.contains("+sse2") && !features.contains("-sse");
  }
  return type->isPointerTy() || type->isIntegerTy(8) || type->isIntegerTy(16) || type->isIntegerTy(32) ||
         type->isIntegerTy(64);
}

std::optional<int64_t> distanceBetween(const Check &earlier, const Check &later) {
  if (earlier.isGroup() || later.isGroup() || orderOf(*earlier.instruction) || orderOf(*later.instruction))
    return std::nullopt;
  const std::optional<int64_t> distance = later.accesses.front().pointer->getPointerOffsetFrom(
      earlier.accesses.front().pointer, later.instruction->getDataLayout());
  return distance && *distance >= -PARTRACE_LINE_SIZE && *distance <= PARTRACE_LINE_SIZE ? distance
                                                                                         : std::nullopt;
}

bool upgrade(Check &read, const Check &write) {
  if (!read.members.empty())
    return false;
  if (!mayBeUpdate(*read.instruction, *write.instruction))
    read.location = write.location;
  else if (!read.coversOthers && canReload(*read.instruction) && !write.instruction->isVolatile())
    read.update = write.location;
  else
    return false;
  read.accesses.front().isInexact = write.accesses.front().isInexact;
  return read.accesses.front().isWrite = true;
}

// Makes `earlier` cover `later` too. Where one site would no longer tell the truth, it gets members.
bool absorb(Check &earlier, const Check &later, int64_t distance) {
  Access &held = earlier.accesses.front();
  const Access &wanted = later.accesses.front();
  const int64_t heldEnd = earlier.offset + static_cast<int64_t>(held.size);
  const int64_t wantedEnd = distance + static_cast<int64_t>(wanted.size);
  const int64_t start = std::min(earlier.offset, distance);
  const uint64_t size = std::max(heldEnd, wantedEnd) - start;
  const bool grows = size != held.size;
  if (wanted.isWrite && !held.isWrite)
    return !grows && wanted.size == size && upgrade(earlier, later);
  if (wanted.isInexact ? grows && !held.isInexact : held.isInexact)
    return false;
  if (grows && (size > PARTRACE_LINE_SIZE || held.isWrite != wanted.isWrite || earlier.update))
    return false;

  const bool touches = distance <= heldEnd && wantedEnd >= earlier.offset;
  if (earlier.members.empty() && grows && !(touches && onSameLine(earlier.location, later.location)))
    earlier.members.push_back({earlier.offset, held.size, held.isWrite, earlier.location});
  if (!earlier.members.empty() && wanted.isInexact == held.isInexact)
    earlier.members.push_back({distance, wanted.size, wanted.isWrite, later.location});
  if (start < earlier.offset)
    held.alignment = wanted.alignment;
  earlier.offset = start;
  held.size = size;
  return earlier.coversOthers = true;
}

class BlockPlanner {
public:
  explicit BlockPlanner(CheckPlan &target) : plan(target), firstPassable(target.checks.size()) {}

  void add(Check check) {
    if (sharesLatest(check) || movesUp(check))
      ++plan.merged;
    else
      plan.checks.push_back(std::move(check));
    holdsLatest = true;
  }

  void stopLoads() { firstPassable = plan.checks.size(); }
  void voidLatest() { holdsLatest = false; }

private:
  bool sharesLatest(const Check &check) {
    const std::optional<int64_t> distance =
        holdsLatest ? distanceBetween(plan.checks.back(), check) : std::nullopt;
    return distance && absorb(plan.checks.back(), check, *distance);
  }

  bool movesUp(const Check &check) {
    auto *load = dyn_cast<LoadInst>(check.instruction);
    if (!load || !load->isSimple())
      return false;
    for (Check &earlier :
         MutableArrayRef(plan.checks).drop_front(firstPassable).take_back(mostChecksPassed)) {
      const std::optional<int64_t> distance = distanceBetween(earlier, check);
      if (!distance || !absorb(earlier, check, *distance))
        continue;
      load->moveAfter(earlier.instruction);
      IRBuilder<> builder(load);
      load->setOperand(0, atOffset(builder, earlier.accesses.front().pointer, *distance));
      return true;
    }
    return false;
  }

  CheckPlan &plan;
  size_t firstPassable; // nothing was written since this check
  bool holdsLatest = false;
};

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
    BlockPlanner planner(plan);
    for (Instruction &instruction : make_early_inc_range(block)) {
      if (Accesses accesses = filter.accessesToCheck(instruction, &plan); !accesses.empty())
        planner.add({&instruction, sourceLocation(instruction), std::move(accesses)});
      const bool endsSharing = !mayMerge || suspends(instruction, library);
      if (endsSharing)
        planner.voidLatest();
      // Unoptimised code keeps its order for the debugger.
      if (endsSharing || instruction.mayHaveSideEffects() || synchronises(instruction) ||
          function.hasOptNone())
        planner.stopLoads();
    }
  }
  return plan;
}

} // namespace partrace
