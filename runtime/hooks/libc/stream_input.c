// Reading and positioning streams. Each call takes the stream's turn, so threads get the same shares of the
// input as they did. The _unlocked forms need no wrapper: their callers order them.
#include "runtime/hooks/libc/input.h"
#include "runtime/hooks/libc/redirected.h"
#include "runtime/hooks/libc/snapshot.h"
#include "runtime/hooks/libc/stream.h"
#include "runtime/hooks/libc/variadic.h"

#include <wchar.h>

DEFINE_WRAPPER(int, fgetc, (FILE * file)) { return stream_get_byte(CALL_fgetc, file); }
DEFINE_WRAPPER(int, getchar, (void)) { return stream_get_byte(CALL_fgetc, stdin); }
WRAPPER_ALIAS(getc, fgetc)
WRAPPER_ALIAS(_IO_getc, fgetc)

DEFINE_WRAPPER(size_t, fread, (void *items, size_t size, size_t count, FILE *file)) {
  if (size * count == 0)
    return 0;
  USE_STREAM(CALL_fread, file, size * count);
  if (!use.stream)
    return NEXT(fread)(items, size, count, file);
  struct snapshot room;
  char *private = snapshot_reserve(&room, items, size * count);
  return (size_t)snapshot_give(&room, items, (ssize_t)NEXT(fread)(private, 1, size * count, file)) / size;
}

DEFINE_WRAPPER(char *, fgets, (char *line, int size, FILE *file)) {
  USE_STREAM(CALL_fgets, file, 0);
  return NEXT(fgets)(line, size, file);
}

// The line must be in the program's heap, and the C library keeps growing it there.
DEFINE_WRAPPER(ssize_t, getdelim, (char **line, size_t *capacity, int delimiter, FILE *file)) {
  enum { FIRST_CAPACITY = 120 };
  USE_STREAM(CALL_getline, file, 0);
  if (use.stream && line && capacity && (!*line || !*capacity) && (*line = input_allocate(FIRST_CAPACITY)))
    *capacity = FIRST_CAPACITY;
  return NEXT(getdelim)(line, capacity, delimiter, file);
}
WRAPPER_ALIAS(__getdelim, getdelim)

DEFINE_WRAPPER(ssize_t, getline, (char **line, size_t *capacity, FILE *file)) {
  return wrapper_getdelim(line, capacity, '\n', file);
}

// The four forms of scanf or wscanf, in the old dialect or that of C99.
#define SCANF_FAMILY(prefix, name, character)                                                                \
  DEFINE_WRAPPER(int, prefix##vf##name, (FILE * file, const character *format, va_list arguments)) {         \
    USE_STREAM(CALL_f##name, file, 0);                                                                       \
    return NEXT(prefix##vf##name)(file, format, arguments);                                                  \
  }                                                                                                          \
  DEFINE_WRAPPER(int, prefix##v##name, (const character *format, va_list arguments)) {                       \
    return wrapper_##prefix##vf##name(stdin, format, arguments);                                             \
  }                                                                                                          \
  DEFINE_WRAPPER(int, prefix##f##name, (FILE * file, const character *format, ...)) {                        \
    RETURN_WITH_ARGUMENTS(format, wrapper_##prefix##vf##name(file, format, arguments));                      \
  }                                                                                                          \
  DEFINE_WRAPPER(int, prefix##name, (const character *format, ...)) {                                        \
    RETURN_WITH_ARGUMENTS(format, wrapper_##prefix##vf##name(stdin, format, arguments));                     \
  }

SCANF_FAMILY(, scanf, char)
SCANF_FAMILY(, wscanf, wchar_t)
SCANF_FAMILY(__isoc99_, scanf, char)
SCANF_FAMILY(__isoc99_, wscanf, wchar_t)

// Loops ask these for every byte, so they take no turn if this thread is the stream's tenant.
DEFINE_WRAPPER(int, feof, (FILE * file)) { return stream_get_flag(CALL_feof, file, _IO_EOF_SEEN); }
DEFINE_WRAPPER(int, ferror, (FILE * file)) { return stream_get_flag(CALL_ferror, file, _IO_ERR_SEEN); }
DEFINE_WRAPPER(int, ungetc, (int byte, FILE *file)) { return stream_unget_byte(file, byte); }

// clang-format off
STREAM_CALL(int, getw, (FILE *file), (file), file)
STREAM_CALL(wint_t, fgetwc, (FILE *file), (file), file)
WRAPPER_ALIAS(getwc, fgetwc)
STREAM_CALL(wint_t, getwchar, (void), (), stdin)
STREAM_CALL(wint_t, ungetwc, (wint_t character, FILE *file), (character, file), file)
STREAM_CALL(wchar_t *, fgetws, (wchar_t *line, int size, FILE *file), (line, size, file), file)
STREAM_CALL(void, clearerr, (FILE *file), (file), file)
STREAM_CALL(void, rewind, (FILE *file), (file), file)
STREAM_CALL(int, fseek, (FILE *file, long offset, int whence), (file, offset, whence), file)
WRAPPER_ALIAS(fseeko, fseek)
WRAPPER_ALIAS(fseeko64, fseek)
STREAM_CALL(long, ftell, (FILE *file), (file), file)
WRAPPER_ALIAS(ftello, ftell)
WRAPPER_ALIAS(ftello64, ftell)
STREAM_CALL(int, fgetpos, (FILE *file, fpos_t *position), (file, position), file)
WRAPPER_ALIAS(fgetpos64, fgetpos)
STREAM_CALL(int, fsetpos, (FILE *file, const fpos_t *position), (file, position), file)
WRAPPER_ALIAS(fsetpos64, fsetpos)
FORTIFIED(size_t, fread, (void *items, size_t capacity, size_t size, size_t count, FILE *file),
          (items, size, count, file), size * count)
// clang-format on

DEFINE_WRAPPER(char *, __fgets_chk, (char *line, size_t capacity, int size, FILE *file)) {
  USE_STREAM(CALL_fgets, file, 0);
  return NEXT(__fgets_chk)(line, capacity, size, file);
}
