// Defines each function of entries.def as a jump to its handler or to the real library; libomp.c decides.
// clang-format off

.macro entry name, handler, is_direct, serves_any_thread
  .section .rodata.str1.1, "aMS", @progbits, 1
.Lname_\name:
  .asciz "\name"
  .data
  .balign 8
.Lentry_\name:
  .quad 0, 0, \handler, .Lname_\name, \serves_any_thread
  .text
  .weak \name
  .type \name, @function
\name:
  .cfi_startproc
  .if \is_direct
  cmpq $0, %fs:openmp_self@tpoff
  jne \handler
  .endif
  lea .Lentry_\name(%rip), %r11
  jmp route
  .cfi_endproc
  .size \name, . - \name
.endm

#define REPLAYED(name, handler) entry name, openmp_##handler, 1, 0
#define REPLAYED_ANYWHERE(name, handler) entry name, openmp_##handler, 1, 1
#define ANSWERED(name) entry name, openmp_ask_library, 0, 0
#define UNSUPPORTED(name) entry name, openmp_unsupported, 0, 0
#include "runtime/hooks/openmp/entries.def"

// %r11 is the entry. No function here takes floating-point arguments.
  .text
  .type route, @function
route:
  .cfi_startproc
  mov (%r11), %r10
  test %r10, %r10
  jnz 1f
  .irp register, rax, rdi, rsi, rdx, rcx, r8, r9
  push %\register
  .cfi_adjust_cfa_offset 8
  .endr
  mov %r11, %rdi
  call openmp_route
  mov %rax, %r10
  .irp register, r9, r8, rcx, rdx, rsi, rdi, rax
  pop %\register
  .cfi_adjust_cfa_offset -8
  .endr
1:
  jmp *%r10
  .cfi_endproc
  .size route, . - route

// void openmp_invoke(int *thread, int *number, void *routine, size_t count, void **arguments);
// Calls routine(thread, number, arguments[0], ...). The array has at least four items.
  .globl openmp_invoke
  .hidden openmp_invoke
  .type openmp_invoke, @function
openmp_invoke:
  .cfi_startproc
  push %rbp
  .cfi_adjust_cfa_offset 8
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  mov %rdx, %r10
  mov %r8, %r11
  test $1, %cl
  jz 2f
  push %rcx // keeps the stack aligned
2:
  cmp $4, %rcx
  jbe 3f
  dec %rcx
  push (%r11, %rcx, 8)
  jmp 2b
3:
  and $-16, %rsp // changes nothing if an argument was pushed
  mov (%r11), %rdx
  mov 8(%r11), %rcx
  mov 16(%r11), %r8
  mov 24(%r11), %r9
  xor %eax, %eax
  call *%r10
  leave
  .cfi_def_cfa %rsp, 8
  ret
  .cfi_endproc
  .size openmp_invoke, . - openmp_invoke

  .section .note.GNU-stack, "", @progbits
