#include "runtime/hooks/files/names.h"

#include "runtime/hooks/files/host.h"
#include "runtime/log/definitions.h"
#include "runtime/os/system.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define OUTSIDE_FOLDER "_root"

char *names_copy(struct bytes name, char buffer[PATH_MAX]) {
  (void)snprintf(buffer, PATH_MAX, "%.*s", (int)name.size, name.size ? name.data : "");
  return buffer;
}

struct bytes names_path_of_descriptor(int number, char buffer[PATH_MAX]) {
  char link[48];
  struct stat status = {0};
  (void)snprintf(link, sizeof link, "/proc/thread-self/fd/%d", number);
  OS_CALL(fstat, number, &status);
  long length = status.st_nlink ? OS_CALL(readlink, link, buffer, PATH_MAX - 1) : 0;
  buffer[length > 0 && *buffer == '/' ? length : 0] = '\0';
  return text_of(buffer);
}

// Turns the absolute path in the buffer into a name.
static struct bytes name_in_place(char buffer[PATH_MAX]) {
  size_t length = strlen(buffer);
  size_t base = strlen(host->directory);
  size_t prefix = strlen(OUTSIDE_FOLDER);
  if (length > base && strncmp(buffer, host->directory, base) == 0 && (base == 1 || buffer[base] == '/')) {
    size_t start = base + (base > 1);
    memmove(buffer, buffer + start, length - start + 1);
  } else if (length && length + prefix < PATH_MAX) {
    memmove(buffer + prefix, buffer, length + 1);
    memcpy(buffer, OUTSIDE_FOLDER, prefix); // NOLINT(bugprone-not-null-terminated-result)
  } else {
    *buffer = '\0';
  }
  return text_of(buffer);
}

struct bytes names_of_descriptor(int number, char buffer[PATH_MAX]) {
  names_path_of_descriptor(number, buffer);
  return name_in_place(buffer);
}

static size_t resolve(int folder, const char *path, char buffer[PATH_MAX]) {
  int found = (int)OS_CALL(openat, folder, path, O_PATH | O_CLOEXEC);
  size_t length = names_path_of_descriptor(found, buffer).size;
  OS_CALL(close, found);
  return length;
}

struct bytes names_of_path(int folder, const char *path, bool follows, char buffer[PATH_MAX]) {
  if (!path || !*path)
    return names_of_descriptor(folder, buffer);
  if (follows && resolve(folder, path, buffer))
    return name_in_place(buffer);
  size_t end = strlen(path);
  while (end && path[end - 1] == '/')
    end--;
  size_t start = end;
  while (start && path[start - 1] != '/')
    start--;
  (void)snprintf(buffer, PATH_MAX, "%.*s.", (int)start, path);
  size_t length = resolve(folder, buffer, buffer);
  if (length)
    (void)snprintf(buffer + length, PATH_MAX - length, "%s%.*s", length > 1 ? "/" : "", (int)(end - start),
                   path + start);
  return name_in_place(buffer);
}
