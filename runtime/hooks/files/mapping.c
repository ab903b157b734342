// Mappings of files. Replay maps the copy if the mapping is shared and the descriptor may write, and
// otherwise fills anonymous memory.
#include "runtime/hooks/files/content.h"
#include "runtime/hooks/files/descriptors.h"
#include "runtime/hooks/files/files.h"
#include "runtime/hooks/files/queue.h"
#include "runtime/hooks/libc/redirected.h"
#include "runtime/log/format.h"
#include "runtime/os/system.h"
#include "runtime/process/options.h"

#include <sys/mman.h>
#include <sys/sysmacros.h>

// Returns how many of the mapping's bytes lie within the file.
static uint64_t examine(int number, size_t size, off_t offset, bool is_copied) {
  enum { BLOCK_SIZE = 512, MEMORY_DEVICES = 1, ZERO_DEVICE = 5 };
  struct stat status = {0};
  OS_CALL(fstat, number, &status);
  if (!S_ISREG(status.st_mode) && status.st_rdev != makedev(MEMORY_DEVICES, ZERO_DEVICE))
    hook_unsupported("mmap of a device");
  if (is_copied && (uint64_t)status.st_blocks * BLOCK_SIZE > options_size(options.max_input))
    hook_unsupported("a shared mapping of a writable file past max_input");
  uint64_t rest = status.st_size > offset ? status.st_size - offset : 0;
  return smaller(rest, __builtin_align_up(size, OS_PAGE_SIZE));
}

static void map_in_replay(void *address, size_t size, int protection, int flags, int copy, off_t offset) {
  long mapped = OS_CALL(mmap, address, size, protection, flags | MAP_FIXED | MAP_NORESERVE, copy, offset);
  if (mapped >= 0)
    return;
  os_message("cannot replay the mapping of a file: %s", os_error_text((int)mapped));
  os_exit(STATUS_BAD_TRACE);
}

static void fill(struct hook *hook, void *address, size_t size, int protection, int number, off_t offset) {
  uint64_t filled = hook_replaying() ? 0 : examine(number, size, offset, false);
  hook_data(hook, &filled, sizeof filled);
  if (hook_replaying())
    map_in_replay(address, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  content_transfer_mapping(hook, number, address, offset, filled);
  if (hook_replaying())
    OS_CALL(mprotect, address, size, protection);
}

void files_map(struct hook *hook, void *address, size_t size, int protection, int flags, int number,
               off_t offset) {
  struct target target = descriptors_duplicate(hook, number);
  if (target.kind == TARGET_FILE && (flags & MAP_TYPE) != MAP_PRIVATE) {
    // The copy must first have all that was written before.
    queue_enter(hook, target.queue);
    if (hook_replaying())
      map_in_replay(address, size, protection, MAP_SHARED, target.copy, offset);
    else
      examine(number, size, offset, true);
    queue_leave(hook, target.queue);
  } else {
    fill(hook, address, size, protection, number, offset);
  }
  descriptors_discard(target);
}

INPUT(int, msync, (void *address, size_t size, int flags), (address, size, flags), size, INPUT_WAITS)
