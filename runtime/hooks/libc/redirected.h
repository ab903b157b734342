// Shared by the functions of redirected.def, which compiled code calls in place of the C library's.
#ifndef PARTRACE_HOOKS_LIBC_REDIRECTED_H
#define PARTRACE_HOOKS_LIBC_REDIRECTED_H

#include "runtime/order/access.h"

#include <stdbool.h>

#define REDIRECTED __attribute__((visibility("default")))

// A scan may stop anywhere, so its pieces start short and double: it takes few lines beyond its end.
enum { PIECE_SIZE = 4096, FIRST_SCAN_SIZE = 32 };

_Noreturn void __chk_fail(void);

// What a _FORTIFY_SOURCE form adds.
static inline void fortify(size_t size, size_t capacity) {
  if (size > capacity)
    __chk_fail();
}

static inline size_t smaller(size_t first, size_t second) { return first < second ? first : second; }

// The size of a scan's piece at `offset`; 0 at `limit`.
static inline size_t scan_size(size_t offset, size_t limit) {
  return smaller(smaller(offset + FIRST_SCAN_SIZE, PIECE_SIZE), limit - offset);
}

static inline void piece_of_one(struct access *access, const void *address, size_t size, bool is_write) {
  access_piece(access, &(struct partrace_range){address, size, is_write}, 1);
}

static inline void piece_of_two(struct access *access, const void *first, const void *source, size_t size,
                                bool writes_first) {
  access_piece(access, (struct partrace_range[]){{first, size, writes_first}, {source, size, false}}, 2);
}

void *__partrace_memmove(void *destination, const void *source, size_t size);
void *__partrace_memset(void *destination, int byte, size_t size);
void *__partrace_memchr(const void *memory, int byte, size_t size);
void *__partrace_memrchr(const void *memory, int byte, size_t size);
size_t __partrace_strnlen(const char *string, size_t limit);
size_t __partrace_strlen(const char *string);
size_t __partrace_strspn(const char *string, const char *set);
size_t __partrace_strcspn(const char *string, const char *set);

#endif
