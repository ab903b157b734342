// Finds the code of a model's activities in functions as clang has emitted them.
#ifndef PARTRACE_PASS_ACTIVITY_PLACES_H
#define PARTRACE_PASS_ACTIVITY_PLACES_H

#include "runtime/activities.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/DebugInfoMetadata.h>

#include <map>
#include <set>
#include <string>
#include <vector>

namespace partrace {

struct Place {
  partrace_place_kind kind = PARTRACE_PLACE_FUNCTION;
  unsigned firstLine = 0;
  unsigned lastLine = 0;
  llvm::StringRef pattern;
  llvm::StringRef activity;
};

// The code of one place in one function.
struct Extent {
  llvm::StringRef activity;
  // Whether the activity is under way at an instruction. It stays as it was at the others.
  llvm::DenseMap<const llvm::Instruction *, bool> isInside;
  llvm::Instruction *restart = nullptr; // where each iteration of a loop begins it anew
  llvm::DebugLoc location;              // for its beginning; if null, that of the code
  // In half lines, since a loop's body begins after its first line does. A function's has no file.
  const llvm::DIFile *file = nullptr;
  unsigned from = 0;
  unsigned to = UINT_MAX;

  bool contains(const Extent &other) const {
    return (!file || file == other.file) && from <= other.from && other.to <= to;
  }
};

class PlaceFinder {
public:
  explicit PlaceFinder(std::vector<Place> wanted) : places(std::move(wanted)) {}

  // Outer ones come first. Reports an error if two overlap without nesting.
  std::vector<Extent> findIn(llvm::Function &function);
  // What runtime/activities.h says of the survey.
  std::string survey(llvm::StringRef modelId, llvm::StringRef source) const;

private:
  bool isInFile(const llvm::DILocation *location, const Place &place);
  const std::string &pathOf(const llvm::DIFile *file);
  void findFunction(llvm::Function &function, std::vector<Extent> &extents);
  void findLoops(llvm::Function &function, std::vector<Extent> &extents);
  void findLines(llvm::Function &function, const Place &place, std::vector<Extent> &extents);

  std::vector<Place> places;
  std::set<size_t> matched;
  std::map<const llvm::DIFile *, std::string> paths;
  std::set<std::string> functionNames;
  std::map<std::string, std::set<unsigned>> loopLines; // of each file with code
};

} // namespace partrace

#endif
