// Plans the checks of a function. It may reorder loads, and changes nothing else.
#ifndef PARTRACE_PASS_CHECKS_H
#define PARTRACE_PASS_CHECKS_H

#include "pass/accesses.h"
#include "pass/coverage.h"
#include "pass/sharing.h"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/DebugInfoMetadata.h>

#include <vector>

namespace partrace {

// Goes directly before `instruction`. One access of at most a line is checked inline; the rest are groups.
struct Check {
  struct Member {
    int64_t offset; // from the pointer
    uint64_t size;
    bool isWrite;
    const llvm::DILocation *location;
  };

  llvm::Instruction *instruction;
  const llvm::DILocation *location;
  Accesses accesses;
  int64_t offset = 0; // added to the pointer, when a later access that shares the check starts lower

  bool coversOthers = false;
  llvm::SmallVector<Member, 0> members = {};
  // The instruction is the load of an update, and this the location of its store. The check goes after the
  // load.
  std::optional<const llvm::DILocation *> update = std::nullopt;

  bool isGroup() const;
};

struct CheckPlan {
  std::vector<Check> checks;
  unsigned merged = 0;
  unsigned skipped[4] = {}; // by `Sharing`; those that are shared are in strips or not covered
};

// Decides which of an instruction's accesses need a check.
class CheckFilter {
public:
  explicit CheckFilter(Coverage &chosen) : coverage(chosen) {}

  // Counts the others in `plan`, if there is one.
  Accesses accessesToCheck(llvm::Instruction &instruction, CheckPlan *plan = nullptr);
  void exempt(llvm::Instruction &instruction);

private:
  Coverage &coverage;
  SharingAnalysis sharing;
  llvm::DenseSet<const llvm::Instruction *> exempted;
};

CheckPlan planChecks(llvm::Function &function, const llvm::TargetLibraryInfo &library, CheckFilter &filter,
                     bool mayMerge);

} // namespace partrace

#endif
