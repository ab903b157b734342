// Follows clang's rules, which are not the shell's: a backslash escapes inside both kinds of quotes, there
// are no comments, and a name that is no readable file stays an argument.
#include "driver/pclang/response.h"

#include "driver/pclang/fail.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>

enum { MAX_NESTING = 32, MAX_FILES = 65536 };

// Returns the next argument and moves `*cursor` past it, or returns null at the end.
static char *next_argument(const char **cursor) {
  GString *argument = g_string_new(NULL);
  char quote = 0;
  const char *at = *cursor;
  for (; *at; at++) {
    if (*at == '\\' && at[1]) {
      g_string_append_c(argument, *++at);
    } else if (*at == quote) {
      quote = 0;
    } else if (!quote && (*at == '"' || *at == '\'')) {
      quote = *at;
    } else if (quote || !strchr(" \t\r\n", *at)) {
      g_string_append_c(argument, *at);
    } else if (argument->len) {
      break;
    }
  }
  *cursor = at;
  return g_string_free(argument, argument->len == 0);
}

static void expand(GPtrArray *arguments, char *argument, int depth) {
  static int files;
  g_autofree char *text = NULL;
  if (argument[0] != '@' || !g_file_get_contents(argument + 1, &text, NULL, NULL)) {
    g_ptr_array_add(arguments, argument);
    return;
  }
  if (depth == MAX_NESTING)
    fail("response file '%s' is nested more than %d deep; does it include itself?", argument + 1,
         MAX_NESTING);
  if (++files > MAX_FILES)
    fail("more than %d response files, at '%s'", MAX_FILES, argument + 1);
  static const char byte_order_mark[] = "\xef\xbb\xbf";
  const char *cursor = g_str_has_prefix(text, byte_order_mark) ? text + strlen(byte_order_mark) : text;
  for (char *inner = next_argument(&cursor); inner; inner = next_argument(&cursor))
    expand(arguments, inner, depth + 1);
}

void response_expand(GPtrArray *arguments, char *argument) { expand(arguments, argument, 0); }

char *response_create(char *const *arguments) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (; *arguments; arguments++) {
    for (const char *at = *arguments; *at; at++)
      g_string_append_c(g_string_append_c(text, '\\'), *at);
    g_string_append_c(text, '\n');
  }
  const int descriptor = memfd_create("pclang-arguments", 0);
  if (descriptor < 0 || dprintf(descriptor, "%s", text->str) < 0)
    fail("cannot write a response file: %s", g_strerror(errno));
  return g_strdup_printf("@/proc/self/fd/%d", descriptor);
}
