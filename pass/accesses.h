// Describes the memory that one instruction touches.
#ifndef PARTRACE_PASS_ACCESSES_H
#define PARTRACE_PASS_ACCESSES_H

#include <llvm/ADT/SmallVector.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/Support/Alignment.h>

namespace partrace {

struct Access {
  llvm::Value *pointer;
  uint64_t size;
  llvm::Align alignment;
  bool isWrite;
  bool isAtomic = false;
  bool isInexact = false; // as in `struct partrace_site`
};

using Accesses = llvm::SmallVector<Access, 2>;

// Expects lowered code. Masked vectors count in full. What an ordinary callee touches is its own business.
Accesses accessesOf(llvm::Instruction &instruction);

// True for libatomic's functions, which stand for one atomic instruction.
bool isAtomicLibraryCall(const llvm::CallBase &call);

// The bits of `enum partrace_order`. Inline assembly counts as sequentially consistent.
unsigned orderOf(const llvm::Instruction &instruction);

// True for atomic and volatile accesses, fences and inline assembly.
bool synchronises(const llvm::Instruction &instruction);

} // namespace partrace

#endif
