// Decides which memory no other thread can change or see, so that accesses to it need no check.
#ifndef PARTRACE_PASS_SHARING_H
#define PARTRACE_PASS_SHARING_H

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Value.h>

#include <cstdint>

namespace partrace {

enum class Sharing : uint8_t {
  Shared,
  Private,  // a stack or thread-local object whose address does not escape
  Constant, // never written
  Segment,  // relative to %fs or %gs, so its address is unknown
};

// Answers are cached, and checks make addresses escape: ask everything before emitting any.
class SharingAnalysis {
public:
  Sharing classify(const llvm::Value *pointer);
  bool isShared(const llvm::Value *pointer) { return classify(pointer) == Sharing::Shared; }

private:
  Sharing classifyObject(const llvm::Value *object);

  llvm::DenseMap<const llvm::Value *, bool> escaping;
};

} // namespace partrace

#endif
