// Opening and closing streams. The C library makes each FILE on /dev/null, and it then gets a descriptor
// from the wrapped open, which in replay need not exist.
#include "runtime/heap/heap.h"
#include "runtime/hooks/files/descriptors.h"
#include "runtime/hooks/files/open.h"
#include "runtime/hooks/files/transfer.h"
#include "runtime/hooks/libc/stream.h"
#include "runtime/order/access.h"
#include "runtime/os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BLANK_FILE "/dev/null"

// Not -1, which would mean that the FILE is closed.
enum { NO_DESCRIPTOR = -2 };
// Room for a FILE with its lock and its wide state.
enum { FILE_BLOCK_SIZE = 640 };

struct open_mode {
  int flags;
  char text[64]; // without the letters that only concern opening
};

static bool parse_mode(const char *text, struct open_mode *mode) {
  if (!*text || !strchr("rwa", *text)) {
    errno = EINVAL;
    return false;
  }
  size_t letters = strcspn(text, ",");
  mode->flags = *text == 'r' ? 0 : O_CREAT | (*text == 'w' ? O_TRUNC : O_APPEND);
  mode->flags |= memchr(text, '+', letters) ? O_RDWR : *text == 'r' ? O_RDONLY : O_WRONLY;
  mode->flags |= (memchr(text, 'x', letters) ? O_EXCL : 0) | (memchr(text, 'e', letters) ? O_CLOEXEC : 0);
  (void)snprintf(mode->text, sizeof mode->text, "%c%s%s", *text, mode->flags & O_RDWR ? "+" : "",
                 text + letters);
  return true;
}

// Others may get the block next, and must not find the C library's addresses in it.
static void free_block(void *block) {
  if (block)
    memset(block, 0, FILE_BLOCK_SIZE);
  free(block);
}

// Returns the FILE's block if the caller is to free that.
static void *close_blank(FILE *file) {
  void *block = heap_owns(file) ? file : NULL;
  __auto_type close_really = REAL(fclose);
  file->_fileno = NO_DESCRIPTOR;
  heap_lend(block, 0);
  close_really(file);
  heap_lend(NULL, 0);
  return block;
}

// A FILE without a descriptor: a new one, in the program's heap, or `old` reset.
static FILE *make_blank(const struct open_mode *mode, FILE *old) {
  void *block = !old && heap_is_available() ? heap_allocate(FILE_BLOCK_SIZE, 1, NULL) : NULL;
  struct hook hook;
  bool is_hooked = hook_enter(&hook, CALL_fopen, NULL, 0);
  if (old)
    old->_fileno = (int)OS_CALL(open, BLANK_FILE, O_RDONLY | O_CLOEXEC);
  __auto_type open_new = REAL(fopen);
  heap_lend(block, FILE_BLOCK_SIZE);
  FILE *file = old ? REAL(freopen)(BLANK_FILE, mode->text, old) : open_new(BLANK_FILE, mode->text);
  heap_lend(NULL, 0);
  if (file) {
    OS_CALL(close, file->_fileno);
    file->_fileno = NO_DESCRIPTOR;
  }
  if (!is_hooked)
    return file;
  // The process may have run out of descriptors, which replay would not.
  if (!file)
    hook_keep_errno(&hook);
  bool has_failed = hook_end(&hook, NULL, file ? 0 : -1) != 0;
  if (has_failed && file && !old)
    close_blank(file);
  hook_leave(&hook);
  if (has_failed)
    free_block(block);
  return has_failed ? NULL : file;
}

static void free_blank(FILE *file) {
  int error = errno;
  struct hook hook;
  bool is_hooked = hook_enter(&hook, CALL_fclose, NULL, 0);
  void *block = close_blank(file);
  if (is_hooked)
    hook_leave(&hook);
  free_block(block);
  errno = error;
}

static void seek_for_appending(int number, int flags) {
  int error = errno;
  if (flags & O_APPEND && flags & O_WRONLY)
    transfer_seek(number, 0, SEEK_END);
  errno = error;
}

static int open_for_stream(const char *path, const struct open_mode *mode) {
  int number = open_file(AT_FDCWD, path, mode->flags, DEFFILEMODE);
  if (number >= 0)
    seek_for_appending(number, mode->flags);
  return number;
}

static FILE *attach(FILE *file, int number) {
  if (number < 0) {
    free_blank(file);
    return NULL;
  }
  file->_fileno = number;
  return stream_enlist(file, true);
}

DEFINE_WRAPPER(FILE *, fopen, (const char *path, const char *mode_text)) {
  if (!wrapper_is_hooked(CALL_fopen))
    return NEXT(fopen)(path, mode_text);
  struct open_mode mode;
  FILE *file = parse_mode(mode_text, &mode) ? make_blank(&mode, NULL) : NULL;
  return file ? attach(file, open_for_stream(path, &mode)) : NULL;
}
WRAPPER_ALIAS(fopen64, fopen)

