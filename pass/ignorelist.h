// The sanitizers' list format: `fun:GLOB` and `src:GLOB` lines, `#` comments and `[SECTION]` headers.
#ifndef PARTRACE_PASS_IGNORELIST_H
#define PARTRACE_PASS_IGNORELIST_H

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Function.h>
#include <llvm/Support/GlobPattern.h>

#include <string>
#include <vector>

namespace partrace {

// Returns the entries that apply to us, one `KIND:GLOB` a line. An error names the file and the line.
llvm::Expected<std::string> readIgnorelist(llvm::StringRef path);

class Ignorelist {
public:
  // Takes what readIgnorelist returned, and refers to it.
  explicit Ignorelist(llvm::StringRef entries);

  bool matches(const llvm::Function &function);

  // True if the location lies in a listed function, or in code that was inlined into one.
  bool matches(const llvm::DILocation *location);

private:
  bool matches(const llvm::DISubprogram &subprogram);
  bool matchesSymbol(llvm::StringRef symbol) const;

  std::vector<llvm::GlobPattern> functions;
  std::vector<llvm::GlobPattern> sources;
  llvm::DenseMap<const llvm::DISubprogram *, bool> known;
};

} // namespace partrace

#endif
