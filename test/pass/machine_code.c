// The machine code has the form that runtime/abi.h gives, in every way of producing it.
// RUN: %pclang -O2 -c %s -o direct.o
// RUN: %pclang -O2 -masm=intel -c %s -o intel.o
// RUN: %pclang -O2 -fno-integrated-as -c %s -o external.o
// RUN: %pclang -O2 -S %s -o text.s && %pclang -c text.s -o text.o
// RUN: %pclang -O2 -masm=intel -S %s -o intel.s && %pclang -c intel.s -o intel-text.o
// RUN: %pclang -O2 -save-temps -c %s -o temps.o
// RUN: %pclang -O2 -fno-pie -c %s -o fixed.o
// RUN: for object in direct intel external text intel-text temps fixed; do \
// RUN:   llvm-objdump -dr --no-show-raw-insn $object.o | FileCheck %s || exit; \
// RUN: done
// RUN: %pclang -O2 -fPIC -S %s -o - | FileCheck %s --check-prefix=LIBRARY --implicit-check-not=TPOFF

// A leaf keeps its lack of a frame, and the check takes the access's own addressing mode.
// CHECK-LABEL: <load>:
// CHECK-NOT: push
// CHECK: leal 0x8(%rdi,%rsi,4), %e[[LINE:..]]
// CHECK-NEXT: shrl $0x6, %e[[LINE]]
// CHECK-NEXT: testb $0x11, %gs:(%r[[LINE]])
// CHECK: je 0x[[SLOW:[0-9a-f]+]]
// CHECK: [[NEXT:[0-9a-f]+]]: movl 0x8(%rdi,%rsi,4), %eax
// CHECK-NOT: push
// CHECK: retq
// CHECK: [[SLOW]]: leaq 0x8(%rdi,%rsi,4), %r[[LINE]]
// CHECK-NEXT: leaq -0x80(%rsp), %rsp
// CHECK-NEXT: pushq %r[[LINE]]
// CHECK-NEXT: pushq [[TICK:%r..]]
// CHECK-NEXT: callq
// CHECK-NEXT: __partrace_miss
// CHECK-NEXT: nopl (%rip)
// CHECK-NEXT: partrace_sites
// CHECK-NEXT: nopl {{.*}}(%rip) # 0x[[NEXT]]
// CHECK-NEXT: nopl 0x{{[0-9a-f]+}}(%rax)
// CHECK-NEXT: popq [[TICK]]
// CHECK-NEXT: leaq 0x88(%rsp), %rsp
// CHECK-NEXT: jmp 0x[[NEXT]]

// LIBRARY: movq __partrace_tls_offset(%rip), [[OFFSET:%r..]]
// LIBRARY-NEXT: movq %fs:8([[OFFSET]]),
int load(const int *array, long index) { return array[index + 2]; }
