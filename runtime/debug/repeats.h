// Lets an observer have MISS return at once from an access that it has seen before, with two registers saved.
// An access has the tag `address + site * REPEATS_SITE_FACTOR + salt`, so a new salt forgets all.
// Entries follow the addresses, two for each 8 bytes, so that the fields of an object share their cache
// lines.
#ifndef PARTRACE_DEBUG_REPEATS_H
#define PARTRACE_DEBUG_REPEATS_H

#define REPEATS_BITS 17
#define REPEATS_SITE_FACTOR 0x5bd1e995
#define REPEATS_SALT_STEP 0x9e3779b97f4a7c15

#ifdef __ASSEMBLER__
// clang-format off
// For the start of MISS, with the frame of abi.h. Goes on at `otherwise` unless the access is known.
.macro RETURN_IF_REPEATED otherwise
  push %rax
  .cfi_adjust_cfa_offset 8
  push %rcx
  .cfi_adjust_cfa_offset 8
  mov 16(%rsp), %rax
  movslq 3(%rax), %rcx
  lea 7(%rax, %rcx), %rax
  mov %eax, %ecx
  imul $REPEATS_SITE_FACTOR, %rax
  add 32(%rsp), %rax
  and $8, %ecx // becomes the offset of repeats_add's entry
  add 32(%rsp), %ecx
  add 32(%rsp), %ecx
  and $(((1 << REPEATS_BITS) - 1) * 8), %ecx
  add %fs:repeats_in_use@tpoff, %rcx
  mov 8(%rcx), %rcx
  sub %rax, %rcx
  mov %fs:repeats_in_use@tpoff, %rax
  cmp (%rax), %rcx
  pop %rcx
  .cfi_adjust_cfa_offset -8
  pop %rax
  .cfi_adjust_cfa_offset -8
  jne \otherwise
  ret
.endm
// clang-format on
#else

#include "runtime/order/thread.h"

struct repeats {
  uint64_t salt;
  uint64_t tags[1 << REPEATS_BITS];
};

// Must be null while the thread awaits a transfer.
extern RUNTIME_DATA RUNTIME_TLS struct repeats *repeats_in_use;

// Returns whether it was there already.
static inline bool repeats_add(struct repeats *repeats, uintptr_t address, const struct partrace_site *site) {
  uint64_t tag = address + (uintptr_t)site * REPEATS_SITE_FACTOR + repeats->salt;
  uint64_t *entry = &repeats->tags[(address / 4 + (uintptr_t)site / 8 % 2) % (1 << REPEATS_BITS)];
  bool was_known = *entry == tag;
  *entry = tag;
  return was_known;
}

static inline void repeats_forget(struct repeats *repeats) { repeats->salt += REPEATS_SALT_STEP; }

#endif
#endif
