// The entry points of the slow paths; abi.h gives the caller's side, slow_paths.h the callee's.
// In a shared library they are the shim's fallback, and get other names.
#include "runtime/os/vectors.h"

#ifndef ENTRY_NAME
#define ENTRY_NAME(name) __partrace_##name
#define HAS_OBSERVERS 1
#include "runtime/debug/repeats.h"
#else
#define HAS_OBSERVERS 0
#endif

// The return address, the two arguments and the red zone lie between our stack pointer and the caller's.
#define CALLER_STACK (8 + 16 + 128)

.macro SLOW_PATH symbol, quick, slow, skips_repeats=0
  .text
  .p2align 4
  .globl \symbol
  .hidden \symbol
  .type \symbol, @function
\symbol:
  .cfi_startproc
  .cfi_def_cfa %rsp, CALLER_STACK
  .cfi_offset %rip, -CALLER_STACK
  .if \skips_repeats
  cmpq $0, %fs:repeats_in_use@tpoff
  je 3f
  RETURN_IF_REPEATED 3f
3:
  .endif
  push %rbp
  .cfi_adjust_cfa_offset 8
  .cfi_offset %rbp, -(CALLER_STACK + 8)
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  push %rax
  push %rcx
  push %rdx
  push %rsi
  push %rdi
  push %r8
  push %r9
  push %r10
  push %r11
  // Two 7-byte instructions follow the call. Each ends in a distance from its own end.
  mov 8(%rbp), %rax
  movslq 10(%rax), %rcx
  lea 14(%rax, %rcx), %rcx
  push %rcx
  .cfi_offset %rip, -(CALLER_STACK + 8 + 80)
  movslq 3(%rax), %rsi
  lea 7(%rax, %rsi), %rsi
  push %rsi
  and $-16, %rsp
  lea 16(%rbp), %rdi
  call \quick
  test %al, %al
  jz 2f
1:
  .cfi_remember_state
  mov -8(%rbp), %rax
  mov -16(%rbp), %rcx
  mov -24(%rbp), %rdx
  mov -32(%rbp), %rsi
  mov -40(%rbp), %rdi
  mov -48(%rbp), %r8
  mov -56(%rbp), %r9
  mov -64(%rbp), %r10
  mov -72(%rbp), %r11
  leave
  .cfi_def_cfa %rsp, CALLER_STACK
  .cfi_restore %rbp
  .cfi_offset %rip, -CALLER_STACK
  ret
2:
  .cfi_restore_state
  sub $VECTOR_AREA, %rsp
  and $-64, %rsp
  xor %edx, %edx
  .irp offset, 512, 520, 528, 536, 544, 552, 560, 568
  mov %rdx, \offset(%rsp)
  .endr
  mov $VECTOR_STATE, %eax
  xsave64 (%rsp)
  lea 16(%rbp), %rdi
  mov -88(%rbp), %rsi
  call \slow
  xor %edx, %edx
  mov $VECTOR_STATE, %eax
  xrstor64 (%rsp)
  jmp 1b
  .cfi_endproc
  .size \symbol, . - \symbol
.endm

SLOW_PATH ENTRY_NAME(poll), quick_poll, slow_poll
SLOW_PATH ENTRY_NAME(miss), quick_miss, slow_miss, HAS_OBSERVERS
SLOW_PATH ENTRY_NAME(enter), quick_enter, slow_enter
SLOW_PATH ENTRY_NAME(leave), quick_leave, slow_leave

.section .note.GNU-stack, "", @progbits
