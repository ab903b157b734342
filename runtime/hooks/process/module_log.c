#include "runtime/hooks/process/module_log.h"

#include "runtime/hooks/process/module_notes.h"
#include "runtime/log/definitions.h"
#include "runtime/log/format.h"
#include "runtime/log/writer.h"
#include "runtime/os/system.h"
#include "runtime/probes/model.h"
#include "runtime/process/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { MAX_BUILD_ID = 64 };

static int copy_file(const char *source_path, int destination) {
  struct stat status = {0};
  int source = os_open(source_path, O_RDONLY);
  long result = source < 0 ? source : OS_CALL(fstat, source, &status);
  if (result == 0 && !os_file_may_reach((uint64_t)status.st_size))
    result = -EFBIG;
  for (long left = status.st_size; result >= 0 && left > 0; left -= result)
    if ((result = OS_CALL(sendfile, destination, source, NULL, left)) == 0)
      result = -EIO;
  OS_CALL(close, source);
  return result < 0 ? (int)result : 0;
}

// One rank makes the copy. It gets its name only once it is whole.
static void keep_copy(const char *source, const char *name) {
  static char path[PATH_MAX], draft[PATH_MAX];
  (void)snprintf(path, sizeof path, "%s/" TRACE_MODULE_FOLDER, folder_path());
  OS_CALL(mkdir, path, 0700);
  (void)snprintf(path, sizeof path, "%s/" TRACE_MODULE_FOLDER "/%s", folder_path(), name);
  (void)snprintf(draft, sizeof draft, "%s/" TRACE_MODULE_FOLDER "/%s.part", folder_path(), name);
  int descriptor = OS_CALL(access, path, F_OK) == 0 ? -EEXIST : os_open(draft, O_WRONLY | O_CREAT | O_EXCL);
  if (descriptor == -EEXIST)
    return;
  int error = descriptor < 0 ? descriptor : copy_file(source, descriptor);
  OS_CALL(fchmod, descriptor, 0700);
  OS_CALL(close, descriptor);
  if (!error)
    error = (int)OS_CALL(rename, draft, path);
  if (error) {
    OS_CALL(unlink, draft);
    writer_stop("cannot keep a copy of %s in %s: %s", source, folder_path(), os_error_text(error));
  }
}

// A library keeps the name that it was loaded by, which replay must supply again.
static void find_path(const struct dl_phdr_info *info, char *path) {
  long size = 0;
  if (!*info->dlpi_name && getauxval(AT_BASE)) {
    size = OS_CALL(readlink, "/proc/self/exe", path, PATH_MAX - 1);
    path[size > 0 ? size : 0] = '\0';
    return;
  }
  const char *name = *info->dlpi_name ? info->dlpi_name : (const char *)getauxval(AT_EXECFN);
  if (*name != '/' && (size = OS_CALL(getcwd, path, PATH_MAX / 2)) > 0)
    path[size - 1] = '/';
  size = size > 0 ? size : 0;
  (void)snprintf(path + size, (size_t)(PATH_MAX - size), "%s", name);
}

void module_log(const struct dl_phdr_info *info, uintptr_t start, uintptr_t end, bool is_instrumented) {
  static char path[PATH_MAX];
  char copy[2 * MAX_BUILD_ID + 1] = "";
  find_path(info, path);
  struct bytes id = module_notes_find(info, "GNU", NT_GNU_BUILD_ID);
  if (is_instrumented) {
    uint64_t path_hash = XXH3_64bits(path, strlen(path));
    struct bytes name =
        id.size && id.size <= MAX_BUILD_ID ? id : (struct bytes){(char *)&path_hash, sizeof path_hash};
    for (size_t i = 0; i < name.size; i++)
      (void)snprintf(copy + 2 * i, 3, "%02x", (uint8_t)name.data[i]);
    keep_copy(!*info->dlpi_name && getauxval(AT_BASE) ? "/proc/self/exe" : path, copy);
  }
  writer_append_process(
      EVENT_module,
      &(struct event_module){.path = text_of(path),
                             .bias = info->dlpi_addr,
                             .start = start,
                             .end = end,
                             .build_id = id,
                             .instrumented = is_instrumented | module_notes_unchecked_parts(info),
                             .copy = text_of(copy)});
  model_log(info);
}
