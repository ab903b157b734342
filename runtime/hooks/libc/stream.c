// The turns of stdio streams, and flockfile.
#include "runtime/hooks/libc/stream.h"

#include <errno.h>
#include <stdlib.h>

enum { BUCKET_COUNT = 1021 };

static _Atomic(struct stream *) buckets[BUCKET_COUNT];
static struct lock adding_lock;

struct stream *stream_find(const FILE *file) {
  struct stream *stream = buckets[(uintptr_t)file % BUCKET_COUNT];
  while (stream && stream->file != file)
    stream = stream->next_in_bucket;
  return stream;
}

struct stream *stream_find_or_add(FILE *file) {
  struct stream *stream = stream_find(file);
  if (stream)
    return stream;
  lock_acquire(&adding_lock);
  stream = stream_find(file);
  if (!stream && (stream = calloc(1, sizeof *stream))) {
    stream->file = file;
    stream->next_in_bucket = buckets[(uintptr_t)file % BUCKET_COUNT];
    buckets[(uintptr_t)file % BUCKET_COUNT] = stream;
  }
  lock_release(&adding_lock);
  return stream;
}

// Returns the stream with its hook open, or null if the call passes through.
static struct stream *enter_hook(struct hook *hook, enum call_id call, FILE *file, uint64_t argument) {
  if (!file || !hook_enter(hook, call, file, argument))
    return NULL;
  stream_install_slots();
  struct stream *stream = stream_find_or_add(file);
  if (!stream)
    hook_leave(hook);
  return stream;
}

bool stream_has_turn(const struct stream *stream) { return stream->holder == pthread_self(); }

// The C library locks a stream for its own messages without a turn, and in a replay maybe too early. Returns
// how often this thread had locked it.
static unsigned release_early_lock(const struct stream *stream) {
  const struct {
    int word;
    int count;
    _Atomic pthread_t owner;
  } *lock = (void *)stream->file->_lock;
  unsigned count = 0;
  for (; !stream_has_turn(stream) && lock->owner == pthread_self(); count++)
    REAL(funlockfile)(stream->file);
  return count;
}

// Closes the hook. Returns 0 with the stream held, or EBUSY if the call may not wait for it.
static int take_turn(struct hook *hook, struct stream *stream, bool may_wait) {
  unsigned locks = hook_replaying() ? release_early_lock(stream) : 0;
  int result = hook_replaying() ? (int)hook_await(hook) : REAL(ftrylockfile)(stream->file);
  if (!hook_replaying() && result != 0 && may_wait) {
    hook_begin(hook, NULL);
    REAL(flockfile)(stream->file);
    result = 0;
  }
  if (result == 0)
    hook_follow(hook, &stream->turn);
  hook_end(hook, NULL, result);
  for (locks += hook_replaying() && result == 0; locks > 0; locks--)
    REAL(flockfile)(stream->file);
  if (result == 0 && stream->depth++ == 0)
    stream->holder = pthread_self();
  hook_leave(hook);
  if (result == 0)
    stream_evict_tenant(stream);
  return result;
}

// Closes the hook, if there is one. A signal's handler may run then, so the stream is unlocked before.
static void pass_turn(struct hook *hook, struct stream *stream) {
  if (hook)
    hook_pass(hook, &stream->turn);
  if (stream_has_turn(stream) && --stream->depth == 0)
    stream->holder = 0;
  REAL(funlockfile)(stream->file);
  if (hook)
    hook_leave(hook);
}

static void end_use(void *argument) {
  struct stream_use *use = argument;
  struct hook hook;
  pass_turn(hook_enter(&hook, use->call, use->stream->file, 0) ? &hook : NULL, use->stream);
}

bool stream_try(struct stream_use *use, enum call_id call, FILE *file, uint64_t argument, bool may_wait) {
  struct hook hook;
  use->call = call;
  use->stream = enter_hook(&hook, call, file, argument);
  if (!use->stream)
    return true;
  if (take_turn(&hook, use->stream, may_wait) != 0) {
    use->stream = NULL;
    return false;
  }
  _pthread_cleanup_push(&use->cleanup, end_use, use);
  return true;
}

void stream_enter(struct stream_use *use, enum call_id call, FILE *file, uint64_t argument) {
  stream_try(use, call, file, argument, true);
}

void stream_leave(struct stream_use *use) {
  if (use->stream)
    _pthread_cleanup_pop(&use->cleanup, true);
}

DEFINE_WRAPPER(void, flockfile, (FILE * file)) {
  struct hook hook;
  struct stream *stream = enter_hook(&hook, CALL_flockfile, file, 0);
  if (stream)
    take_turn(&hook, stream, true);
  else
    NEXT(flockfile)(file);
}

DEFINE_WRAPPER(int, ftrylockfile, (FILE * file)) {
  struct hook hook;
  struct stream *stream = enter_hook(&hook, CALL_ftrylockfile, file, 0);
  return stream ? take_turn(&hook, stream, false) : NEXT(ftrylockfile)(file);
}

DEFINE_WRAPPER(void, funlockfile, (FILE * file)) {
  struct hook hook;
  struct stream *stream = enter_hook(&hook, CALL_funlockfile, file, 0);
  if (stream) {
    hook_end(&hook, NULL, 0);
    pass_turn(&hook, stream);
  } else {
    NEXT(funlockfile)(file);
  }
}
