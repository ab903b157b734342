// How much of a function is instrumented, after -fparallel-trace=sync and ignorelists.
#ifndef PARTRACE_PASS_COVERAGE_H
#define PARTRACE_PASS_COVERAGE_H

#include "pass/ignorelist.h"

#include <llvm/IR/Module.h>

#include <map>

namespace partrace {

// Stores the compiler's options on each function, where the linker finds them too. Reports bad lists.
void markCoverage(llvm::Module &module);

class Coverage {
public:
  // The function stays suspended, like foreign code, except around the accesses that synchronise.
  bool isLight(const llvm::Function &function);
  bool isIgnored(const llvm::Function &function);

  // False for a plain access, or a call of a string function, whose races the user chose not to record.
  bool covers(const llvm::Instruction &instruction);

  // Adds the ELF notes that say what was left out.
  void describe(llvm::Module &module) const;

private:
  Ignorelist *listOf(const llvm::Function &function);

  std::map<llvm::StringRef, Ignorelist> lists;
  llvm::DenseMap<const llvm::Function *, bool> ignored;
  bool hasSync = false;
  bool hasIgnored = false;
};

} // namespace partrace

#endif
