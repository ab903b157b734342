// Loops are told apart by the names that clang gives their blocks, which pclang has it keep.
#include "pass/activity_places.h"

#include "pass/sites.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <cstdlib>
#include <fnmatch.h>

using namespace llvm;

namespace partrace {
namespace {

// Drops template arguments, ABI tags and unnamed namespaces.
std::string plainSpelling(StringRef name) {
  std::string plain;
  for (unsigned depth = 0; !name.empty();) {
    if (name.consume_front("(anonymous namespace)::"))
      continue;
    if (!depth && StringRef(plain).ends_with("operator"))
      return plain + name.str();
    const char next = name.front();
    name = name.drop_front();
    depth += next == '<' || next == '[' ? 1 : 0;
    if (!depth)
      plain += next;
    depth -= depth && (next == '>' || next == ']') ? 1 : 0;
  }
  return plain;
}

// The names that a function goes by; the plainest comes first.
SmallVector<std::string, 4> spellingsOf(const Function &function) {
  const std::string symbol = GlobalValue::dropLLVMManglingEscape(function.getName()).str();
  ItaniumPartialDemangler demangler;
  if (!StringRef(symbol).starts_with("_Z") || demangler.partialDemangle(symbol.c_str()) ||
      !demangler.isFunction())
    return {symbol};
  const std::unique_ptr<char, decltype(&std::free)> name(demangler.getFunctionName(nullptr, nullptr),
                                                         std::free);
  return {plainSpelling(name.get()), name.get(), demangle(symbol), symbol};
}

bool isNamedBy(const std::string &spelling, StringRef pattern) {
  return spelling == pattern || (pattern.find_first_of("*?") != StringRef::npos && !pattern.contains('(') &&
                                 fnmatch(pattern.str().c_str(), spelling.c_str(), 0) == 0);
}

// Where an instruction does the work of a source line. Jumps and unwinding carry the lines of braces.
const DILocation *workLocation(const Instruction &instruction) {
  const StringRef block = instruction.getParent()->getName();
  const auto *branch = dyn_cast<BranchInst>(&instruction);
  if (isa<PHINode, AllocaInst, ReturnInst>(instruction) || instruction.isEHPad() ||
      instruction.isDebugOrPseudoInst() || instruction.isLifetimeStartOrEnd() ||
      (branch && branch->isUnconditional()) || instruction.getParent()->isLandingPad() ||
      block.starts_with("ehcleanup") || block.starts_with("catch.dispatch") ||
      (isa<LoadInst, SwitchInst>(instruction) && instruction.getName().starts_with("cleanup.dest")))
    return nullptr;
  const DILocation *location = instruction.getDebugLoc().get();
  return location && location->getLine() ? location : nullptr;
}

// Null unless the source has this loop. One without a condition at its top is all body.
BasicBlock *bodyOf(const Loop &loop, const DominatorTree &dominators) {
  const StringRef header = loop.getHeader()->getName();
  if (header.starts_with("do.body") || header.starts_with("while.body"))
    return loop.getHeader();
  const StringRef keyword = header.split(".cond").first;
  if (keyword != "for" && keyword != "while" && keyword != "omp.inner.for")
    return nullptr;
  SmallVector<BasicBlock *> latches;
  loop.getLoopLatches(latches);
  for (BasicBlock &block : *loop.getHeader()->getParent())
    if (loop.contains(&block) && block.getName().starts_with((keyword + ".body").str()) &&
        all_of(latches, [&](const BasicBlock *latch) { return dominators.dominates(&block, latch); }))
      return &block;
  return loop.getHeader();
}

// Code that breaks out of the loop is part of the iteration, although no cycle holds it.
Extent iterationOf(const Loop &loop, BasicBlock &body, const DominatorTree &dominators) {
  const Loop::LocRange range = loop.getLocRange();
  const DILocation *start = range.getStart().get();
  const DILocation *end = range.getEnd() ? range.getEnd().get() : start;
  auto position = [](const DILocation *location) {
    return std::pair(location->getLine(), location->getColumn());
  };
  Extent extent;
  extent.restart = &*body.getFirstInsertionPt();
  extent.location = range.getStart();
  extent.file = start->getFile();
  extent.from = (2 * start->getLine()) + 1;
  extent.to = (2 * end->getLine()) + 1;
  for (const Instruction &instruction : instructions(*body.getParent())) {
    const DILocation *location = workLocation(instruction);
    const bool followsBody = dominators.dominates(&body, instruction.getParent());
    if (location && !(followsBody && loop.contains(&instruction)))
      extent.isInside[&instruction] =
          followsBody && position(start) <= position(location) && position(location) <= position(end);
    else if (location && location->getFile() == extent.file)
      extent.to = std::max(extent.to, (2 * location->getLine()) + 1);
  }
  extent.isInside[extent.restart] = true;
  return extent;
}

// An OpenMP loop has the lines of its directive, and the statement follows them.
bool beginsAt(const Loop &loop, unsigned line) {
  const Loop::LocRange range = loop.getLocRange();
  if (!loop.getHeader()->getName().starts_with("omp.") || !range.getEnd())
    return range.getStart().getLine() == line;
  return range.getStart().getLine() <= line && line <= range.getEnd().getLine() + 1;
}

void refuseCrossings(const Function &function, ArrayRef<Extent> extents) {
  for (const Extent &outer : extents)
    for (const Extent &inner : extents)
      if (outer.file == inner.file && outer.from < inner.from && inner.from <= outer.to &&
          outer.to < inner.to)
        function.getContext().emitError("the code of the activities '" + outer.activity + "' and '" +
                                        inner.activity + "' overlaps in " + demangle(function.getName()) +
                                        ", and neither holds the other");
}

} // namespace

const std::string &PlaceFinder::pathOf(const DIFile *file) {
  auto [entry, isNew] = paths.try_emplace(file);
  if (isNew && file)
    entry->second = sourcePath(*file);
  return entry->second;
}

bool PlaceFinder::isInFile(const DILocation *location, const Place &place) {
  StringRef path = pathOf(location->getFile());
  return path.consume_back(place.pattern) && (path.empty() || path.ends_with("/"));
}

void PlaceFinder::findFunction(Function &function, std::vector<Extent> &extents) {
  const SmallVector<std::string, 4> spellings = spellingsOf(function);
  DISubprogram *subprogram = function.getSubprogram();
  // The compiler's own functions have a dot.
  if (StringRef(spellings.front()).contains('.') || function.getName().contains('.'))
    return;
  if (subprogram && !StringRef(pathOf(subprogram->getFile())).contains("/include/c++/")) {
    functionNames.insert(spellings.front());
    loopLines.try_emplace(pathOf(subprogram->getFile()));
  }
  for (const Place &place : places) {
    if (place.kind != PARTRACE_PLACE_FUNCTION ||
        none_of(spellings, [&](const std::string &each) { return isNamedBy(each, place.pattern); }))
      continue;
    Extent &extent = extents.emplace_back();
    extent.activity = place.activity;
    extent.isInside[&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca()] = true;
    if (subprogram)
      extent.location = DILocation::get(function.getContext(), subprogram->getLine(), 0, subprogram);
    matched.insert(&place - places.data());
  }
}

void PlaceFinder::findLoops(Function &function, std::vector<Extent> &extents) {
  const DominatorTree dominators(function);
  const LoopInfo loops(dominators);
  std::set<size_t> taken; // by the outermost loop of its line
  for (const Loop *loop : loops.getLoopsInPreorder()) {
    const DILocation *start = loop->getStartLoc().get();
    BasicBlock *body = start ? bodyOf(*loop, dominators) : nullptr;
    if (!body)
      continue;
    if (const auto file = loopLines.find(pathOf(start->getFile())); file != loopLines.end())
      file->second.insert(start->getLine());
    for (const Place &place : places) {
      if (place.kind != PARTRACE_PLACE_LOOP || !beginsAt(*loop, place.firstLine) || !isInFile(start, place) ||
          !taken.insert(&place - places.data()).second)
        continue;
      extents.push_back(iterationOf(*loop, *body, dominators));
      extents.back().activity = place.activity;
    }
  }
  matched.merge(taken);
}

void PlaceFinder::findLines(Function &function, const Place &place, std::vector<Extent> &extents) {
  Extent extent;
  for (const Instruction &instruction : instructions(function)) {
    const DILocation *location = workLocation(instruction);
    if (!location)
      continue;
    const bool isInside = place.firstLine <= location->getLine() && location->getLine() <= place.lastLine &&
                          isInFile(location, place);
    extent.isInside[&instruction] = isInside;
    extent.file = isInside ? location->getFile() : extent.file;
  }
  if (!extent.file)
    return;
  extent.activity = place.activity;
  extent.from = 2 * place.firstLine;
  extent.to = (2 * place.lastLine) + 1;
  extents.push_back(std::move(extent));
  matched.insert(&place - places.data());
}

std::vector<Extent> PlaceFinder::findIn(Function &function) {
  std::vector<Extent> extents;
  findFunction(function, extents);
  findLoops(function, extents);
  for (const Place &place : places)
    if (place.kind == PARTRACE_PLACE_LINES)
      findLines(function, place, extents);
  sort(extents, [](const Extent &one, const Extent &other) {
    return std::tie(one.from, other.to, one.activity) < std::tie(other.from, one.to, other.activity);
  });
  refuseCrossings(function, extents);
  return extents;
}

std::string PlaceFinder::survey(StringRef modelId, StringRef source) const {
  std::string text;
  auto add = [&](partrace_survey kind, const Twine &rest) {
    text += static_cast<char>(kind) + StringRef(rest.str()).split('\n').first.str() + '\n';
  };
  add(PARTRACE_SURVEY_MODEL, modelId + " " + source);
  for (const size_t place : matched)
    add(PARTRACE_SURVEY_MATCH, Twine(place));
  for (const std::string &name : functionNames)
    add(PARTRACE_SURVEY_FUNCTION, name);
  for (const auto &[path, lines] : loopLines) {
    add(PARTRACE_SURVEY_FILE, path);
    for (const unsigned line : lines)
      add(PARTRACE_SURVEY_LOOP, Twine(line));
  }
  return text;
}

} // namespace partrace
