// Which calls a thread suspends for, and which tail calls stay tail calls.
#ifndef PARTRACE_PASS_CALLS_H
#define PARTRACE_PASS_CALLS_H

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Instructions.h>

namespace partrace {

// True for library functions that neither wait, nor call back, nor touch shared memory.
bool isPureLibraryFunction(const llvm::Function &function, const llvm::TargetLibraryInfo &library);

// True if the instruction may run instrumented code or wait for another thread.
bool suspends(const llvm::Instruction &instruction, const llvm::TargetLibraryInfo &library);

// False only if the callee is certainly an instrumented function of this module.
bool mayLeaveModule(const llvm::CallBase &call);

// True if the call can return a second time, as setjmp does.
bool returnsTwice(const llvm::CallBase &call);

// A program may rely on tail calls to loop in constant stack space. Those that could form such a loop are
// kept; the rest become ordinary calls, so that the caller stays in the trace.
class TailCalls {
public:
  explicit TailCalls(llvm::Module &module);

  // Gives each call that is to be kept a return of its own, directly after it.
  void separateReturns(llvm::Function &function) const;

  // The kept call that this return follows, or null.
  llvm::CallInst *keptBefore(llvm::ReturnInst &exit) const;

private:
  llvm::CallInst *candidateBefore(llvm::Instruction &terminator) const;

  llvm::DenseMap<const llvm::Function *, unsigned> componentOf;
  llvm::DenseSet<const llvm::Function *> dispatchers; // may end in an indirect tail call
};

} // namespace partrace

#endif
