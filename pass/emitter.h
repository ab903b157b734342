// Emits the sequences of runtime/abi.h into one function.
#ifndef PARTRACE_PASS_EMITTER_H
#define PARTRACE_PASS_EMITTER_H

#include "pass/checks.h"
#include "pass/sites.h"
#include "pass/statement.h"

#include <llvm/IR/IRBuilder.h>

namespace partrace {

// Each method inserts directly before the given instruction, so after what was inserted there earlier.
class Emitter {
public:
  Emitter(llvm::Function &target, SiteTable &table, const Strips &loopStrips, bool staysSuspended);

  void resume(llvm::Instruction *before);
  void loop(llvm::Instruction *before);
  void suspend(llvm::Instruction *before, llvm::Constant *callSite = nullptr);
  void nameCall(llvm::Instruction *before, llvm::Constant *callSite);
  void check(const Check &planned);
  void checkStrip(Strips::Gate gate);
  void enter(llvm::Instruction *before);
  void leave(llvm::Instruction *before);
  void unwind(llvm::Instruction *before);

  // Moves the tick from its stack slot into registers.
  void finish();

  // After that, for copies of the code without checks.
  bool isCheck(const llvm::Instruction &instruction) const { return inlineChecks.contains(&instruction); }
  bool isRare(const llvm::BasicBlock &block) const { return context.strips.rareBlocks.contains(&block); }
  static void removeCheck(llvm::CallInst &copy);
  llvm::Value *isAlone(llvm::Instruction *before);

private:
  llvm::Value *readFlag(size_t field);
  llvm::Constant *siteOf(const Check &planned);

  void checkInline(const Check &planned);
  void checkGroup(const Check &planned);
  void leaveFrame(llvm::Instruction *before, int64_t frameOffset);
  llvm::Value *frame(int64_t offset);

  llvm::Function &function;
  SiteTable &sites;

  llvm::IRBuilder<> builder;
  llvm::AllocaInst *tick;
  StatementContext context;
  llvm::DenseSet<const llvm::Instruction *> inlineChecks;
};

} // namespace partrace

#endif
