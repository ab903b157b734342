// Ignorelists are matched through debug locations, so inlining stays as in a plain build.
#include "pass/coverage.h"

#include "pass/accesses.h"
#include "runtime/abi.h"

#include <llvm/IR/Constants.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

using namespace llvm;

namespace partrace {
namespace {

constexpr const char *syncAttribute = "partrace-sync";
constexpr const char *listAttribute = "partrace-ignorelist";

cl::opt<bool> syncOption("partrace-sync", cl::desc("Do not check plain accesses"));
cl::list<std::string> listOption("partrace-ignorelist", cl::desc("A file of functions and sources to skip"));

void addNote(Module &module, partrace_note type) {
  const StringRef name(PARTRACE_NOTE_NAME, sizeof PARTRACE_NOTE_NAME);
  const std::array<uint32_t, 3> header{sizeof PARTRACE_NOTE_NAME, 0, type};
  LLVMContext &context = module.getContext();
  Constant *note = ConstantStruct::getAnon(
      {ConstantDataArray::get(context, header),
       ConstantDataArray::getString(context, name.str().append(-name.size() % 4, '\0'), /*AddNull=*/false)});
  auto *variable = new GlobalVariable(module, note->getType(), /*isConstant=*/true,
                                      GlobalValue::PrivateLinkage, note, "partrace.note");
  variable->setSection(".note.partrace");
  variable->setAlignment(Align(4));
  appendToCompilerUsed(module, {variable});
}

} // namespace

void markCoverage(Module &module) {
  std::string entries;
  for (const std::string &path : listOption) {
    if (Expected<std::string> more = readIgnorelist(path))
      entries += *more;
    else
      module.getContext().emitError(toString(more.takeError()));
  }
  for (Function &function : module) {
    if (syncOption && !function.isDeclaration())
      function.addFnAttr(syncAttribute);
    if (!entries.empty() && !function.isDeclaration())
      function.addFnAttr(listAttribute, entries);
  }
}

Ignorelist *Coverage::listOf(const Function &function) {
  const StringRef entries = function.getFnAttribute(listAttribute).getValueAsString();
  return entries.empty() ? nullptr : &lists.try_emplace(entries, entries).first->second;
}

bool Coverage::isIgnored(const Function &function) {
  auto [entry, isNew] = ignored.try_emplace(&function, false);
  if (Ignorelist *list = isNew ? listOf(function) : nullptr)
    entry->second = list->matches(function);
  hasIgnored |= entry->second;
  return entry->second;
}

bool Coverage::isLight(const Function &function) {
  const bool isSync = function.hasFnAttribute(syncAttribute);
  hasSync |= isSync;
  return isIgnored(function) || isSync;
}

bool Coverage::covers(const Instruction &instruction) {
  if (synchronises(instruction))
    return true;
  if (isLight(*instruction.getFunction()))
    return false;
  Ignorelist *list = listOf(*instruction.getFunction());
  const bool isListed = list && list->matches(instruction.getDebugLoc().get());
  hasIgnored |= isListed;
  return !isListed;
}

void Coverage::describe(Module &module) const {
  if (hasSync)
    addNote(module, PARTRACE_NOTE_SYNC);
  if (hasIgnored)
    addNote(module, PARTRACE_NOTE_IGNORED);
}

} // namespace partrace
