// Under -fparallel-trace=sync a function stays suspended, except around what synchronises.
// RUN: pclang -fparallel-trace=sync -O1 -S -emit-llvm %s -o - | %sketch \
// RUN:   | FileCheck %s --implicit-check-not='CHECK ' --implicit-check-not=RESUME --implicit-check-not=LOOP
// RUN: pclang -fparallel-trace=sync -fparallel-trace -O1 -S -emit-llvm %s -o - | not grep partrace.note
#include <string.h>

// CHECK-LABEL: define {{.*}} @plain
// CHECK: ENTER
// CHECK: CALL-AT site=1
// CHECK-NEXT: call {{.*}} @strlen
// CHECK: @llvm.memcpy
// CHECK: LEAVE
void plain(int *to, const char *from, long count) {
  for (long i = 0; i < count; i++)
    to[i] += from[i];
  memcpy(to, from, strlen(from));
}

// CHECK-LABEL: define {{.*}} @synchronising
// CHECK: RESUME
// CHECK-NEXT: CHECK write
// CHECK-NEXT: atomicrmw
// CHECK-NEXT: SUSPEND
// CHECK: RESUME
// CHECK-NEXT: CHECK write
// CHECK-NEXT: store volatile
// CHECK-NEXT: SUSPEND
void synchronising(_Atomic int *counter, volatile int *flag) { *flag = ++*counter; }

// Signal handlers get their turn.
// CHECK-LABEL: define {{.*}} @endless
// CHECK: RESUME
// CHECK-NEXT: SUSPEND
void endless(void) {
  for (;;) {
  }
}
