// Plans the checks of a function without changing it.
#ifndef PARTRACE_PASS_CHECKS_H
#define PARTRACE_PASS_CHECKS_H

#include "pass/accesses.h"
#include "pass/coverage.h"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/DebugInfoMetadata.h>

#include <vector>

namespace partrace {

// Goes directly before `instruction`. One access of at most a line is checked inline; the rest are groups.
struct Check {
  llvm::Instruction *instruction;
  const llvm::DILocation *location;
  Accesses accesses;
  int64_t offset = 0; // added to the pointer, when a later access that shares the check starts lower

  bool isGroup() const;
};

struct CheckPlan {
  std::vector<Check> checks;
  unsigned merged = 0;
  unsigned skippedPrivate = 0;
  unsigned skippedConstant = 0;
  unsigned skippedSegment = 0;
};

CheckPlan planChecks(llvm::Function &function, const llvm::TargetLibraryInfo &library, Coverage &coverage);

} // namespace partrace

#endif
