// glibc's stdio makes its system calls through tables of function pointers, not through the public symbols.
// This file replaces those slots, which it finds by their exported contents.
#include "runtime/hooks/libc/stream.h"
#include "runtime/hooks/libc/write.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

ssize_t _IO_file_write(FILE *file, const void *data, ssize_t size);
int _IO_file_stat(FILE *file, void *status);

enum { SLOT_COUNT = 21, PSEUDO_TERMINAL_MAJOR = 136 };

static bool is_recorded(const FILE *file) {
  const struct stream *stream = stream_find(file);
  return stream && stream->is_recorded;
}

static ssize_t write_slot(FILE *file, const void *data, ssize_t size) {
  if (!is_recorded(file))
    return REAL(_IO_file_write)(file, data, size);
  ssize_t done = (ssize_t)write_for_stream(file->_fileno, data, size);
  if (done < size)
    file->_flags |= _IO_ERR_SEEN;
  if (file->_offset >= 0)
    file->_offset += done;
  return done;
}

// Decides a stream's buffer size and mode. glibc asks the kernel whether a character device is a terminal
// unless its number says so, so the answer is folded into the status.
static int stat_slot(FILE *file, struct stat *status) {
  if (!is_recorded(file))
    return REAL(_IO_file_stat)(file, status);
  if (fstat(file->_fileno, status) != 0)
    return -1;
  if (S_ISCHR(status->st_mode) && isatty(file->_fileno))
    status->st_rdev = makedev(PSEUDO_TERMINAL_MAJOR, 0);
  else if (S_ISCHR(status->st_mode))
    status->st_mode = S_IFIFO;
  return 0;
}

static const struct {
  const char *original;
  void *replacement;
} replacements[] = {{"_IO_file_write", write_slot}, {"_IO_file_stat", stat_slot}};

// The pages stay writable, because some builds of glibc keep variables in them.
static bool patch_table(void **slots) {
  char *page = __builtin_align_down((char *)slots, getpagesize());
  if (mprotect(page, (char *)(slots + SLOT_COUNT) - page, PROT_READ | PROT_WRITE) != 0)
    return false;
  size_t patched = 0;
  for (size_t i = 0; i < sizeof replacements / sizeof *replacements; i++) {
    void *original = real_lookup(replacements[i].original);
    for (void **slot = slots; slot < slots + SLOT_COUNT; slot++) {
      if (*slot == original) {
        *slot = replacements[i].replacement;
        patched++;
      }
    }
  }
  return patched == sizeof replacements / sizeof *replacements;
}

static void install(void) {
  FILE *standard[] = {stdin, stdout, stderr};
  for (size_t i = 0; i < 3; i++) {
    struct stream *stream = stream_find_or_add(standard[i]);
    if (stream)
      stream->is_recorded = true;
  }
  if (!patch_table(real_lookup("_IO_file_jumps")) || !patch_table(real_lookup("_IO_wfile_jumps")))
    hook_unsupported("this C library's stdio");
}

void stream_install_slots(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  REAL(pthread_once)(&once, install);
}

// Inline forms such as putc_unlocked reach the slots without passing a wrapper.
__attribute__((constructor(101))) static void install_at_start(void) {
  struct hook hook;
  if (hook_enter(&hook, CALL_setvbuf, NULL, 0)) {
    stream_install_slots();
    hook_leave(&hook);
  }
}
