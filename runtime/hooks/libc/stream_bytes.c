// Single bytes. The last thread to move one is the stream's tenant, and moves more without a turn.
#include "runtime/hooks/libc/redirected.h"
#include "runtime/hooks/libc/stream.h"
#include "runtime/races/races.h"

#include <sched.h>

enum { NO_TENANT = 0 };

static _Atomic uint64_t tenant_count;
static _Thread_local uint64_t own_tenant;

// The write only stands for the stream's lock.
static void claim(struct access *access, const FILE *file) {
  RACES(expect_stand_in());
  piece_of_one(access, file, 1, true);
}

// The caller holds the stream.
static void set_tenant(struct stream *stream, uint64_t tenant) {
  stream->is_changing_tenant = true;
  struct access access = access_begin();
  claim(&access, stream->file);
  stream->tenant = tenant;
  stream->is_changing_tenant = false;
  access_end(&access);
}

void stream_evict_tenant(struct stream *stream) {
  if (stream->tenant != NO_TENANT && stream->tenant != own_tenant)
    set_tenant(stream, NO_TENANT);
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
  claim(&access, file);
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
