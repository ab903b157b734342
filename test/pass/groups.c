// libatomic calls and inline assembly hold all their operands at once, unless the assembly may wait.
// RUN: %pclang -O1 -Wno-atomic-alignment -fno-discard-value-names -S -emit-llvm %s -o - | %sketch | FileCheck %s

struct triple {
  long a, b, c;
};

// CHECK-LABEL: define {{.*}} @library
// CHECK: store ptr %object,
// CHECK: store i32 24,
// CHECK: store i32 1,
// CHECK: @__partrace_check_group({{.*}}, i64 3)
// CHECK-NEXT: call {{.*}} @__atomic_compare_exchange(
// CHECK-NOT: RESUME
// CHECK: ret
int library(struct triple *object, struct triple *expected, struct triple *desired) {
  return __atomic_compare_exchange(object, expected, desired, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

// CHECK-LABEL: define {{.*}} @operands
// CHECK: CHECK write-span %first
// CHECK-NEXT: asm sideeffect "lock incl
// CHECK: @__partrace_check_group({{.*}}, i64 2)
// CHECK-NEXT: asm sideeffect "movl
// CHECK-NEXT: CHECK write-span %second
// CHECK-NEXT: asm sideeffect "lock decl
// CHECK-NEXT: asm sideeffect ""
void operands(int *first, int *second) { // NOLINT(readability-non-const-parameter)
  __asm__ volatile("lock incl %0" : "+m"(*first));
  __asm__ volatile("movl %1, %%eax; movl %%eax, %0" : "=m"(*first) : "m"(*second) : "eax");
  __asm__ volatile("lock decl (%0)" : : "r"(second) : "memory");
  __asm__ volatile("" : "+m"(*first));
}

// CHECK-LABEL: define {{.*}} @waiting
// CHECK: SUSPEND-AT
// CHECK-NEXT: asm sideeffect "1: pause
// CHECK-NEXT: RESUME
// CHECK-NEXT: SUSPEND-AT
// CHECK-NEXT: asm sideeffect "syscall"
// CHECK-NEXT: RESUME
// CHECK-NEXT: asm sideeffect "jmp 1f
void waiting(const int *flag) {
  __asm__ volatile("1: pause; cmpl $0, %0; je 1b" : : "m"(*flag));
  __asm__ volatile("syscall");
  __asm__ volatile("jmp 1f; 1:");
}
