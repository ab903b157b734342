// LLVM's own reader skips a misspelt kind in silence, and with it a first line that has a byte order mark.
#include "pass/ignorelist.h"

#include "pass/sites.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>

using namespace llvm;

namespace partrace {
namespace {

constexpr StringLiteral ownSection = "parallel-trace";
constexpr size_t mostBraceExpansions = 1024;

Expected<GlobPattern> compile(StringRef glob) { return GlobPattern::create(glob, mostBraceExpansions); }

Error complain(const Twine &message) { return createStringError(inconvertibleErrorCode(), message); }

// `GLOB=init` and the like are meant for one check of a sanitizer. `operator=` is a name.
bool hasCategory(StringRef glob) {
  const StringRef category = glob.rsplit('=').second;
  return !category.empty() && all_of(category, [](char each) { return isAlpha(each) || each == '_'; });
}

Error readSection(StringRef header, bool &applies) {
  if (!header.consume_back("]"))
    return complain("the section name lacks its ']'");
  applies = false;
  for (const StringRef name : split(header, '|')) {
    Expected<GlobPattern> pattern = compile(name.trim());
    if (!pattern)
      return pattern.takeError();
    applies |= pattern->match(ownSection);
  }
  return Error::success();
}

Error readEntry(StringRef line, bool applies, std::string &entries) {
  const StringRef kind = line.split(':').first.trim();
  const StringRef glob = line.split(':').second.trim();
  const bool isOurs = kind == "fun" || kind == "src";
  if (glob.empty() || !(isOurs || kind == "global" || kind == "type"))
    return complain("expected 'fun:GLOB' or 'src:GLOB'");
  if (Expected<GlobPattern> pattern = compile(glob); !pattern)
    return pattern.takeError();
  if (applies && isOurs && !hasCategory(glob))
    entries += (kind + ":" + glob + "\n").str();
  return Error::success();
}

bool matchesAny(ArrayRef<GlobPattern> patterns, StringRef text) {
  return !text.empty() && any_of(patterns, [&](const GlobPattern &pattern) { return pattern.match(text); });
}

} // namespace

Expected<std::string> readIgnorelist(StringRef path) {
  const ErrorOr<std::unique_ptr<MemoryBuffer>> file = MemoryBuffer::getFile(path);
  if (!file)
    return complain("cannot read ignorelist '" + path + "': " + file.getError().message());
  StringRef text = (*file)->getBuffer();
  const ArrayRef<char> bytes(text.data(), text.size());
  std::string converted;
  if (hasUTF16ByteOrderMark(bytes) && text.size() % 2 == 0 && convertUTF16ToUTF8String(bytes, converted))
    text = converted;
  if (text.contains('\0'))
    return complain("ignorelist '" + path + "' is not text; save it as UTF-8");
  text.consume_front("\xef\xbb\xbf");

  std::string entries;
  bool applies = true;
  for (unsigned number = 1; !text.empty(); ++number) {
    const StringRef whole = text.take_until([](char each) { return each == '\n' || each == '\r'; });
    text = text.substr(whole.size() + (text.substr(whole.size()).starts_with("\r\n") ? 2 : 1));
    const StringRef line = whole.split(" #").first.split("\t#").first.trim();
    if (line.empty() || line.starts_with("#"))
      continue;
    if (Error error = line.starts_with("[") ? readSection(line.drop_front(), applies)
                                            : readEntry(line, applies, entries))
      return complain(path + ":" + Twine(number) + ": bad ignorelist line '" + line.take_front(200) +
                      "': " + toString(std::move(error)));
  }
  return entries;
}

Ignorelist::Ignorelist(StringRef entries) {
  for (const StringRef entry : split(entries, '\n'))
    if (const auto [kind, glob] = entry.split(':'); !glob.empty())
      (kind == "fun" ? functions : sources)
          .push_back(cantFail(compile(kind == "fun" ? glob : sys::path::remove_leading_dotslash(glob))));
}

bool Ignorelist::matchesSymbol(StringRef symbol) const {
  if (functions.empty())
    return false;
  const std::string readable = demangle(symbol);
  return matchesAny(functions, symbol) || matchesAny(functions, readable) ||
         matchesAny(functions, StringRef(readable).rsplit('(').first);
}

bool Ignorelist::matches(const DISubprogram &subprogram) {
  auto [entry, isNew] = known.try_emplace(&subprogram, false);
  if (!isNew)
    return entry->second;
  const StringRef symbol = subprogram.getLinkageName();
  bool isListed = matchesSymbol(symbol.empty() ? subprogram.getName() : symbol);
  // Build systems spell a path in different ways, so it may match from any folder on.
  const std::string path = subprogram.getFile() ? sourcePath(*subprogram.getFile()) : "";
  for (StringRef rest = path; !isListed && !rest.empty(); rest = rest.split('/').second)
    isListed = matchesAny(sources, rest);
  return entry->second = isListed || matchesAny(sources, subprogram.getFilename());
}

bool Ignorelist::matches(const Function &function) {
  const DISubprogram *subprogram = function.getSubprogram();
  return matchesSymbol(function.getName()) ||
         (subprogram ? matches(*subprogram) : matchesAny(sources, function.getParent()->getSourceFileName()));
}

bool Ignorelist::matches(const DILocation *location) {
  for (; location; location = location->getInlinedAt())
    if (matches(*location->getScope()->getSubprogram()))
      return true;
  return false;
}

} // namespace partrace
