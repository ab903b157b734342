// Measuring, comparing and searching strings with checks. A piece may name bytes past the terminator, but
// nothing reads them.
#include "runtime/hooks/libc/redirected.h"
#include "runtime/races/races.h"

#include <limits.h>
#include <string.h>

REDIRECTED size_t __partrace_strnlen(const char *string, size_t limit) {
  const char *end = __partrace_memchr(string, 0, limit);
  return end ? (size_t)(end - string) : limit;
}

REDIRECTED size_t __partrace_strlen(const char *string) { return __partrace_strnlen(string, SIZE_MAX); }

static int compare(const char *first, const char *second, size_t limit,
                   int (*compare_piece)(const char *, const char *, size_t)) {
  struct access access = access_begin();
  int order = 0;
  for (size_t offset = 0, piece; (piece = scan_size(offset, limit)); offset += piece) {
    piece_of_two(&access, first + offset, second + offset, piece, false);
    order = compare_piece(first + offset, second + offset, piece);
    if (order != 0 || memchr(first + offset, 0, piece))
      break;
  }
  access_end(&access);
  RACES(on_comparison(first, second, limit, true));
  return order;
}

REDIRECTED int __partrace_strncmp(const char *first, const char *second, size_t limit) {
  return compare(first, second, limit, strncmp);
}

REDIRECTED int __partrace_strcmp(const char *first, const char *second) {
  return compare(first, second, SIZE_MAX, strncmp);
}

REDIRECTED int __partrace_strncasecmp(const char *first, const char *second, size_t limit) {
  return compare(first, second, limit, strncasecmp);
}

REDIRECTED int __partrace_strcasecmp(const char *first, const char *second) {
  return compare(first, second, SIZE_MAX, strncasecmp);
}

// Where a scan stopped, and what it saw there; reading that byte again would be another access.
struct stop {
  char *address;
  char byte;
};

static struct stop find_byte(const char *string, char byte) {
  struct access access = access_begin();
  const char *found = NULL;
  for (size_t offset = 0, piece; !found; offset += piece) {
    piece = scan_size(offset, SIZE_MAX);
    piece_of_one(&access, string + offset, piece, false);
    size_t length = strnlen(string + offset, piece);
    found = memchr(string + offset, byte, length);
    if (!found && length < piece)
      found = string + offset + length;
  }
  struct stop stop = {(char *)found, *found};
  access_end(&access);
  RACES(touch((uintptr_t)string, (size_t)(found - string) + 1, false));
  return stop;
}

REDIRECTED char *__partrace_strchrnul(const char *string, int byte) {
  return find_byte(string, (char)byte).address;
}

REDIRECTED char *__partrace_strchr(const char *string, int byte) {
  struct stop stop = find_byte(string, (char)byte);
  return stop.byte == (char)byte ? stop.address : NULL;
}

REDIRECTED char *__partrace_strrchr(const char *string, int byte) {
  return __partrace_memrchr(string, byte, __partrace_strlen(string) + 1);
}

// Stops at the terminator, or at the first byte whose membership of `set` is `stops_at_member`.
static struct stop find_by_set(const char *string, const char *set, bool stops_at_member) {
  bool stops[UCHAR_MAX + 1];
  memset(stops, !stops_at_member, sizeof stops);
  stops[0] = true;
  struct access access = access_begin();
  for (size_t offset = 0;; offset++) {
    if (offset % FIRST_SCAN_SIZE == 0)
      piece_of_one(&access, set + offset, FIRST_SCAN_SIZE, false);
    if (!set[offset])
      break;
    stops[(unsigned char)set[offset]] = stops_at_member;
  }
  size_t offset = 0;
  for (size_t checked = 0;; offset++) {
    if (offset == checked) {
      checked += scan_size(offset, SIZE_MAX);
      piece_of_one(&access, string + offset, checked - offset, false);
    }
    if (stops[(unsigned char)string[offset]])
      break;
  }
  struct stop stop = {(char *)string + offset, string[offset]};
  access_end(&access);
  RACES(touch((uintptr_t)string, offset + 1, false));
  return stop;
}

REDIRECTED size_t __partrace_strspn(const char *string, const char *set) {
  return find_by_set(string, set, false).address - string;
}

REDIRECTED size_t __partrace_strcspn(const char *string, const char *set) {
  return find_by_set(string, set, true).address - string;
}

REDIRECTED char *__partrace_strpbrk(const char *string, const char *set) {
  struct stop stop = find_by_set(string, set, true);
  return stop.byte ? stop.address : NULL;
}

// Searches windows that overlap by the needle's size. A needle that fills no group's range goes unchecked.
static void *search(const char *haystack, size_t limit, bool is_string, const char *needle,
                    size_t needle_size) {
  if (needle_size > PARTRACE_GROUP_RANGE_SIZE - PIECE_SIZE)
    return is_string ? strstr(haystack, needle) : memmem(haystack, limit, needle, needle_size);
  struct access access = access_begin();
  void *found = NULL;
  for (size_t offset = 0, piece; !found; offset += piece) {
    piece = scan_size(offset, SIZE_MAX);
    size_t window = smaller(piece + needle_size, limit - offset);
    struct partrace_range ranges[] = {{haystack + offset, window, false}, {needle, needle_size, false}};
    access_piece(&access, ranges, 2);
    size_t length = is_string ? strnlen(haystack + offset, window) : window;
    found = memmem(haystack + offset, length, needle, needle_size);
    if (length < piece + needle_size)
      break;
  }
  access_end(&access);
  return found;
}

REDIRECTED char *__partrace_strstr(const char *haystack, const char *needle) {
  return search(haystack, SIZE_MAX, true, needle, __partrace_strlen(needle));
}

REDIRECTED void *__partrace_memmem(const void *haystack, size_t size, const void *needle,
                                   size_t needle_size) {
  return search(haystack, size, false, needle, needle_size);
}
