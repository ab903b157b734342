// Writes to standard output and error are ordered and hashed.
#include "runtime/hooks/libc/write.h"

#include "runtime/hooks/libc/input.h"
#include "runtime/hooks/libc/snapshot.h"

#include <sys/stat.h>
#include <unistd.h>

static struct recorded_lock console;

DEFINE_WRAPPER(ssize_t, write, (int number, const void *data, size_t size)) {
  if ((number != STDOUT_FILENO && number != STDERR_FILENO) || !wrapper_is_hooked(CALL_write))
    return NEXT(write)(number, data, size);
  struct snapshot bytes;
  snapshot_take(&bytes, data, size);
  struct hook hook;
  bool is_hooked = hook_enter(&hook, CALL_write, NULL, hook_hash(bytes.data, size));
  if (is_hooked) {
    hook_begin(&hook, NULL);
    hook_lock(&hook, &console);
  }
  ssize_t result = NEXT(write)(number, bytes.data, size);
  if (is_hooked) {
    hook_unlock(&hook, &console);
    hook_end(&hook, NULL, 0);
    hook_leave(&hook);
  }
  snapshot_free(&bytes);
  return result;
}

size_t write_for_stream(int number, const void *data, size_t size) {
  size_t done = 0;
  for (ssize_t count;
       done < size && (count = wrapper_write(number, (const char *)data + done, size - done)) >= 0;)
    done += count;
  return done;
}

// clang-format off
INPUT(int, isatty, (int number), (number), 0, )
INPUT(int, fstat, (int number, struct stat *status), (number, status), 0, INPUT_FILLS(status, sizeof *status))
// clang-format on
