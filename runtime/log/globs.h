// Lists of globs, as the runtime's options and the commands that choose functions take them.
#ifndef PARTRACE_LOG_GLOBS_H
#define PARTRACE_LOG_GLOBS_H

#include <fnmatch.h>
#include <stdbool.h>
#include <string.h>

enum { GLOB_MAX_SIZE = 1024 };

// Skips separators, and returns the length of the glob that follows.
static inline size_t globs_next(const char **globs) {
  *globs += strspn(*globs, ", \t");
  return strcspn(*globs, ", \t");
}

// A C++ function also goes by its name without the parameters.
static inline bool glob_matches(const char *glob, size_t length, const char *text) {
  static const char parameters[] = "(*";
  char pattern[GLOB_MAX_SIZE + sizeof parameters];
  if (length > GLOB_MAX_SIZE)
    return false;
  char *end = mempcpy(pattern, glob, length);
  *end = '\0';
  if (fnmatch(pattern, text, 0) == 0)
    return true;
  memcpy(end, parameters, sizeof parameters);
  return fnmatch(pattern, text, 0) == 0;
}

#endif
