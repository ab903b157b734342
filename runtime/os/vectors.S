#include "runtime/os/vectors.h"

#define XSAVE_HEADER 512

  .text
  .p2align 4
  .globl vectors_keep_during
  .hidden vectors_keep_during
  .type vectors_keep_during, @function
vectors_keep_during:
  .cfi_startproc
  push %rbp
  .cfi_adjust_cfa_offset 8
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  sub $VECTOR_AREA, %rsp
  and $-64, %rsp
  xor %edx, %edx
  .irp offset, 0, 8, 16, 24, 32, 40, 48, 56
  mov %rdx, XSAVE_HEADER + \offset(%rsp)
  .endr
  mov $VECTOR_STATE, %eax
  xsave64 (%rsp)
  xchg %rdi, %rsi
  call *%rsi
  xor %edx, %edx
  mov $VECTOR_STATE, %eax
  xrstor64 (%rsp)
  leave
  .cfi_def_cfa %rsp, 8
  ret
  .cfi_endproc
  .size vectors_keep_during, . - vectors_keep_during

.section .note.GNU-stack, "", @progbits
