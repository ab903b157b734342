// Builds site arrays from debug locations, which pclang has clang track even without -g.
#include "pass/sites.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Constants.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

using namespace llvm;

namespace partrace {
namespace {

Constant *atOffset(Constant *base, uint64_t offset) {
  LLVMContext &context = base->getContext();
  return ConstantExpr::getInBoundsGetElementPtr(Type::getInt8Ty(context), base,
                                                ConstantInt::get(Type::getInt64Ty(context), offset));
}

const DILocation *ownLocation(const Instruction &instruction) {
  const DILocation *location = instruction.getDebugLoc().get();
  return location && location->getLine() != 0 ? location : nullptr;
}

} // namespace

void keepMangledNames(Module &module) {
  for (Function &function : module) {
    DISubprogram *subprogram = function.getSubprogram();
    if (subprogram && subprogram->isDistinct() && subprogram->getLinkageName().empty() &&
        function.getName().starts_with("_Z"))
      subprogram->replaceLinkageName(MDString::get(module.getContext(), function.getName()));
  }
}

const DILocation *sourceLocation(const Instruction &instruction) {
  constexpr unsigned searchedNeighbours = 16;
  if (const DILocation *location = ownLocation(instruction))
    return location;
  for (const User *user : instruction.users())
    if (const DILocation *location = ownLocation(*cast<Instruction>(user)))
      return location;
  for (const Value *operand : instruction.operands())
    if (const auto *source = dyn_cast<Instruction>(operand); source && ownLocation(*source))
      return ownLocation(*source);
  const Instruction *next = instruction.getNextNode();
  for (unsigned step = 0; next && step < searchedNeighbours; ++step, next = next->getNextNode())
    if (const DILocation *location = ownLocation(*next))
      return location;
  return instruction.getDebugLoc().get();
}

std::string sourcePath(const DIFile &file) {
  SmallString<256> text(file.getFilename());
  if (!file.getDirectory().empty())
    sys::fs::make_absolute(file.getDirectory(), text);
  sys::path::remove_dots(text);
  return std::string(text);
}

Constant *relativeReference(Constant *field, Constant *target) {
  Type *word = Type::getInt64Ty(field->getContext());
  Constant *distance =
      ConstantExpr::getSub(ConstantExpr::getPtrToInt(target, word), ConstantExpr::getPtrToInt(field, word));
  return ConstantExpr::getTrunc(distance, Type::getInt32Ty(field->getContext()));
}

Constant *SiteStrings::intern(StringRef text) {
  Constant *&known = byText[text];
  if (!known) {
    Constant *bytes = ConstantDataArray::getString(module.getContext(), text);
    auto *variable = new GlobalVariable(module, bytes->getType(), /*isConstant=*/true,
                                        GlobalValue::PrivateLinkage, bytes, "partrace.text");
    variable->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
    variable->setAlignment(Align(1));
    known = variable;
  }
  return known;
}

Constant *SiteStrings::path(const DIFile *file) {
  if (Constant *known = byNode.lookup(file))
    return known;
  if (file)
    return byNode[file] = intern(sourcePath(*file));
  SmallString<256> text(module.getSourceFileName());
  std::ignore = sys::fs::make_absolute(text);
  sys::path::remove_dots(text);
  return byNode[file] = intern(text);
}

Constant *SiteStrings::name(const DISubprogram *subprogram, const Function &fallback) {
  if (!subprogram)
    return intern(demangle(GlobalValue::dropLLVMManglingEscape(fallback.getName())));
  Constant *&known = byNode[subprogram];
  if (!known) {
    const StringRef mangled = subprogram->getLinkageName();
    const bool isPlain = !mangled.starts_with("_Z") && !subprogram->getName().empty();
    known = isPlain ? intern(subprogram->getName())
                    : intern(demangle(mangled.empty() ? fallback.getName() : mangled));
  }
  return known;
}

SiteTable::SiteTable(Function &owner, SiteStrings &sharedStrings) : function(owner), strings(sharedStrings) {
  Type *byte = Type::getInt8Ty(function.getContext());
  placeholder = createVariable(byte, /*isConstant=*/true, "");
  timingVariable =
      createVariable(ArrayType::get(byte, sizeof(partrace_timing)), /*isConstant=*/false, "partrace.timing");
  timingVariable->setAlignment(Align(alignof(partrace_timing)));
  append(PARTRACE_SITE_FUNCTION, nullptr, 0);
}

// The variable shares the function's comdat, so the linker keeps or drops both.
GlobalVariable *SiteTable::createVariable(Type *type, bool isConstant, const char *name) const {
  auto *variable = new GlobalVariable(*function.getParent(), type, isConstant, GlobalValue::PrivateLinkage,
                                      Constant::getNullValue(type), name);
  variable->setComdat(function.getComdat());
  return variable;
}

Constant *SiteTable::address(unsigned index) const {
  return atOffset(placeholder, index * sizeof(partrace_site));
}

Constant *SiteTable::add(partrace_site_kind kind, const DILocation *location, unsigned size) {
  return address(append(kind, location, size));
}

Constant *SiteTable::addRun(ArrayRef<Request> run) {
  for (const Request &request : run)
    inlinedCallOf(request.location);
  Constant *first = address(sites.size());
  for (const Request &request : run) {
    append(request.kind, request.location, request.size);
    sites.back().offsetOrPeriod = request.offsetOrPeriod;
    sites.back().isInexact = request.isInexact;
  }
  return first;
}

unsigned SiteTable::inlinedCallOf(const DILocation *location) {
  const DILocation *call = location ? location->getInlinedAt() : nullptr;
  if (call && !inlinedCalls.contains(call)) {
    const unsigned index = append(PARTRACE_SITE_INLINED_CALL, call, 0);
    inlinedCalls[call] = index;
  }
  return inlinedCalls.lookup(call);
}

unsigned SiteTable::append(partrace_site_kind kind, const DILocation *location, unsigned size) {
  const DISubprogram *subprogram =
      location ? location->getScope()->getSubprogram() : function.getSubprogram();
  Site site{nullptr, strings.name(subprogram, function), 0, 0, 0, kind, size};
  if (location && location->getLine() != 0) {
    site.file = strings.path(location->getFile());
    site.line = location->getLine();
    site.column = location->getColumn();
  } else {
    site.file = strings.path(subprogram ? subprogram->getFile() : nullptr);
    site.line = subprogram ? subprogram->getLine() : 0;
  }
  site.inlinedAt = inlinedCallOf(location);
  sites.push_back(site);
  return sites.size() - 1;
}

void SiteTable::finish() {
  constexpr unsigned inexactBit = 0x80;
  LLVMContext &context = function.getContext();
  IntegerType *int8 = Type::getInt8Ty(context);
  IntegerType *int16 = Type::getInt16Ty(context);
  IntegerType *int32 = Type::getInt32Ty(context);
  StructType *siteType = StructType::get(int32, int32, int32, int32, int32, int16, int8, int8);
  static_assert(sizeof(partrace_site) == 24, "siteType mirrors struct partrace_site");
  ArrayType *arrayType = ArrayType::get(siteType, sites.size());
  GlobalVariable *array = createVariable(arrayType, /*isConstant=*/true, "partrace.sites");
  array->setSection(PARTRACE_SITE_SECTION);
  array->setAlignment(Align(alignof(partrace_site)));

  std::vector<Constant *> elements;
  elements.reserve(sites.size());
  for (const Site &site : sites) {
    const uint64_t start = elements.size() * sizeof(partrace_site);
    auto reference = [&](size_t field, Constant *target) -> Constant * {
      return target ? relativeReference(atOffset(array, start + field), target) : ConstantInt::get(int32, 0);
    };
    Constant *call = site.inlinedAt ? atOffset(array, site.inlinedAt * sizeof(partrace_site)) : nullptr;
    Constant *detail = site.kind == PARTRACE_SITE_FUNCTION
                           ? reference(offsetof(partrace_site, timing), timingVariable)
                           : ConstantInt::get(int32, site.offsetOrPeriod);
    elements.push_back(
        ConstantStruct::get(siteType, reference(offsetof(partrace_site, file), site.file),
                            reference(offsetof(partrace_site, function), site.function),
                            reference(offsetof(partrace_site, inlined_at), call), detail,
                            ConstantInt::get(int32, site.line), ConstantInt::get(int16, site.column),
                            ConstantInt::get(int8, site.kind | (site.isInexact ? inexactBit : 0)),
                            ConstantInt::get(int8, site.size)));
  }
  array->setInitializer(ConstantArray::get(arrayType, elements));
  placeholder->replaceAllUsesWith(array);
  placeholder->eraseFromParent();
}

} // namespace partrace
