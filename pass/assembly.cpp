// Assembly is not parsed. Guesses err towards a needless check, and towards letting other threads run.
#include "pass/assembly.h"

#include "runtime/abi.h"

#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Regex.h>

using namespace llvm;

namespace partrace {
namespace {

const InlineAsm &assemblyOf(const CallBase &call) { return *cast<InlineAsm>(call.getCalledOperand()); }

bool dereferences(StringRef text, unsigned operand) {
  const std::string number = std::to_string(operand);
  return text.contains("($" + number + ")") || text.contains("[$" + number + "]");
}

// "+m" arrives as an output and an input.
void addOnce(Accesses &accesses, const Access &added) {
  for (Access &known : accesses) {
    if (known.pointer == added.pointer) {
      known.size = std::max(known.size, added.size);
      known.isWrite |= added.isWrite;
      return;
    }
  }
  accesses.push_back(added);
}

} // namespace

Accesses assemblyAccesses(CallBase &call) {
  const InlineAsm &assembly = assemblyOf(call);
  const StringRef text = assembly.getAsmString();
  if (text.trim().empty())
    return {};
  const bool clobbersMemory = StringRef(assembly.getConstraintString()).contains("~{memory}");
  // An assembly statement on one location is how older code spells an atomic operation.
  const bool isAtomic = text.contains_insensitive("lock") || text.contains_insensitive("xchg");
  Accesses accesses;
  unsigned argument = 0;
  unsigned operand = 0;
  for (const InlineAsm::ConstraintInfo &constraint : assembly.ParseConstraints()) {
    const unsigned number = operand++;
    if (!constraint.hasArg())
      continue;
    Value *value = call.getArgOperand(argument);
    Type *type = call.getParamElementType(argument++);
    if (constraint.isIndirect) {
      const uint64_t size = type->isSized() ? call.getDataLayout().getTypeStoreSize(type).getFixedValue() : 0;
      const bool isWrite = constraint.Type == InlineAsm::isOutput || clobbersMemory || isAtomic;
      addOnce(accesses, {value, size ? size : PARTRACE_LINE_SIZE, Align(1), isWrite, isAtomic});
    } else if (value->getType()->isPointerTy() && dereferences(text, number)) {
      addOnce(accesses, {value, sizeof(uint64_t), Align(1), clobbersMemory || isAtomic, isAtomic});
    }
  }
  return accesses;
}

bool assemblyMayWait(const CallBase &call) {
  static const Regex callsOut("(^|[;:\n])[ \t]*(syscall|sysenter|int|callq?|u?mwaitx?)([^[:alnum:]_]|$)",
                              Regex::IgnoreCase);
  // Jumps to `1f` go forward, and those to an operand leave the statement.
  static const Regex jumpsBack("(^|[;:\n])[ \t]*(j[a-z]+|loop[a-z]*)[ \t]+([0-9]+b|[[:alpha:]_.])",
                               Regex::IgnoreCase);
  const StringRef text = assemblyOf(call).getAsmString();
  return callsOut.match(text) || jumpsBack.match(text);
}

} // namespace partrace
