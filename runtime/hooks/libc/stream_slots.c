// glibc's stdio makes its system calls through tables of function pointers, not through the public symbols.
// This file replaces those slots, which it finds by their exported contents.
#include "runtime/hooks/files/transfer.h"
#include "runtime/hooks/libc/stream.h"
#include "runtime/os/system.h"
#include "runtime/replay/recording.h"

#include <errno.h>
#include <stdio_ext.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

ssize_t _IO_file_write(FILE *file, const void *data, ssize_t size);
ssize_t _IO_file_read(FILE *file, void *buffer, ssize_t size);
off_t _IO_file_seek(FILE *file, off_t offset, int whence);
int _IO_file_stat(FILE *file, void *status);
int _IO_file_underflow(FILE *file);
int _IO_file_sync(FILE *file);
void _IO_doallocbuf(FILE *file);

enum { SLOT_COUNT = 21, PSEUDO_TERMINAL_MAJOR = 136 };

static bool is_recorded(const FILE *file) {
  const struct stream *stream = stream_find(file);
  return stream && stream->is_recorded;
}

static ssize_t write_through(FILE *file, const void *data, ssize_t size) {
  ssize_t done = (ssize_t)transfer_write_all(file->_fileno, data, size);
  if (done < size)
    file->_flags |= _IO_ERR_SEEN;
  if (file->_offset >= 0)
    file->_offset += done;
  return done;
}

// The messages of warn, error, assert or getopt pass no wrapper. Their stream has no buffer, so it is enough
// that each piece takes the turn here.
static ssize_t write_slot(FILE *file, const void *data, ssize_t size) {
  if (!is_recorded(file))
    return REAL(_IO_file_write)(file, data, size);
  if (!(file->_flags & STREAM_UNBUFFERED) || file->_mode > 0 || stream_has_turn(stream_find(file)))
    return write_through(file, data, size);
  // Other threads may use the FILE before the turn comes, and must not find this byte in it.
  char byte = file->_shortbuf[0];
  file->_IO_write_ptr = file->_IO_write_base;
  USE_STREAM(CALL_fwrite, file, 0);
  return write_through(file, data == file->_shortbuf ? &byte : data, size);
}

// A use that is not recorded must not reach the kernel in a replay, where the number means something else.
static ssize_t read_slot(FILE *file, void *buffer, ssize_t size) {
  if (!is_recorded(file))
    return REAL(_IO_file_read)(file, buffer, size);
  if (!wrapper_is_hooked(CALL_read)) {
    hook_unsupported("reading a stream in a library's callback or thread");
    if (recording.control)
      return 0;
  }
  return transfer_read(file->_fileno, buffer, size, AT_POSITION, 0);
}

// At exit glibc seeks back over unread input.
static off_t seek_slot(FILE *file, off_t offset, int whence) {
  if (!is_recorded(file))
    return REAL(_IO_file_seek)(file, offset, whence);
  if (wrapper_is_hooked(CALL_lseek) || !recording.control)
    return transfer_seek(file->_fileno, offset, whence);
  errno = ESPIPE;
  return -1;
}

// Before it reads a terminal, glibc flushes a prompt from stdout. That needs stdout's turn.
static int underflow_slot(FILE *file) {
  if (!is_recorded(file))
    return REAL(_IO_file_underflow)(file);
  _IO_doallocbuf(file);
  int interactive = file->_flags & (STREAM_UNBUFFERED | STREAM_LINE_BUFFERED);
  if (interactive) {
    USE_STREAM(CALL_fflush, stdout, 0);
    if (__flbf(stdout) && __fpending(stdout))
      fflush_unlocked(stdout);
  }
  file->_flags &= ~interactive;
  int byte = REAL(_IO_file_underflow)(file);
  file->_flags |= interactive;
  return byte;
}

// Before its message, error flushes stdout without passing the wrapper.
static int sync_slot(FILE *file) {
  if (!is_recorded(file) || stream_has_turn(stream_find(file)))
    return REAL(_IO_file_sync)(file);
  USE_STREAM(CALL_fflush, file, 0);
  return REAL(_IO_file_sync)(file);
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
} replacements[] = {{"_IO_file_write", write_slot}, {"_IO_file_read", read_slot},
                    {"_IO_file_seek", seek_slot},   {"_IO_file_stat", stat_slot},
                    {"_IO_file_sync", sync_slot},   {"_IO_file_underflow", underflow_slot}};

// A wide stream has its own forms of the last two.
enum { NARROW_SLOTS = sizeof replacements / sizeof *replacements, WIDE_SLOTS = NARROW_SLOTS - 2 };

// The pages stay writable, because some builds of glibc keep variables in them.
static bool patch_table(void **slots, size_t count) {
  char *page = __builtin_align_down((char *)slots, getpagesize());
  if (OS_CALL(mprotect, page, (char *)(slots + SLOT_COUNT) - page, PROT_READ | PROT_WRITE) != 0)
    return false;
  size_t patched = 0;
  for (size_t i = 0; i < count; i++) {
    void *original = real_lookup(replacements[i].original);
    for (void **slot = slots; slot < slots + SLOT_COUNT; slot++) {
      if (*slot == original) {
        *slot = replacements[i].replacement;
        patched++;
      }
    }
  }
  return patched == count;
}

static void install(void) {
  stream_start_list();
  if (!patch_table(real_lookup("_IO_file_jumps"), NARROW_SLOTS) ||
      !patch_table(real_lookup("_IO_wfile_jumps"), WIDE_SLOTS))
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
