// The sprintf family with checks: it formats privately and copies the text out.
#include "runtime/hooks/libc/redirected.h"
#include "runtime/hooks/libc/snapshot.h"
#include "runtime/hooks/libc/variadic.h"

#include <stdlib.h>

REDIRECTED int __partrace___vsnprintf_chk(char *buffer, size_t size, int level, size_t capacity,
                                          const char *format, va_list arguments) {
  fortify(size, capacity);
  struct snapshot text;
  int length = snapshot_format(&text, size ? size - 1 : 0, level, format, arguments);
  if (size)
    access_copy_out(buffer, text.data, text.size + 1);
  snapshot_free(&text);
  return length;
}

REDIRECTED int __partrace___vsprintf_chk(char *buffer, int level, size_t capacity, const char *format,
                                         va_list arguments) {
  int length = __partrace___vsnprintf_chk(buffer, capacity, level, capacity, format, arguments);
  if (length >= 0)
    fortify((size_t)length + 1, capacity);
  return length;
}

REDIRECTED int __partrace_vsnprintf(char *buffer, size_t size, const char *format, va_list arguments) {
  return __partrace___vsnprintf_chk(buffer, size, NOT_FORTIFIED, size, format, arguments);
}

REDIRECTED int __partrace_vsprintf(char *buffer, const char *format, va_list arguments) {
  return __partrace_vsnprintf(buffer, SIZE_MAX, format, arguments);
}

REDIRECTED int __partrace_snprintf(char *buffer, size_t size, const char *format, ...) {
  RETURN_WITH_ARGUMENTS(format, __partrace_vsnprintf(buffer, size, format, arguments));
}

REDIRECTED int __partrace_sprintf(char *buffer, const char *format, ...) {
  RETURN_WITH_ARGUMENTS(format, __partrace_vsprintf(buffer, format, arguments));
}

REDIRECTED int __partrace___snprintf_chk(char *buffer, size_t size, int level, size_t capacity,
                                         const char *format, ...) {
  RETURN_WITH_ARGUMENTS(format, __partrace___vsnprintf_chk(buffer, size, level, capacity, format, arguments));
}

REDIRECTED int __partrace___sprintf_chk(char *buffer, int level, size_t capacity, const char *format, ...) {
  RETURN_WITH_ARGUMENTS(format, __partrace___vsprintf_chk(buffer, level, capacity, format, arguments));
}

// The text is the program's to free, so it goes into the program's heap.
REDIRECTED int __partrace___vasprintf_chk(char **string, int level, const char *format, va_list arguments) {
  struct snapshot text;
  int length = snapshot_format(&text, SIZE_MAX, level, format, arguments);
  char *copy = length < 0 ? NULL : malloc(text.size + 1);
  if (copy) {
    access_copy_out(copy, text.data, text.size + 1);
    access_copy_out((void *)string, (const void *)&copy, sizeof copy);
  }
  snapshot_free(&text);
  return copy ? length : -1;
}

REDIRECTED int __partrace_vasprintf(char **string, const char *format, va_list arguments) {
  return __partrace___vasprintf_chk(string, NOT_FORTIFIED, format, arguments);
}

REDIRECTED int __partrace_asprintf(char **string, const char *format, ...) {
  RETURN_WITH_ARGUMENTS(format, __partrace_vasprintf(string, format, arguments));
}

REDIRECTED int __partrace___asprintf_chk(char **string, int level, const char *format, ...) {
  RETURN_WITH_ARGUMENTS(format, __partrace___vasprintf_chk(string, level, format, arguments));
}
