// For a process with one thread, a loop without calls gets a copy with the same ticks and no checks.
// RUN: %pclang -O2 -fverify-intermediate-code -fno-discard-value-names -S -emit-llvm %s -o - | %sketch | FileCheck %s
// RUN: %pclang -O2 -ffast-math -S -emit-llvm %s -o - | %sketch | not grep IS-ALONE
struct node {
  struct node *next;
  double value;
};

// CHECK-LABEL: define {{.*}} @scale
// CHECK: IS-ALONE
// CHECK: .solo:
// CHECK-NOT: CHECK
// CHECK: LOOP
// CHECK-NOT: CHECK
// CHECK: br i1 {{.*}}.solo
// CHECK: LOOP
// CHECK: CHECK update
void scale(struct node *node, double factor) {
  for (; node; node = node->next)
    node->value *= factor;
}

// The call could create a thread.
// CHECK-LABEL: define {{.*}} @visit
// CHECK-NOT: IS-ALONE
void visit(struct node *node, void (*call)(double)) {
  for (; node; node = node->next)
    call(node->value);
}
