// Each stdio stream is a lock: a use of it is one `call` event that takes the stream's turn. The C library
// then does the work outside any hook, and its reads and writes arrive in stream_slots.c as calls of their
// own. So buffers fill and flush in replay exactly as they did.
#ifndef PARTRACE_HOOKS_LIBC_STREAM_H
#define PARTRACE_HOOKS_LIBC_STREAM_H

#include "runtime/hooks/libc/wrapper.h"

#include <stdio.h>

// Bits of FILE's `_flags` that glibc's ABI fixes but its headers no longer name.
enum { STREAM_UNBUFFERED = 0x2, STREAM_LINE_BUFFERED = 0x200 };

// What the runtime knows of a FILE. It is never freed, and serves the next FILE at the same address.
struct stream {
  FILE *file;
  struct stream *next_in_bucket;
  struct turn turn;
  // The thread that has the turn, or 0, and how often it has taken it.
  _Atomic pthread_t holder;
  unsigned depth;
  // The thread that may move single bytes without a turn. Changed under the turn and in a piece that writes
  // the FILE, so either of them is enough to read it.
  uint64_t tenant;
  atomic_bool is_changing_tenant;
  // Whether its descriptor is one of the program's, as opposed to a library's that opened it inside a hook.
  atomic_bool is_recorded;
  struct stream *next_open;
  // Where a stream from open_memstream leaves its text; otherwise null.
  char **text;
  size_t *text_size;
};

// Null if no wrapper has seen the FILE.
struct stream *stream_find(const FILE *file);
// Call it inside a hook. Null if there is no memory.
struct stream *stream_find_or_add(FILE *file);

struct stream_use {
  struct stream *stream; // null if the call passes through or takes no turn
  enum call_id call;
  struct _pthread_cleanup_buffer cleanup;
};

// Logs the call and returns holding the stream. Replay compares `argument`.
void stream_enter(struct stream_use *use, enum call_id call, FILE *file, uint64_t argument);
// The same, but false if another thread holds the stream and `may_wait` is not set.
bool stream_try(struct stream_use *use, enum call_id call, FILE *file, uint64_t argument, bool may_wait);
void stream_leave(struct stream_use *use);
bool stream_has_turn(const struct stream *stream);

// Holds the stream until the end of the block.
#define USE_STREAM(call, file, argument)                                                                     \
  __attribute__((cleanup(stream_leave))) struct stream_use use;                                              \
  stream_enter(&use, call, file, argument)

// One row of a table of calls that need nothing but the turn.
#define STREAM_CALL(type, name, parameters, arguments, file)                                                 \
  DEFINE_WRAPPER(type, name, parameters) {                                                                   \
    USE_STREAM(CALL_##name, file, 0);                                                                        \
    return NEXT(name) arguments;                                                                             \
  }

// getc and putc. A run of them by one thread logs only the first and those that reach the descriptor.
int stream_get_byte(enum call_id call, FILE *file);
int stream_put_byte(enum call_id call, FILE *file, int byte);

// The same for ungetc, and for feof and ferror.
int stream_unget_byte(FILE *file, int byte);
int stream_get_flag(enum call_id call, FILE *file, int flag);
// Ends another thread's run. The caller has the turn.
void stream_evict_tenant(struct stream *stream);

// The open streams, in stream_list.c. A null FILE stays null.
void stream_start_list(void);
FILE *stream_enlist(FILE *file, bool has_descriptor);
void stream_delist(const FILE *file);
// Without `may_wait` it skips the streams that other threads hold.
int stream_flush_all(bool may_wait);

// Routes stdio's own system calls through the runtime; in stream_slots.c. Call it inside a hook.
void stream_install_slots(void);

#endif
