// The list of open streams, which fflush(NULL) and the flush at exit walk in the same order in every run.
#include "runtime/hooks/libc/stream.h"

#include <stdio_ext.h>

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

FILE *stream_enlist(FILE *file, bool has_descriptor) {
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

void stream_delist(const FILE *file) {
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
