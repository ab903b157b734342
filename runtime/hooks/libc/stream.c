// The turns of stdio streams, and flockfile.
#include "runtime/hooks/libc/stream.h"

#include "runtime/hooks/libc/redirected.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>

enum { BUCKET_COUNT = 1021, NO_TENANT = 0 };

static _Atomic(struct stream *) buckets[BUCKET_COUNT];
static struct lock adding_lock;

static _Atomic uint64_t tenant_count;
static _Thread_local uint64_t own_tenant;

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

// The caller holds the stream.
static void set_tenant(struct stream *stream, uint64_t tenant) {
  stream->is_changing_tenant = true;
  struct access access = access_begin();
  piece_of_one(&access, stream->file, 1, true);
  stream->tenant = tenant;
  stream->is_changing_tenant = false;
  access_end(&access);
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
  if (result == 0 && stream->tenant != NO_TENANT && stream->tenant != own_tenant)
    set_tenant(stream, NO_TENANT);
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

// What a tenant may do without the C library. False if the buffer does not allow it.
typedef bool shortcut(FILE *file, int *value);

static bool get_from_buffer(FILE *file, int *byte) {
  if (file->_IO_read_ptr >= file->_IO_read_end)
    return false;
  *byte = (unsigned char)*file->_IO_read_ptr++;
  return true;
}

static bool put_into_buffer(FILE *file, int *byte) {
  if (file->_IO_write_ptr >= file->_IO_write_end)
    return false;
  *file->_IO_write_ptr++ = (char)*byte;
  return true;
}

static bool unget_into_buffer(FILE *file, int *byte) {
  if (file->_IO_read_ptr <= file->_IO_read_base || (unsigned char)file->_IO_read_ptr[-1] != *byte)
    return false;
  file->_IO_read_ptr--;
  file->_flags &= ~_IO_EOF_SEEN;
  return true;
}

static bool test_flag(FILE *file, int *flag) {
  *flag = (file->_flags & *flag) != 0;
  return true;
}

static bool do_as_tenant(FILE *file, shortcut *action, int *value) {
  if (own_tenant == NO_TENANT)
    return false;
  struct access access = access_begin();
  piece_of_one(&access, file, 1, true);
  // Addresses of FILEs vary, so whether one is known must not decide whether there is a piece.
  const struct stream *stream = stream_find(file);
  bool is_done = false;
  if (stream && stream->tenant == own_tenant) {
    // The lock keeps out unrecorded threads. A thread that ends the tenancy holds it and waits for this
    // piece.
    bool is_locked;
    while (!(is_locked = REAL(ftrylockfile)(file) == 0) && !stream->is_changing_tenant)
      sched_yield();
    is_done = action(file, value);
    if (is_locked)
      REAL(funlockfile)(file);
  }
  access_end(&access);
  return is_done;
}

static void become_tenant(const struct stream_use *use) {
  if (!use->stream)
    return;
  if (own_tenant == NO_TENANT)
    own_tenant = ++tenant_count;
  if (use->stream->tenant != own_tenant)
    set_tenant(use->stream, own_tenant);
}

int stream_get_byte(enum call_id call, FILE *file) {
  int byte;
  if (do_as_tenant(file, get_from_buffer, &byte))
    return byte;
  USE_STREAM(call, file, 0);
  become_tenant(&use);
  return REAL(fgetc)(file);
}

int stream_put_byte(enum call_id call, FILE *file, int byte) {
  if (do_as_tenant(file, put_into_buffer, &byte))
    return (unsigned char)byte;
  USE_STREAM(call, file, (unsigned char)byte);
  become_tenant(&use);
  return REAL(fputc)(byte, file);
}

int stream_unget_byte(FILE *file, int byte) {
  if (do_as_tenant(file, unget_into_buffer, &byte))
    return byte;
  USE_STREAM(CALL_ungetc, file, 0);
  return REAL(ungetc)(byte, file);
}

int stream_get_flag(enum call_id call, FILE *file, int flag) {
  if (do_as_tenant(file, test_flag, &flag))
    return flag;
  USE_STREAM(call, file, 0);
  return flag == _IO_EOF_SEEN ? REAL(feof)(file) : REAL(ferror)(file);
}
