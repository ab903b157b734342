// A recorded thread and its lane. Lanes are reused: the next thread inherits the permission map and the
// heap cache, and continues the positions. A position counts ticks and logged steps. A lane has reached
// position P once all that it does up to tick P is done.
#ifndef PARTRACE_ORDER_THREAD_H
#define PARTRACE_ORDER_THREAD_H

#include "runtime/abi.h"
#include "runtime/log/writer.h"
#include "runtime/order/summary.h"
#include "runtime/os/mode.h"

#include <pthread.h>

// A parked thread's mark. Code that a library calls back counts on from here, so its ticks name nothing.
#define PARKED_TICK (1ULL << 62)
#define NO_POSITION UINT64_MAX

enum {
  // A thread polls at least this often, which bounds how far its tick is ahead of its published position.
  POLL_INTERVAL = 1 << 22,
  TIMED_DEPTH = 200,
  ACCESS_STREAMS = 128,
};

// Whether the thread is inside a wrapper, and whether the log says so.
enum open_call { CALL_IS_NONE, CALL_IS_UNLOGGED, CALL_IS_BEGUN };

struct timed_call {
  uint64_t frame;
  uint64_t start;
  const struct partrace_site *function;
};

// The lines that a site's last miss took, from which the next one guesses how many to take.
struct access_stream {
  uint32_t first;
  uint32_t end;
  uint32_t streak; // of misses that began just where the one before had ended
};

struct thread {
  // What other threads read and write.
  _Alignas(64) _Atomic uint64_t position; // reached; only ever grows
  _Atomic bool is_parked;                 // it touches no program memory, and `position` is exact
  _Atomic uint32_t answers;               // counts its polls; a futex
  _Atomic uint32_t has_sleepers;
  _Atomic uint32_t visitors;    // threads that are using `tls`
  _Atomic uint64_t fenced_mark; // record: the call in which a membarrier found it
  _Atomic uint64_t wanted;      // replay: the lowest position that somebody waits for
  _Alignas(64) volatile struct partrace_tls *tls;
  uint8_t *map;
  struct holding *holdings; // by block
  uint32_t lane;

  // The occupant; lanes.c guards changes.
  uint32_t id;
  int64_t creator;
  uint32_t birth_order;
  pthread_t handle;
  _Atomic int tid;
  _Atomic bool is_occupied;
  _Atomic bool is_detached;
  _Atomic bool has_ended;
  uintptr_t stack;
  size_t stack_size;

  // Written by the thread alone.
  _Alignas(64) const uint8_t *map_in_use;
  _Atomic uint32_t logging_depth; // it is changing the log, or a lock that others need to do so
  _Atomic uint32_t turns_held;
  _Atomic bool is_frozen;
  _Atomic bool is_halted; // replay: it has come as far as it did
  bool was_called_back;
  volatile bool has_deferred_signals;
  bool is_polling;
  bool has_abandoned_call;
  uint64_t unlogged_polls;
  uint32_t children;
  enum open_call open_call;
  struct writer writer;
  struct summary summary;
  struct thread_signals *signals;
  struct heap_cache *heap_cache;

  // Replay.
  struct cursor *cursor;
  const struct event *next_event;
  const struct partrace_site *awaited_site; // of the next transfer
  uint64_t event_count;
  bool is_script_done;
  bool has_halted_once;

  // Blocks that it closes at its next barrier; those from `unguarded_count` on, at its next unlock too.
  uint32_t *closable;
  uint32_t closable_count;
  uint32_t unguarded_count;

  // The line of its latest handshake, and how often it has wanted that back at once.
  uint32_t contested_line;
  uint32_t heat;

  uint32_t timed_depth;
  uint32_t edge_count;
  struct timed_call timed_calls[TIMED_DEPTH];
  struct access_stream streams[ACCESS_STREAMS];
  uint64_t seen[LOG_MAX_LANES];     // the latest position of each lane that this one follows
  struct edge edges[LOG_MAX_LANES]; // for the next step
};

#define RUNTIME_TLS _Thread_local __attribute__((tls_model("local-exec")))
#define RUNTIME_DATA __attribute__((visibility("hidden")))

// Null on a thread that is not recorded.
extern RUNTIME_DATA RUNTIME_TLS struct thread *thread_self;
extern RUNTIME_DATA RUNTIME_TLS volatile struct partrace_tls __partrace_tls;

// Allows everything, and is shared by all who need no order.
extern RUNTIME_DATA const uint8_t *thread_open_map;
extern RUNTIME_DATA bool thread_may_write_segment;
// Until a second thread is created, the first needs no permissions.
extern RUNTIME_DATA bool thread_is_alone;

// Maps the open map, without which no compiled code can run.
void thread_init(void);

// Binds the calling thread to its lane. It is then parked.
void thread_attach(struct thread *self);
// The calling thread runs on unrecorded, and its lane stays parked.
void thread_detach(void);

// Points %gs at a map. Uses no vector registers.
void thread_use_map(struct thread *self, const uint8_t *map);
const uint8_t *thread_usual_map(const struct thread *self);

#endif
