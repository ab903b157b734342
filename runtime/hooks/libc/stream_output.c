// Writing to streams. A call's event holds the hash of its bytes, so replay stops before it prints anything
// else. The _unlocked forms need no wrapper: their callers order them, and the bytes are hashed when flushed.
#include "runtime/hooks/libc/redirected.h"
#include "runtime/hooks/libc/snapshot.h"
#include "runtime/hooks/libc/stream.h"
#include "runtime/hooks/libc/variadic.h"

#include <limits.h>
#include <signal.h>
#include <wchar.h>

int __vfprintf_chk(FILE *file, int level, const char *format, va_list arguments);
int __vfwprintf_chk(FILE *file, int level, const wchar_t *format, va_list arguments);

// Frees the snapshot, and returns how many of its bytes were written; -1 if the newline was not.
static ssize_t put(enum call_id call, FILE *file, struct snapshot *bytes, bool adds_newline) {
  USE_STREAM(call, file, hook_hash(bytes->data, bytes->size));
  size_t written = REAL(fwrite)(bytes->data, 1, bytes->size, file);
  snapshot_free(bytes);
  return adds_newline && written == bytes->size && REAL(fputc)('\n', file) == EOF ? -1 : (ssize_t)written;
}

static int print(enum call_id call, FILE *file, int level, const char *format, va_list arguments) {
  if (!wrapper_is_hooked(call))
    return REAL(__vfprintf_chk)(file, level, format, arguments);
  struct snapshot text;
  int length = snapshot_format(&text, SIZE_MAX, level, format, arguments);
  return put(call, file, &text, false) == length ? length : -1;
}

static int print_wide(enum call_id call, FILE *file, int level, const wchar_t *format, va_list arguments) {
  USE_STREAM(call, file, 0);
  return REAL(__vfwprintf_chk)(file, level, format, arguments);
}

// The eight forms of printf or wprintf.
#define PRINTF_FAMILY(name, character, print)                                                                \
  DEFINE_WRAPPER(int, v##name, (const character *format, va_list arguments)) {                               \
    return print(CALL_##name, stdout, NOT_FORTIFIED, format, arguments);                                     \
  }                                                                                                          \
  DEFINE_WRAPPER(int, vf##name, (FILE * file, const character *format, va_list arguments)) {                 \
    return print(CALL_f##name, file, NOT_FORTIFIED, format, arguments);                                      \
  }                                                                                                          \
  DEFINE_WRAPPER(int, __v##name##_chk, (int level, const character *format, va_list arguments)) {            \
    return print(CALL_##name, stdout, level, format, arguments);                                             \
  }                                                                                                          \
  DEFINE_WRAPPER(int, __vf##name##_chk,                                                                      \
                 (FILE * file, int level, const character *format, va_list arguments)) {                     \
    return print(CALL_f##name, file, level, format, arguments);                                              \
  }                                                                                                          \
  DEFINE_WRAPPER(int, name, (const character *format, ...)) {                                                \
    RETURN_WITH_ARGUMENTS(format, print(CALL_##name, stdout, NOT_FORTIFIED, format, arguments));             \
  }                                                                                                          \
  DEFINE_WRAPPER(int, f##name, (FILE * file, const character *format, ...)) {                                \
    RETURN_WITH_ARGUMENTS(format, print(CALL_f##name, file, NOT_FORTIFIED, format, arguments));              \
  }                                                                                                          \
  DEFINE_WRAPPER(int, __##name##_chk, (int level, const character *format, ...)) {                           \
    RETURN_WITH_ARGUMENTS(format, print(CALL_##name, stdout, level, format, arguments));                     \
  }                                                                                                          \
  DEFINE_WRAPPER(int, __f##name##_chk, (FILE * file, int level, const character *format, ...)) {             \
    RETURN_WITH_ARGUMENTS(format, print(CALL_f##name, file, level, format, arguments));                      \
  }

PRINTF_FAMILY(printf, char, print)
PRINTF_FAMILY(wprintf, wchar_t, print_wide)

DEFINE_WRAPPER(size_t, fwrite, (const void *items, size_t size, size_t count, FILE *file)) {
  if (size * count == 0 || !wrapper_is_hooked(CALL_fwrite))
    return NEXT(fwrite)(items, size, count, file);
  struct snapshot bytes;
  snapshot_take(&bytes, items, size * count);
  return (size_t)put(CALL_fwrite, file, &bytes, false) / size;
}

DEFINE_WRAPPER(int, fputs, (const char *string, FILE *file)) {
  if (!wrapper_is_hooked(CALL_fputs))
    return NEXT(fputs)(string, file);
  struct snapshot text;
  snapshot_take(&text, string, __partrace_strlen(string));
  return put(CALL_fputs, file, &text, false) == (ssize_t)text.size ? 1 : EOF;
}

DEFINE_WRAPPER(int, puts, (const char *string)) {
  if (!wrapper_is_hooked(CALL_puts))
    return NEXT(puts)(string);
  struct snapshot text;
  snapshot_take(&text, string, __partrace_strlen(string));
  return put(CALL_puts, stdout, &text, true) == (ssize_t)text.size ? (int)smaller(text.size + 1, INT_MAX)
                                                                   : EOF;
}

DEFINE_WRAPPER(int, fputc, (int byte, FILE *file)) { return stream_put_byte(CALL_fputc, file, byte); }
WRAPPER_ALIAS(putc, fputc)
WRAPPER_ALIAS(_IO_putc, fputc)

DEFINE_WRAPPER(int, putchar, (int byte)) { return stream_put_byte(CALL_fputc, stdout, byte); }

// glibc's own would write through a stream on a duplicate of the descriptor, which no wrapper sees.
DEFINE_WRAPPER(void, perror, (const char *prefix)) {
  if (!wrapper_is_hooked(CALL_perror) || fwide(stderr, 0) > 0) {
    USE_STREAM(CALL_perror, stderr, 0);
    NEXT(perror)(prefix);
  } else if (prefix && *prefix) {
    wrapper_fprintf(stderr, "%s: %m\n", prefix);
  } else {
    wrapper_fprintf(stderr, "%m\n");
  }
}

// clang-format off

STREAM_CALL(int, putw, (int word, FILE *file), (word, file), file)
STREAM_CALL(wint_t, fputwc, (wchar_t character, FILE *file), (character, file), file)
WRAPPER_ALIAS(putwc, fputwc)
STREAM_CALL(wint_t, putwchar, (wchar_t character), (character), stdout)
STREAM_CALL(int, fputws, (const wchar_t *string, FILE *file), (string, file), file)
STREAM_CALL(void, psignal, (int signal, const char *prefix), (signal, prefix), stderr)
STREAM_CALL(int, setvbuf, (FILE *file, char *buffer, int mode, size_t size), (file, buffer, mode, size), file)
STREAM_CALL(void, setbuf, (FILE *file, char *buffer), (file, buffer), file)
STREAM_CALL(void, setbuffer, (FILE *file, char *buffer, size_t size), (file, buffer, size), file)
STREAM_CALL(void, setlinebuf, (FILE *file), (file), file)
// clang-format on
