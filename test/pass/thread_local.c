// The check of a thread-local variable sees its real address: `lea` would drop a %fs prefix.
// RUN: %pclang -O2 -S %s -o - | FileCheck %s

_Thread_local int counters[4];

// CHECK: movq %fs:0, [[BASE:%r..]]
// CHECK-NOT: lea{{.*}}%fs
// CHECK: testb $17, %gs:
// CHECK-NOT: lea{{.*}}%fs
int load(long index) { return counters[index]; }
