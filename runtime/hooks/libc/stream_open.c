// Opening and closing streams. The C library makes each FILE on /dev/null, and it then gets a descriptor
// from the wrapped open, which in replay need not exist.
#include "runtime/hooks/files/descriptors.h"
#include "runtime/hooks/files/open.h"
#include "runtime/hooks/files/transfer.h"
#include "runtime/hooks/libc/stream.h"
#include "runtime/os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BLANK_FILE "/dev/null"

// Not -1, which would mean that the FILE is closed.
enum { NO_DESCRIPTOR = -2 };

// The program's streams, latest first. The turn of a FILE that serves for nothing else guards the list.
static struct stream *open_streams;
static FILE *list_guard;

void stream_start_list(void) {
  list_guard = REAL(fopencookie)(NULL, "r", (cookie_io_functions_t){0});
  FILE *standard[] = {stdin, stdout, stderr};
  for (size_t i = 0; i < 3; i++) {
    struct stream *stream = stream_find_or_add(standard[i]);
    if (stream) {
      stream->is_recorded = true;
      stream->next_open = open_streams;
      open_streams = stream;
    }
  }
}

static FILE *enlist(FILE *file, bool has_descriptor) {
  struct hook hook;
  if (!file || !hook_enter(&hook, CALL_fopen, NULL, 0))
    return file;
  stream_install_slots();
  struct stream *stream = stream_find_or_add(file);
  hook_leave(&hook);
  USE_STREAM(CALL_fopen, list_guard, 0);
  if (stream && use.stream) {
    stream->is_recorded = has_descriptor;
    stream->next_open = open_streams;
    open_streams = stream;
  }
  return file;
}

static void delist(const FILE *file) {
  USE_STREAM(CALL_fclose, list_guard, 0);
  if (!use.stream)
    REAL(flockfile)(list_guard);
  struct stream **link = &open_streams;
  while (*link && (*link)->file != file)
    link = &(*link)->next_open;
  if (*link)
    *link = (*link)->next_open;
  if (!use.stream)
    REAL(funlockfile)(list_guard);
}

int stream_flush_all(bool may_wait) {
  USE_STREAM(CALL_fflush, list_guard, 0);
  if (!use.stream)
    return may_wait ? REAL(fflush)(NULL) : 0;
  int result = 0;
  for (const struct stream *stream = open_streams; stream; stream = stream->next_open) {
    struct stream_use turn;
    if (!__fwritable(stream->file) || !stream_try(&turn, CALL_fflush, stream->file, 0, may_wait))
      continue;
    if (__fpending(stream->file))
      result |= fflush_unlocked(stream->file);
    stream_leave(&turn);
  }
  return result;
}

DEFINE_WRAPPER(int, fflush, (FILE * file)) {
  if (!file)
    return stream_flush_all(true);
  USE_STREAM(CALL_fflush, file, 0);
  return NEXT(fflush)(file);
}

struct mode {
  int flags;
  char text[64]; // without the letters that only concern opening
};

static bool parse_mode(const char *text, struct mode *mode) {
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

// A FILE without a descriptor: a new one, or `old` reset.
static FILE *make_blank(const struct mode *mode, FILE *old) {
  struct hook hook;
  bool is_hooked = hook_enter(&hook, CALL_fopen, NULL, 0);
  if (old)
    old->_fileno = (int)OS_CALL(open, BLANK_FILE, O_RDONLY | O_CLOEXEC);
  FILE *file = old ? REAL(freopen)(BLANK_FILE, mode->text, old) : REAL(fopen)(BLANK_FILE, mode->text);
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
  hook_leave(&hook);
  return has_failed ? NULL : file;
}

static void free_blank(FILE *file) {
  int error = errno;
  struct hook hook;
  bool is_hooked = hook_enter(&hook, CALL_fclose, NULL, 0);
  file->_fileno = NO_DESCRIPTOR;
  REAL(fclose)(file);
  if (is_hooked)
    hook_leave(&hook);
  errno = error;
}

static void seek_for_appending(int number, int flags) {
  int error = errno;
  if (flags & O_APPEND && flags & O_WRONLY)
    transfer_seek(number, 0, SEEK_END);
  errno = error;
}

static int open_for_stream(const char *path, const struct mode *mode) {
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
  return enlist(file, true);
}

DEFINE_WRAPPER(FILE *, fopen, (const char *path, const char *mode_text)) {
  if (!wrapper_is_hooked(CALL_fopen))
    return NEXT(fopen)(path, mode_text);
  struct mode mode;
  FILE *file = parse_mode(mode_text, &mode) ? make_blank(&mode, NULL) : NULL;
  return file ? attach(file, open_for_stream(path, &mode)) : NULL;
}
WRAPPER_ALIAS(fopen64, fopen)

DEFINE_WRAPPER(FILE *, fdopen, (int number, const char *mode_text)) {
  if (!wrapper_is_hooked(CALL_fopen))
    return NEXT(fdopen)(number, mode_text);
  struct mode mode;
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
  struct mode mode;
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

DEFINE_WRAPPER(int, fclose, (FILE * file)) {
  struct hook hook;
  struct stream *stream = stream_find(file);
  bool is_hooked = hook_enter(&hook, CALL_fclose, NULL, 0);
  if (is_hooked) {
    stream = stream_find_or_add(file);
    hook_leave(&hook);
  }
  int result = 0;
  if (stream)
    delist(file);
  if (!stream || !retire(stream, &result))
    return NEXT(fclose)(file);
  int number = file->_fileno;
  free_blank(file);
  // Unrecorded in a replay, the number may be a library's.
  return (is_hooked || !hook_replaying()) && descriptors_close(number) != 0 ? EOF : result;
}

// These have no descriptor, but fflush(NULL) must find them.
DEFINE_WRAPPER(FILE *, fmemopen, (void *memory, size_t size, const char *mode)) {
  return enlist(NEXT(fmemopen)(memory, size, mode), false);
}

DEFINE_WRAPPER(FILE *, fopencookie, (void *cookie, const char *mode, cookie_io_functions_t functions)) {
  return enlist(NEXT(fopencookie)(cookie, mode, functions), false);
}

DEFINE_WRAPPER(FILE *, setmntent, (const char *path, const char *mode)) { return wrapper_fopen(path, mode); }

DEFINE_WRAPPER(int, endmntent, (FILE * file)) {
  if (file)
    wrapper_fclose(file);
  return 1;
}
