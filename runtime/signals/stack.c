#include "runtime/signals/stack.h"

#include "runtime/hooks/real.h"
#include "runtime/order/thread.h"

enum { SMALLEST_SHARED_STACK = 32 * 1024, STACK_ALIGNMENT = 16, RUNTIME_FRAMES = 4096, OWN_FRAME = 256 };

static RUNTIME_TLS stack_t runtime_stack;
static RUNTIME_TLS stack_t program_stack; // of size 0 if there is none

void stack_install(void *memory, size_t size) {
  if (runtime_stack.ss_size)
    return; // a forked child keeps its stack
  runtime_stack = (stack_t){.ss_sp = memory, .ss_size = size};
  OS_CALL(sigaltstack, &runtime_stack);
}

WRAPPER int sigaltstack(const stack_t *requested, stack_t *previous) {
  if (!runtime_stack.ss_size)
    return REAL(sigaltstack)(requested, previous);
  stack_t old;
  if (REAL(sigaltstack)(requested, &old) != 0)
    return -1;
  stack_t shown = {program_stack.ss_sp, program_stack.ss_size ? old.ss_flags : SS_DISABLE,
                   program_stack.ss_size};
  if (requested) {
    program_stack = requested->ss_flags & SS_DISABLE ? (stack_t){0} : *requested;
    if (program_stack.ss_size < SMALLEST_SHARED_STACK)
      OS_CALL(sigaltstack, &runtime_stack);
  }
  if (previous)
    *previous = shown;
  return 0;
}

__attribute__((naked)) static void call_on_stack(int number, siginfo_t *info, void *context, void *handler,
                                                 uintptr_t top) {
  __asm__("push %rbp\n"
          ".cfi_def_cfa_offset 16\n"
          ".cfi_offset %rbp, -16\n"
          "mov %rsp, %rbp\n"
          ".cfi_def_cfa_register %rbp\n"
          "mov %r8, %rsp\n"
          "call *%rcx\n"
          "leave\n"
          ".cfi_def_cfa %rsp, 8\n"
          "ret");
}

uintptr_t stack_choose(const struct sigaction *action) {
  stack_t stack = {.ss_flags = SS_DISABLE};
  if (action->sa_flags & SA_ONSTACK && (program_stack.ss_size || !runtime_stack.ss_size))
    OS_CALL(sigaltstack, NULL, &stack);
  uintptr_t top = stack.ss_flags & (SS_DISABLE | SS_ONSTACK)
                      ? (uintptr_t)__builtin_frame_address(0) - RUNTIME_FRAMES
                      : (uintptr_t)stack.ss_sp + stack.ss_size;
  return __builtin_align_down(top, STACK_ALIGNMENT);
}

void stack_call_handler(const struct sigaction *action, siginfo_t *info, void *context, uintptr_t top) {
  uintptr_t lowest_used = (uintptr_t)__builtin_frame_address(0) - OWN_FRAME;
  // The alternate stack may be an array on this one.
  bool is_alternate =
      top == __builtin_align_down((uintptr_t)program_stack.ss_sp + program_stack.ss_size, STACK_ALIGNMENT);
  if (!is_alternate && top - lowest_used < SMALLEST_SHARED_STACK)
    action->sa_sigaction(info->si_signo, info, context);
  else
    call_on_stack(info->si_signo, info, context, (void *)action->sa_sigaction, top);
}
