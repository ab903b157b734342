// Instrumentation comes after vectorisation, and -O0 is instrumented too.
// RUN: %pclang -O2 -mavx2 -S -emit-llvm %s -o - | %sketch | FileCheck %s
// RUN: %pclang -O0 -S -emit-llvm %s -o - | %sketch | FileCheck %s --check-prefix=PLAIN

// CHECK: LOOP
// CHECK: @__partrace_check_strip
// CHECK: load <8 x float>

// PLAIN: LOOP
// PLAIN: CHECK read
// PLAIN-NEXT: load float
// PLAIN: CHECK write
// PLAIN-NEXT: store float
void scale(float *restrict to, const float *restrict from, long count) {
  for (long i = 0; i < count; i++)
    to[i] = 2 * from[i];
}
