// Describes a value in an unoptimised loop as a linear function of the loop's counter.
#ifndef PARTRACE_PASS_LINEAR_FORM_H
#define PARTRACE_PASS_LINEAR_FORM_H

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>

#include <map>
#include <string>

namespace partrace {

// constant + step * counter + the sum of the terms, each a factor of something that the loop does not change.
struct LinearForm {
  int64_t constant = 0;
  int64_t step = 0;
  std::map<std::string, int64_t> terms;
};

class LinearForms {
public:
  LinearForms(const llvm::Loop &counted, const llvm::AllocaInst &variable, const llvm::DominatorTree &tree)
      : loop(counted), counter(variable), dominators(tree) {}

  std::optional<LinearForm> of(const llvm::Value *value, unsigned depth = 0) const;

private:
  std::optional<LinearForm> ofLoad(const llvm::LoadInst &load, unsigned depth) const;
  std::optional<LinearForm> ofAddress(const llvm::GEPOperator &address, unsigned depth) const;
  std::optional<LinearForm> ofArithmetic(const llvm::BinaryOperator &operation, unsigned depth) const;

  const llvm::Loop &loop;
  const llvm::AllocaInst &counter;
  const llvm::DominatorTree &dominators;
};

} // namespace partrace

#endif
