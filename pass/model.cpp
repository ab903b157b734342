#include "pass/model.h"

#include "pass/activity_flow.h"
#include "runtime/abi.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

using namespace llvm;

namespace partrace {
namespace {

constexpr const char *modelNoteName = "__partrace_model_note";

cl::opt<std::string> modelOption("partrace-model", cl::desc("The spec file that the trace is to carry"));
cl::opt<std::string> modelIdOption("partrace-model-id", cl::desc("What tells that file from other versions"));
cl::list<std::string> activityOption("partrace-activity", cl::desc("A place of one of its activities"));

std::vector<Place> readPlaces(LLVMContext &context) {
  enum Field : uint8_t { Kind, FirstLine, LastLine, Pattern, Name, FieldCount };
  std::vector<Place> places;
  for (const std::string &option : activityOption) {
    SmallVector<StringRef> fields;
    StringRef(option).split(fields, '\t');
    Place place;
    unsigned kind = 0;
    if (fields.size() != FieldCount || !to_integer(fields[Kind], kind) || kind >= PARTRACE_PLACE_KINDS ||
        !to_integer(fields[FirstLine], place.firstLine) || !to_integer(fields[LastLine], place.lastLine)) {
      context.emitError("malformed -partrace-activity=" + option);
      return {};
    }
    place.kind = static_cast<partrace_place_kind>(kind);
    place.pattern = fields[Pattern];
    place.activity = fields[Name];
    places.push_back(place);
  }
  return places;
}

// The linker keeps the note of one object.
void embedModel(Module &module) {
  LLVMContext &context = module.getContext();
  const ErrorOr<std::unique_ptr<MemoryBuffer>> file = MemoryBuffer::getFile(modelOption);
  if (!file) {
    context.emitError("cannot read " + modelOption + ": " + file.getError().message());
    return;
  }
  auto padded = [&](std::string bytes) {
    return ConstantDataArray::getString(context, bytes.append(-bytes.size() % 4, '\0'), /*AddNull=*/false);
  };
  const std::string contents = modelOption + '\0' + (*file)->getBuffer().str();
  const std::array<uint32_t, 3> header{sizeof PARTRACE_NOTE_NAME, static_cast<uint32_t>(contents.size()),
                                       PARTRACE_NOTE_MODEL};
  Constant *note =
      ConstantStruct::getAnon({ConstantDataArray::get(context, header),
                               padded({PARTRACE_NOTE_NAME, sizeof PARTRACE_NOTE_NAME}), padded(contents)});
  auto *variable = new GlobalVariable(module, note->getType(), /*isConstant=*/true,
                                      GlobalValue::WeakAnyLinkage, note, modelNoteName);
  variable->setVisibility(GlobalValue::HiddenVisibility);
  variable->setComdat(module.getOrInsertComdat(modelNoteName));
  variable->setSection(".note.partrace.model");
  variable->setAlignment(Align(4));
  appendToUsed(module, {variable});
}

// Only assembly can make a section that is not loaded.
void embedSurvey(Module &module, StringRef survey) {
  std::string text = ".pushsection " PARTRACE_SURVEY_SECTION ", \"\", @progbits\n.ascii \"";
  for (const unsigned char byte : survey) {
    if (isPrint(static_cast<char>(byte)) && byte != '"' && byte != '\\')
      text += static_cast<char>(byte);
    else
      text += {'\\', hexdigit(byte >> 6), hexdigit((byte >> 3) & 7), hexdigit(byte & 7)};
  }
  module.appendModuleInlineAsm(text + "\"\n.popsection");
}

} // namespace

PreservedAnalyses ModelPass::run(Module &module, ModuleAnalysisManager & /*analyses*/) {
  if (modelOption.empty() || module.getNamedValue(modelNoteName))
    return PreservedAnalyses::all();
  PlaceFinder finder(readPlaces(module.getContext()));
  for (Function &function : module)
    if (!function.isDeclaration() && !function.isPresplitCoroutine() &&
        !function.hasFnAttribute(Attribute::Naked))
      surroundWithCalls(function, finder.findIn(function));
  embedModel(module);
  embedSurvey(module, finder.survey(modelIdOption, module.getSourceFileName()));
  return PreservedAnalyses::none();
}

} // namespace partrace