DEFINE_WRAPPER(FILE *, fdopen, (int number, const char *mode_text)) {
  if (!wrapper_is_hooked(CALL_fopen))
    return NEXT(fdopen)(number, mode_text);
  struct open_mode mode;
  long flags = parse_mode(mode_text, &mode) ? descriptors_control(number, F_GETFL, NULL) : -1;
  if (flags < 0)
    return NULL;
  if ((flags & O_ACCMODE) != O_RDWR && (flags & O_ACCMODE) != (mode.flags & O_ACCMODE)) {
    errno = EINVAL;
    return NULL;
  }
  if (mode.flags & ~flags & O_APPEND) {
    descriptors_control(number, F_SETFL, (void *)(flags | O_APPEND));
    seek_for_appending(number, mode.flags);
  }
  FILE *file = make_blank(&mode, NULL);
  return file ? attach(file, number) : NULL;
}

DEFINE_WRAPPER(FILE *, freopen, (const char *path, const char *mode_text, FILE *file)) {
  USE_STREAM(CALL_freopen, file, 0);
  if (!use.stream || !use.stream->is_recorded)
    return NEXT(freopen)(path, mode_text, file);
  struct open_mode mode;
  int old = file->_fileno;
  char same_file[32];
  (void)snprintf(same_file, sizeof same_file, "/proc/self/fd/%d", old);
  fflush_unlocked(file);
  bool is_blank = parse_mode(mode_text, &mode) && make_blank(&mode, file);
  int number = is_blank ? open_for_stream(path ? path : same_file, &mode) : -1;
  if (number >= 0 && old >= 0 && number != old) {
    descriptors_move(number, old, mode.flags & O_CLOEXEC);
    descriptors_close(number);
    number = old;
  } else if (number < 0 && old >= 0) {
    descriptors_close(old);
  }
  file->_fileno = number < 0 ? NO_DESCRIPTOR : number;
  return number < 0 ? NULL : file;
}
WRAPPER_ALIAS(freopen64, freopen)

// Flushes the stream, and makes the runtime forget it. Returns whether it was a recorded one.
static bool retire(struct stream *stream, int *result) {
  USE_STREAM(CALL_fclose, stream->file, 0);
  bool was_recorded = stream->is_recorded;
  if (was_recorded && __fpending(stream->file))
    *result = fflush_unlocked(stream->file);
  stream->is_recorded = false;
  stream->tenant = 0;
  stream->depth = use.stream ? 1 : 0; // a program may close a stream that it has locked
  return was_recorded;
}

DEFINE_WRAPPER(FILE *, open_memstream, (char **text, size_t *size)) {
  FILE *file = NEXT(open_memstream)(text, size);
  struct hook hook;
  if (!file || !hook_enter(&hook, CALL_fopen, NULL, 0))
    return file;
  struct stream *stream = stream_find_or_add(file);
  if (stream) {
    stream->text = text;
    stream->text_size = size;
  }
  hook_leave(&hook);
  return file;
}

// The text of a stream from open_memstream is now the program's, so it moves into the program's heap.
static int close_without_descriptor(struct stream *stream) {
  char **text = stream->text;
  const size_t *size = stream->text_size;
  stream->text = NULL;
  int result = REAL(fclose)(stream->file);
  char *copy = text && *text && heap_is_available() ? heap_allocate(*size + 1, 1, NULL) : NULL;
  if (copy) {
    access_copy_out(copy, *text, *size + 1);
    free(*text);
    *text = copy;
  }
  return result;
}

DEFINE_WRAPPER(int, fclose, (FILE * file)) {
  struct hook hook;
  struct stream *stream = stream_find(file);
  bool is_hooked = hook_enter(&hook, CALL_fclose, NULL, 0);
  if (is_hooked) {
    stream = stream_find_or_add(file);
    hook_leave(&hook);
  }
  int result = 0;
  if (!stream)
    return NEXT(fclose)(file);
  stream_delist(file);
  if (!retire(stream, &result))
    return close_without_descriptor(stream);
  int number = file->_fileno;
  free_blank(file);
  // Unrecorded in a replay, the number may be a library's.
  return (is_hooked || !hook_replaying()) && descriptors_close(number) != 0 ? EOF : result;
}

// These have no descriptor, but fflush(NULL) must find them.
DEFINE_WRAPPER(FILE *, fmemopen, (void *memory, size_t size, const char *mode)) {
  return stream_enlist(NEXT(fmemopen)(memory, size, mode), false);
}

DEFINE_WRAPPER(FILE *, fopencookie, (void *cookie, const char *mode, cookie_io_functions_t functions)) {
  return stream_enlist(NEXT(fopencookie)(cookie, mode, functions), false);
}

DEFINE_WRAPPER(FILE *, setmntent, (const char *path, const char *mode)) { return wrapper_fopen(path, mode); }

DEFINE_WRAPPER(int, endmntent, (FILE * file)) {
  if (file)
    wrapper_fclose(file);
  return 1;
}
