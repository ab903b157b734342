// What the wrappers of this folder share.
#ifndef PARTRACE_HOOKS_LIBC_WRAPPER_H
#define PARTRACE_HOOKS_LIBC_WRAPPER_H

#include "runtime/hooks/hook.h"

#include <pthread.h>

// Defines the symbol `name` under another C name, since glibc's headers make some of these functions inline,
// macros or aliases, and promise that pointers are not null where the kernel would just refuse them.
#define DEFINE_WRAPPER(type, name, parameters)                                                               \
  WRAPPER type wrapper_##name parameters __asm__(#name);                                                     \
  type wrapper_##name parameters

// The definition that a DEFINE_WRAPPER hides.
#define NEXT(name)                                                                                           \
  (__extension__({                                                                                           \
    static void *next_address;                                                                               \
    void *next = __atomic_load_n(&next_address, __ATOMIC_RELAXED);                                           \
    if (!next)                                                                                               \
      __atomic_store_n(&next_address, next = real_lookup(#name), __ATOMIC_RELAXED);                          \
    (__typeof__(&wrapper_##name))next;                                                                       \
  }))

// Takes the parentheses off a list.
#define UNPACK(...) __VA_ARGS__

// Another symbol for a wrapper of this file, such as its 64-suffixed one.
#define WRAPPER_ALIAS(other, name)                                                                           \
  WRAPPER __typeof__(wrapper_##name) wrapper_##other __asm__(#other) __attribute__((alias(#name)));

// Cleanup handlers that need no enclosing block, and that longjmp runs as well as cancellation.
void _pthread_cleanup_push(struct _pthread_cleanup_buffer *buffer, void (*routine)(void *), void *argument);
void _pthread_cleanup_pop(struct _pthread_cleanup_buffer *buffer, int execute);

// Whether hook_enter would succeed, for wrappers that touch the program's memory first. It moves the
// thread's position, so both runs must ask.
static inline bool wrapper_is_hooked(enum call_id call) {
  struct hook hook;
  if (!hook_enter(&hook, call, NULL, 0))
    return false;
  hook_leave(&hook);
  return true;
}

#endif
