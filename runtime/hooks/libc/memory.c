// The mem* functions with checks. Each piece goes to the C library, so a bad pointer faults as it would.
#include "runtime/hooks/libc/redirected.h"
#include "runtime/races/races.h"

#include <string.h>

__attribute__((noinline)) static void move_long(struct access *access, char *destination, const char *source,
                                                size_t size) {
  bool is_backward = (uintptr_t)destination - (uintptr_t)source < size;
  for (size_t done = 0; done < size; done += PIECE_SIZE) {
    size_t piece = smaller(PIECE_SIZE, size - done);
    size_t offset = is_backward ? size - done - piece : done;
    piece_of_two(access, destination + offset, source + offset, piece, true);
    memmove(destination + offset, source + offset, piece);
  }
}

REDIRECTED void *__partrace_memmove(void *destination, const void *source, size_t size) {
  struct access access = access_begin();
  if (size <= PIECE_SIZE) {
    piece_of_two(&access, destination, source, size, true);
    memmove(destination, source, size);
  } else {
    move_long(&access, destination, source, size);
  }
  access_end(&access);
  return destination;
}

// glibc's memcpy copes with overlap too.
REDIRECTED void *__partrace_memcpy(void *destination, const void *source, size_t size)
    __attribute__((alias("__partrace_memmove")));

REDIRECTED void *__partrace_memset(void *destination, int byte, size_t size) {
  struct access access = access_begin();
  for (size_t offset = 0; offset < size; offset += PIECE_SIZE) {
    size_t piece = smaller(PIECE_SIZE, size - offset);
    piece_of_one(&access, (char *)destination + offset, piece, true);
    memset((char *)destination + offset, byte, piece);
  }
  access_end(&access);
  return destination;
}

REDIRECTED int __partrace_memcmp(const void *first, const void *second, size_t size) {
  struct access access = access_begin();
  int order = 0;
  for (size_t offset = 0, piece; order == 0 && (piece = scan_size(offset, size)); offset += piece) {
    piece_of_two(&access, (const char *)first + offset, (const char *)second + offset, piece, false);
    order = memcmp((const char *)first + offset, (const char *)second + offset, piece);
  }
  access_end(&access);
  RACES(on_comparison(first, second, size, false));
  return order;
}

REDIRECTED int __partrace_bcmp(const void *first, const void *second, size_t size)
    __attribute__((alias("__partrace_memcmp")));

REDIRECTED void *__partrace_memchr(const void *memory, int byte, size_t size) {
  struct access access = access_begin();
  void *found = NULL;
  for (size_t offset = 0, piece; !found && (piece = scan_size(offset, size)); offset += piece) {
    piece_of_one(&access, (const char *)memory + offset, piece, false);
    found = memchr((const char *)memory + offset, byte, piece);
  }
  access_end(&access);
  RACES(touch((uintptr_t)memory, found ? (uintptr_t)found - (uintptr_t)memory + 1 : size, false));
  return found;
}

REDIRECTED void *__partrace_memrchr(const void *memory, int byte, size_t size) {
  struct access access = access_begin();
  void *found = NULL;
  for (size_t done = 0, piece; !found && (piece = scan_size(done, size)); done += piece) {
    const char *start = (const char *)memory + (size - done - piece);
    piece_of_one(&access, start, piece, false);
    found = memrchr(start, byte, piece);
  }
  access_end(&access);
  return found;
}

REDIRECTED void *__partrace_rawmemchr(const void *memory, int byte) {
  return __partrace_memchr(memory, byte, SIZE_MAX);
}

REDIRECTED void *__partrace_mempcpy(void *destination, const void *source, size_t size) {
  return (char *)__partrace_memmove(destination, source, size) + size;
}

REDIRECTED void *__partrace_memccpy(void *destination, const void *source, int byte, size_t size) {
  const char *last = __partrace_memchr(source, byte, size);
  void *end = __partrace_mempcpy(destination, source, last ? last - (const char *)source + 1 : size);
  return last ? end : NULL;
}

REDIRECTED void __partrace_bcopy(const void *source, void *destination, size_t size) {
  __partrace_memmove(destination, source, size);
}

REDIRECTED void __partrace_bzero(void *destination, size_t size) { __partrace_memset(destination, 0, size); }

REDIRECTED void __partrace_explicit_bzero(void *destination, size_t size)
    __attribute__((alias("__partrace_bzero")));

REDIRECTED void *__partrace___memmove_chk(void *destination, const void *source, size_t size,
                                          size_t capacity) {
  fortify(size, capacity);
  return __partrace_memmove(destination, source, size);
}

REDIRECTED void *__partrace___memcpy_chk(void *destination, const void *source, size_t size, size_t capacity)
    __attribute__((alias("__partrace___memmove_chk")));

REDIRECTED void *__partrace___mempcpy_chk(void *destination, const void *source, size_t size,
                                          size_t capacity) {
  fortify(size, capacity);
  return __partrace_mempcpy(destination, source, size);
}

REDIRECTED void *__partrace___memset_chk(void *destination, int byte, size_t size, size_t capacity) {
  fortify(size, capacity);
  return __partrace_memset(destination, byte, size);
}

REDIRECTED void __partrace___explicit_bzero_chk(void *destination, size_t size, size_t capacity) {
  __partrace___memset_chk(destination, 0, size, capacity);
}
