// Numbers as text, several times faster than printf. These write no NUL, and return the end.
#ifndef PARTRACE_EXPORT_DIGITS_H
#define PARTRACE_EXPORT_DIGITS_H

#include <glib.h>
#include <stdint.h>
#include <string.h>

enum { DIGITS_MAX = 20, DIGITS_MAX_REAL = G_ASCII_DTOSTR_BUF_SIZE };

static inline char *digits_decimal(char *cursor, uint64_t number) {
  char *end = cursor + 1;
  for (uint64_t limit = 10; number >= limit && end < cursor + DIGITS_MAX; limit *= 10)
    end++;
  for (char *digit = end; digit > cursor; number /= 10)
    *--digit = (char)('0' + number % 10);
  return end;
}

static inline char *digits_signed(char *cursor, int64_t number) {
  if (number >= 0)
    return digits_decimal(cursor, (uint64_t)number);
  *cursor = '-';
  return digits_decimal(cursor + 1, -(uint64_t)number);
}

// It reads back exactly. The number is finite.
static inline char *digits_real(char *cursor, double number) {
  if (number > -0x1p62 && number < 0x1p62 && number == (double)(int64_t)number)
    return digits_signed(cursor, (int64_t)number);
  return strchr(g_ascii_dtostr(cursor, DIGITS_MAX_REAL, number), '\0');
}

static inline char *digits_hexadecimal(char *cursor, uint64_t number) {
  *cursor++ = '0';
  *cursor++ = 'x';
  for (int shift = (63 - __builtin_clzll(number | 1)) & ~3; shift >= 0; shift -= 4)
    *cursor++ = "0123456789abcdef"[(number >> shift) & 15];
  return cursor;
}

#endif
