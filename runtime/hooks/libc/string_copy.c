// Copying strings with checks. Each function measures first, so it takes only the lines that it writes, and
// stores the terminator itself, since a race may change the source in between.
#include "runtime/hooks/libc/redirected.h"

#include <stdlib.h>

// Returns the address of the terminator.
static char *copy_terminated(char *destination, const char *source, size_t length, size_t capacity) {
  fortify(length + 1, capacity);
  __partrace_memmove(destination, source, length);
  return __partrace_memset(destination + length, 0, 1);
}

REDIRECTED char *__partrace___stpcpy_chk(char *destination, const char *source, size_t capacity) {
  return copy_terminated(destination, source, __partrace_strlen(source), capacity);
}

REDIRECTED char *__partrace___strcpy_chk(char *destination, const char *source, size_t capacity) {
  __partrace___stpcpy_chk(destination, source, capacity);
  return destination;
}

REDIRECTED char *__partrace___stpncpy_chk(char *destination, const char *source, size_t size,
                                          size_t capacity) {
  fortify(size, capacity);
  size_t length = __partrace_strnlen(source, size);
  __partrace_memmove(destination, source, length);
  return __partrace_memset(destination + length, 0, size - length);
}

REDIRECTED char *__partrace___strncpy_chk(char *destination, const char *source, size_t size,
                                          size_t capacity) {
  __partrace___stpncpy_chk(destination, source, size, capacity);
  return destination;
}

REDIRECTED char *__partrace___strncat_chk(char *destination, const char *source, size_t limit,
                                          size_t capacity) {
  size_t used = __partrace_strnlen(destination, capacity);
  copy_terminated(destination + used, source, __partrace_strnlen(source, limit), capacity - used);
  return destination;
}

REDIRECTED char *__partrace___strcat_chk(char *destination, const char *source, size_t capacity) {
  return __partrace___strncat_chk(destination, source, SIZE_MAX, capacity);
}

REDIRECTED char *__partrace_stpcpy(char *destination, const char *source) {
  return __partrace___stpcpy_chk(destination, source, SIZE_MAX);
}

REDIRECTED char *__partrace_strcpy(char *destination, const char *source) {
  return __partrace___strcpy_chk(destination, source, SIZE_MAX);
}

REDIRECTED char *__partrace_stpncpy(char *destination, const char *source, size_t size) {
  return __partrace___stpncpy_chk(destination, source, size, SIZE_MAX);
}

REDIRECTED char *__partrace_strncpy(char *destination, const char *source, size_t size) {
  return __partrace___strncpy_chk(destination, source, size, SIZE_MAX);
}

REDIRECTED char *__partrace_strncat(char *destination, const char *source, size_t limit) {
  return __partrace___strncat_chk(destination, source, limit, SIZE_MAX);
}

REDIRECTED char *__partrace_strcat(char *destination, const char *source) {
  return __partrace_strncat(destination, source, SIZE_MAX);
}

REDIRECTED char *__partrace_strndup(const char *source, size_t limit) {
  size_t length = __partrace_strnlen(source, limit);
  char *copy = malloc(length + 1);
  if (copy)
    copy_terminated(copy, source, length, SIZE_MAX);
  return copy;
}

REDIRECTED char *__partrace_strdup(const char *source) { return __partrace_strndup(source, SIZE_MAX); }
