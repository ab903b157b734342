// Builds one of the assembly statements that make up the sequences of runtime/abi.h.
#ifndef PARTRACE_PASS_STATEMENT_H
#define PARTRACE_PASS_STATEMENT_H

#include "pass/strips.h"

#include <llvm/IR/IRBuilder.h>

namespace partrace {

// What the statements of a function share.
struct StatementContext {
  llvm::IRBuilder<> &builder;
  llvm::AllocaInst *tick;
  const Strips &strips;
  bool isLight;
};

// What a statement needs: the tick, a spare register, and the fields of `struct partrace_tls`.
enum class Tick : uint8_t { Unused, Read, Written, Updated };
enum class Scratch : uint8_t { None, Own };
enum class State : uint8_t { Unused, Used };

class Statement {
public:
  // The statement may change `value`, if there is one, in the operand `updated`.
  Statement(const StatementContext &shared, Tick use, Scratch need, State reach,
            llvm::Value *value = nullptr);

  // Operands: a field of `struct partrace_tls`, a constant address, and one that needs no register of its
  // own.
  std::string state(size_t field);
  std::string symbol(llvm::Constant *address);
  std::string memory(llvm::Value *pointer);
  static std::string withModifier(const std::string &operand, char modifier);

  void add(const std::string &instruction) { text += instruction + "\n\t"; }
  void storeCallSite(llvm::Constant *site);
  void pollAtLimit(bool beginsIteration = false);

  // What follows up to the slow path is what the runtime may erase.
  void beginCheck();
  void beginSlowPath(const char *jump);
  // `address` is the slow path's operand, if it has one.
  void callRuntime(const char *entry, const std::string &address, llvm::Constant *site);
  void endSlowPath();
  void slowPath(const char *jump, const char *entry, const std::string &address, llvm::Constant *site);

  llvm::CallInst *emit();
  // The value that the emitted statement leaves in an output.
  llvm::Value *result(const std::string &operand);

  std::string tick;
  std::string scratch;
  std::string updated;

private:
  std::string output(const char *constraint, llvm::Type *type);
  std::string input(const std::string &constraint, llvm::Value *value);

  const StatementContext &context;
  Tick tickUse;
  bool isInStrip;
  bool keepsSlowPathInside;
  bool isCheck = false;
  bool hasLoadedOffset = false;
  std::string text;
  std::string constraints;
  std::string stateOffset; // none in code for an executable
  std::string descriptor;
  llvm::SmallVector<llvm::Type *, 4> outputs;
  llvm::SmallVector<llvm::Value *, 4> arguments;
  llvm::SmallVector<unsigned, 2> memoryArguments;
  llvm::CallInst *call = nullptr;
};

} // namespace partrace

#endif
