// Source sites: one array of `struct partrace_site` for each function, and the strings that they share.
#ifndef PARTRACE_PASS_SITES_H
#define PARTRACE_PASS_SITES_H

#include "runtime/abi.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Module.h>

#include <vector>

namespace partrace {

// Line tables name C++ functions without scope or parameters. This adds the mangled names, and must run
// before the inliner deletes the functions that hold them.
void keepMangledNames(llvm::Module &module);

// The instruction's own location or, if the optimiser dropped it, that of a neighbour. May be null.
const llvm::DILocation *sourceLocation(const llvm::Instruction &instruction);

// Absolute, unless -ffile-prefix-map made it relative.
std::string sourcePath(const llvm::DIFile &file);

class SiteStrings {
public:
  explicit SiteStrings(llvm::Module &owner) : module(owner) {}

  llvm::Constant *path(const llvm::DIFile *file);
  llvm::Constant *name(const llvm::DISubprogram *subprogram, const llvm::Function &fallback);

private:
  llvm::Constant *intern(llvm::StringRef text);

  llvm::Module &module;
  llvm::StringMap<llvm::Constant *> byText;
  llvm::DenseMap<const llvm::DINode *, llvm::Constant *> byNode;
};

class SiteTable {
public:
  SiteTable(llvm::Function &owner, SiteStrings &sharedStrings);

  llvm::Constant *functionSite() const { return address(0); }
  llvm::GlobalVariable *timing() const { return timingVariable; }

  // Always a new site, even at a known location: replay tells the checks of one tick apart by their sites.
  llvm::Constant *add(partrace_site_kind kind, const llvm::DILocation *location, unsigned size = 0);

  // Sites that follow each other in the array. Returns the first.
  struct Request {
    partrace_site_kind kind;
    const llvm::DILocation *location;
    uint64_t size;
    int64_t offsetOrPeriod;
    bool isInexact = false;
  };
  llvm::Constant *addRun(llvm::ArrayRef<Request> run);

  // Defines the array. Addresses handed out earlier are replaced in the IR and must not be used again.
  void finish();

private:
  struct Site {
    llvm::Constant *file;
    llvm::Constant *function;
    unsigned inlinedAt; // 0, the function's own site, stands for none
    unsigned line;
    unsigned column;
    partrace_site_kind kind;
    unsigned size;
    int64_t offsetOrPeriod = 0;
    bool isInexact = false;
  };

  unsigned append(partrace_site_kind kind, const llvm::DILocation *location, unsigned size);
  unsigned inlinedCallOf(const llvm::DILocation *location);
  llvm::Constant *address(unsigned index) const;
  llvm::GlobalVariable *createVariable(llvm::Type *type, bool isConstant, const char *name) const;

  llvm::Function &function;
  SiteStrings &strings;
  llvm::GlobalVariable *placeholder;
  llvm::GlobalVariable *timingVariable;
  std::vector<Site> sites;
  llvm::DenseMap<const llvm::DILocation *, unsigned> inlinedCalls;
};

// The 32-bit distance from `field` to `target`, which needs no relocation at load time.
llvm::Constant *relativeReference(llvm::Constant *field, llvm::Constant *target);

} // namespace partrace

#endif
