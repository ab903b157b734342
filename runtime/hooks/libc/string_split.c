// Splitting strings with checks. strtok's hidden position is shared memory like any other.
#include "runtime/hooks/libc/redirected.h"

static char *load(char *const *position) {
  char *value = NULL;
  access_copy_in((void *)&value, (const void *)position, sizeof value);
  return value;
}

static void store(char **position, char *value) {
  access_copy_out((void *)position, (const void *)&value, sizeof value);
}

// Terminates the string at `end`. False if it ended there anyway.
static bool cut(char *end) {
  __attribute__((cleanup(access_end))) struct access access = access_begin();
  piece_of_one(&access, end, 1, true);
  bool has_more = *end;
  if (has_more)
    *end = '\0';
  return has_more;
}

REDIRECTED char *__partrace_strtok_r(char *string, const char *delimiters, char **position) {
  char *token = string ? string : load(position);
  token += __partrace_strspn(token, delimiters);
  char *end = token + __partrace_strcspn(token, delimiters);
  store(position, cut(end) ? end + 1 : end);
  return end == token ? NULL : token;
}

REDIRECTED char *__partrace_strtok(char *string, const char *delimiters) {
  static struct {
    _Alignas(PARTRACE_LINE_SIZE) char *position;
  } state;
  return __partrace_strtok_r(string, delimiters, &state.position);
}

REDIRECTED char *__partrace_strsep(char **position, const char *delimiters) {
  char *token = load(position);
  if (token) {
    char *end = token + __partrace_strcspn(token, delimiters);
    store(position, cut(end) ? end + 1 : NULL);
  }
  return token;
}
