// Sends what rdtsc, rdrand, cpuid and their kin return through the runtime, which logs or replaces it:
//
//   %time = call i64 @llvm.x86.rdtsc()
//   store i64 %time, ptr %slot
//   call void @__partrace_processor_input(ptr @"rdtsc", ptr %slot, i64 8)
//   %used = load i64, ptr %slot
#ifndef PARTRACE_PASS_PROCESSOR_H
#define PARTRACE_PASS_PROCESSOR_H

#include <llvm/IR/Function.h>

namespace partrace {

// Covers intrinsics and inline assembly. Keeps the CFG.
void logProcessorInputs(llvm::Function &function);

} // namespace partrace

#endif
