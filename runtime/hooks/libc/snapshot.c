// Takes snapshots. Formatting runs as one piece that holds every string argument.
#include "runtime/hooks/libc/snapshot.h"

#include "runtime/hooks/hook.h"
#include "runtime/hooks/libc/redirected.h"
#include "runtime/races/races.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

int __vsnprintf_chk(char *buffer, size_t size, int fortify_level, size_t capacity, const char *format,
                    va_list arguments);

enum { SECTOR_SIZE = 512, DIRECT_ALIGNMENT = 4096 };

void *snapshot_allocate(size_t size) {
  // The hook keeps the block out of the program's heap.
  struct hook hook;
  bool is_hooked = hook_enter(&hook, CALL_write, NULL, 0);
  void *memory = size % SECTOR_SIZE || !size ? malloc(size + 1) : aligned_alloc(DIRECT_ALIGNMENT, size);
  if (is_hooked)
    hook_leave(&hook);
  return memory;
}

void snapshot_release(void *memory) {
  int error = errno;
  free(memory);
  errno = error;
}

// Null if there is no memory.
static char *make_room(struct snapshot *snapshot, size_t size) {
  if (size <= sizeof snapshot->room)
    return snapshot->room;
  snapshot_free(snapshot);
  return snapshot->allocation = snapshot_allocate(size);
}

char *snapshot_reserve(struct snapshot *snapshot, void *destination, size_t size) {
  snapshot->allocation = NULL;
  char *private = destination && size <= CHECKED_BUFFER_LIMIT ? make_room(snapshot, size) : NULL;
  snapshot->data = private;
  return private ? private : destination;
}

ssize_t snapshot_give(struct snapshot *snapshot, void *destination, ssize_t size) {
  if (snapshot->data && size > 0)
    access_copy_out(destination, snapshot->data, size);
  snapshot_free(snapshot);
  return size;
}

void snapshot_take(struct snapshot *snapshot, const void *data, size_t size) {
  snapshot->allocation = NULL;
  char *copy = data && size <= CHECKED_BUFFER_LIMIT ? make_room(snapshot, size) : NULL;
  if (copy)
    access_copy_in(copy, data, size);
  if (data)
    RACES(touch((uintptr_t)data, size, false));
  snapshot->data = copy ? copy : data;
  snapshot->size = size;
}

void snapshot_free(struct snapshot *snapshot) {
  if (snapshot->allocation)
    snapshot_release(snapshot->allocation);
  snapshot->allocation = NULL;
}

struct string_arguments {
  struct partrace_range ranges[PARTRACE_GROUP_RANGES];
  size_t precisions[PARTRACE_GROUP_RANGES];
  size_t count;
};

// glibc may allocate for wider fields, and a piece must not call a wrapper.
enum { WIDEST_CHECKED_FIELD = 500 };

static long parse_number(const char **format, va_list *arguments) {
  if (**format == '*') {
    ++*format;
    return va_arg(*arguments, int);
  }
  long number = 0;
  for (; **format >= '0' && **format <= '9' && number <= INT32_MAX; ++*format)
    number = number * 10 + (**format - '0');
  return number;
}

// Consumes one conversion, from after its percent sign. False for one that cannot run inside a piece.
static bool parse_conversion(const char **format, va_list *arguments, struct string_arguments *strings) {
  *format += strspn(*format, "-+ #0");
  long width = labs(parse_number(format, arguments));
  long precision = -1;
  if (**format == '.') {
    ++*format;
    precision = parse_number(format, arguments);
  }
  size_t modifiers = strspn(*format, "hljzt");
  *format += modifiers;
  char conversion = *(*format)++;
  if (!conversion || width > WIDEST_CHECKED_FIELD || (conversion != 's' && precision > WIDEST_CHECKED_FIELD))
    return false;
  if (conversion == 's' && !modifiers && strings->count < PARTRACE_GROUP_RANGES) {
    const char *string = va_arg(*arguments, const char *);
    size_t limit = string ? (size_t)precision : 0;
    strings->ranges[strings->count] = (struct partrace_range){string, scan_size(0, limit), false};
    strings->precisions[strings->count++] = smaller(limit, PARTRACE_GROUP_RANGE_SIZE);
    return true;
  }
  if (strchr("aAeEfFgG", conversion)) {
    (void)va_arg(*arguments, double);
    return true;
  }
  if (strchr("diouxXp", conversion) || (conversion == 'c' && !modifiers)) {
    (void)va_arg(*arguments, long); // every integer takes one register or stack slot
    return true;
  }
  return conversion == '%';
}

static void find_strings(struct string_arguments *strings, const char *format, va_list arguments) {
  va_list rest;
  va_copy(rest, arguments);
  strings->count = 0;
  while ((format = strchr(format, '%'))) {
    format++;
    if (!parse_conversion(&format, &rest, strings)) {
      strings->count = 0;
      break;
    }
  }
  va_end(rest);
}

// Grows the ranges until one piece holds every string to its end.
static void hold_strings(struct access *access, struct string_arguments *strings) {
  for (bool has_grown = true; has_grown;) {
    access_piece(access, strings->ranges, strings->count);
    has_grown = false;
    for (size_t i = 0; i < strings->count; i++) {
      struct partrace_range *range = &strings->ranges[i];
      if (range->size < strings->precisions[i] && !memchr(range->address, 0, range->size)) {
        range->size = smaller((size_t)range->size * 4, strings->precisions[i]);
        has_grown = true;
      }
    }
  }
}

static int format_once(char *buffer, size_t size, int fortify_level, const char *format, va_list arguments) {
  struct string_arguments strings;
  find_strings(&strings, format, arguments);
  struct access access;
  if (strings.count) {
    access = access_begin();
    hold_strings(&access, &strings);
  }
  va_list copy;
  va_copy(copy, arguments);
  int length = __vsnprintf_chk(buffer, size, fortify_level, size, format, copy);
  va_end(copy);
  if (strings.count)
    access_end(&access);
  return length;
}

int snapshot_format(struct snapshot *snapshot, size_t limit, int fortify_level, const char *format,
                    va_list arguments) {
  snapshot->allocation = NULL;
  snapshot->data = "";
  snapshot->size = 0;
  if (!format) {
    errno = EINVAL;
    return -1;
  }
  for (size_t size = sizeof snapshot->room;; size = snapshot->size + 1) {
    char *buffer = make_room(snapshot, size);
    if (!buffer) {
      snapshot->data = "";
      snapshot->size = 0;
      return -1;
    }
    int length = format_once(buffer, size, fortify_level, format, arguments);
    snapshot->data = buffer;
    snapshot->size = smaller(length < 0 ? strnlen(buffer, size - 1) : (size_t)length, limit);
    if (snapshot->size < size) {
      buffer[snapshot->size] = '\0';
      return length;
    }
  }
}
