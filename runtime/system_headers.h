// Tells a library's source from the program's own, for the pass and for analyses.
#ifndef PARTRACE_SYSTEM_HEADERS_H
#define PARTRACE_SYSTEM_HEADERS_H

#include <string.h> // NOLINT(modernize-deprecated-headers): C includes this too

// The path after its include folder, or null for a file of the program. The C++ library of a toolchain may
// lie anywhere, and a program may lie under /usr/src.
static inline const char *system_header_name(const char *file) {
  const char *folder = strstr(file, "/include/");
  if (!folder)
    return folder;
  const char *name = folder + strlen("/include/");
  return strstr(folder, "/c++/") || strstr(file, "/usr/include/") == file ||
                 strstr(file, "/usr/local/include/") == file || strstr(file, "/usr/lib/") == file
             ? name
             : NULL; // NOLINT(modernize-use-nullptr)
}

#endif
