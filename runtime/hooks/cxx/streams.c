// Threads may share std::cout and its kin without a lock. The library then reads and writes a stream's width
// and flags unchecked, so each operation gets a private copy of the stream, whose changes go back with
// checks. stdio orders the bytes; after sync_with_stdio(false) the library buffers them itself, under a lock
// of ours.
#include "runtime/hooks/cxx/library.h"
#include "runtime/hooks/cxx/locales.h"
#include "runtime/hooks/cxx/stream_state.h"
#include "runtime/hooks/threads/futex.h"
#include "runtime/order/thread.h"
#include "runtime/os/cleanup.h"
#include "runtime/races/races.h"

#include <dlfcn.h>

static const char *const stream_symbols[] = {"_ZSt4cout",  "_ZSt4cerr",  "_ZSt4clog",
                                             "_ZSt5wcout", "_ZSt5wcerr", "_ZSt5wclog"};
enum { STREAM_COUNT = sizeof stream_symbols / sizeof *stream_symbols };

static struct output_stream *streams[STREAM_COUNT];
// The buffers that sync_with_stdio(false) made. Streams that share one use its first lock.
static void *buffers[STREAM_COUNT];
static struct futex_lock locks[STREAM_COUNT];
// For the streams that rdbuf has redirected to a std::filebuf, which these virtual functions mark.
static struct futex_lock file_lock;
static void *const *file_buffer_functions;
// A signal handler or a facet may write while its thread has a lock.
static RUNTIME_TLS bool holds_lock;

// The executable has its own copies of the objects that it names.
static void *find_object(const char *symbol) {
  void *unused_cache = NULL;
  void *object = dlsym(RTLD_DEFAULT, symbol);
  return object ? object : library_lookup(symbol, &unused_cache, NULL);
}

LIBRARY_WRAPPER(void, construct_streams, "_ZNSt8ios_base4InitC1Ev", (void *initialiser)) {
  enum { VTABLE_HEADER = 2 };
  HIDDEN(construct_streams)(initialiser);
  if (streams[0] || !library_is_shared())
    return;
  locales_prepare();
  file_buffer_functions = (void **)find_object("_ZTVSt13basic_filebufIcSt11char_traitsIcEE") + VTABLE_HEADER;
  for (size_t i = 0; i < STREAM_COUNT; i++)
    streams[i] = find_object(stream_symbols[i]);
}

LIBRARY_WRAPPER(bool, synchronise, "_ZNSt8ios_base15sync_with_stdioEb", (bool is_wanted)) {
  bool was_synchronised = HIDDEN(synchronise)(is_wanted);
  for (size_t i = 0; was_synchronised && !is_wanted && streams[0] && i < STREAM_COUNT; i++)
    buffers[i] = streams[i]->state.buffer;
  return was_synchronised;
}

LIBRARY_WRAPPER(int, allocate_word_index, "_ZNSt8ios_base6xallocEv", (void)) {
  static struct futex_lock counter; // stands for the library's
  __auto_type allocate = HIDDEN(allocate_word_index);
  return AS_ONE_WRITE(&counter, allocate());
}

struct operation {
  struct output_stream *stream;
  struct output_stream before;
  struct output_stream copy;
  bool is_output;
  struct futex_lock *lock;
  struct _pthread_cleanup_buffer cleanup;
};

static bool is_standard(const struct output_stream *stream) {
  for (size_t i = 0; i < STREAM_COUNT; i++)
    if (streams[i] == stream)
      return thread_self && !thread_self->is_parked && mode_get() != MODE_OFF;
  return false;
}

static void unlock(void *lock) {
  futex_lock_release(lock);
  holds_lock = false;
}

struct output_stream *flush_narrow(struct output_stream *stream) __asm__("_ZNSo5flushEv");
struct output_stream *
flush_wide(struct output_stream *stream) __asm__("_ZNSt13basic_ostreamIwSt11char_traitsIwEE5flushEv");

// Null for stdio's buffers, and for the program's own, which may take locks themselves.
static struct futex_lock *lock_of(const void *buffer) {
  for (size_t i = 0; i < STREAM_COUNT; i++)
    if (buffers[i] == buffer)
      return &locks[i];
  return *(void *const *const *)buffer == file_buffer_functions ? &file_lock : NULL;
}

// No exception may leave while the lock is held, so the tied stream, which could throw, is flushed before.
static void lock_buffer(struct operation *operation, struct output_stream *(*flush)(struct output_stream *)) {
  struct stream_state *state = &operation->copy.state;
  // A stream that has failed does not touch its buffer, which may be gone.
  operation->lock = state->buffer && !state->error_bits && !holds_lock ? lock_of(state->buffer) : NULL;
  if (!operation->lock)
    return;
  if (state->tie)
    flush(state->tie);
  state->tie = NULL;

  holds_lock = true;
  futex_lock_acquire(operation->lock);
  _pthread_cleanup_push(&operation->cleanup, unlock, operation->lock);
}

// False if the library must work on the stream itself. `flush` is null if the operation writes no bytes.
static bool begin(struct operation *operation, struct output_stream *stream,
                  struct output_stream *(*flush)(struct output_stream *)) {
  if (!is_standard(stream))
    return false;
  access_copy_in(&operation->before, stream, sizeof *stream);
  // An exception would lose the copy's changes.
  if (operation->before.state.exception_mask)
    return false;
  operation->stream = stream;
  operation->copy = operation->before;
  operation->is_output = flush != NULL;
  operation->lock = NULL;
  if (flush)
    lock_buffer(operation, flush);
  return true;
}

// C++ promises that output to these streams causes no race, whatever it changes. A manipulator may cause one.
static void copy_back(const struct operation *operation, void *field, const void *value, size_t size) {
  if (operation->is_output)
    RACES(expect_stand_in());
  access_copy_out(field, value, size);
}

static struct output_stream *end(struct operation *operation) {
  if (operation->lock)
    _pthread_cleanup_pop(&operation->cleanup, true);
#define COPY_BACK(field)                                                                                     \
  if (operation->copy.state.field != operation->before.state.field)                                          \
  copy_back(operation, &operation->stream->state.field, &operation->copy.state.field,                        \
            sizeof operation->copy.state.field)
  COPY_BACK(precision);
  COPY_BACK(width);
  COPY_BACK(flags);
  COPY_BACK(error_bits);
  COPY_BACK(fill);
  return operation->stream;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists
#define LIST(...) __VA_ARGS__
#define OPERATION(name, symbol, flush, parameters, arguments)                                                \
  LIBRARY_WRAPPER(struct output_stream *, name, symbol, (struct output_stream * stream LIST parameters)) {   \
    struct operation operation;                                                                              \
    if (!begin(&operation, stream, flush))                                                                   \
      return HIDDEN(name)(stream LIST arguments);                                                            \
    HIDDEN(name)(&operation.copy LIST arguments);                                                            \
    return end(&operation);                                                                                  \
  }

// Every integer, character and manipulator travels in one register.
#define INSERTER(kind, name, symbol, type)                                                                   \
  OPERATION(name##_##kind, symbol, flush_##kind, (, type value), (, value))
#define MANIPULATOR(kind, name, letter, mangled)                                                             \
  OPERATION(name##_##kind,                                                                                   \
            "_ZStlsI" letter "St11char_traitsI" letter "EERSt13basic_ostreamIT_T0_ES6_St" mangled, NULL,     \
            (, long value), (, value))

// clang-format off
#define STREAM_CLASS(kind, letter, class, itself) \
  OPERATION(flush_##kind, class "5flushEv", flush_##kind, (), ()) \
  OPERATION(write_##kind, class "5writeEPK" letter "l", flush_##kind, (, const void *text, long size), (, text, size)) \
  OPERATION(insert_text_##kind, \
            "_ZSt16__ostream_insertI" letter "St11char_traitsI" letter "EERSt13basic_ostreamIT_T0_ES6_PKS3_l", \
            flush_##kind, (, const void *text, long size), (, text, size)) \
  INSERTER(kind, put, class "3putE" letter, long) \
  INSERTER(kind, insert_short, class "lsEs", long) \
  INSERTER(kind, insert_int, class "lsEi", long) \
  INSERTER(kind, insert_bool, class "9_M_insertIbEER" itself "T_", long) \
  INSERTER(kind, insert_long, class "9_M_insertIlEER" itself "T_", long) \
  INSERTER(kind, insert_unsigned_long, class "9_M_insertImEER" itself "T_", long) \
  INSERTER(kind, insert_long_long, class "9_M_insertIxEER" itself "T_", long) \
  INSERTER(kind, insert_unsigned_long_long, class "9_M_insertIyEER" itself "T_", long) \
  INSERTER(kind, insert_pointer, class "9_M_insertIPKvEER" itself "T_", long) \
  INSERTER(kind, insert_double, class "9_M_insertIdEER" itself "T_", double) \
  INSERTER(kind, insert_long_double, class "9_M_insertIeEER" itself "T_", long double) \
  MANIPULATOR(kind, set_width, letter, "5_Setw") \
  MANIPULATOR(kind, set_precision, letter, "13_Setprecision") \
  MANIPULATOR(kind, set_fill, letter, "8_SetfillIS3_E") \
  MANIPULATOR(kind, set_base, letter, "8_Setbase") \
  MANIPULATOR(kind, set_flags, letter, "12_Setiosflags") \
  MANIPULATOR(kind, reset_flags, letter, "14_Resetiosflags")
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

STREAM_CLASS(narrow, "c", "_ZNSo", "So")
STREAM_CLASS(wide, "w", "_ZNSt13basic_ostreamIwSt11char_traitsIwEE", "S2_")

// These read the width before they call one of the above.
INSERTER(narrow, insert_char, "_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_c", long)
INSERTER(narrow, insert_signed_char, "_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_a", long)
INSERTER(narrow, insert_unsigned_char, "_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_h", long)
INSERTER(wide, insert_char, "_ZStlsIwSt11char_traitsIwEERSt13basic_ostreamIT_T0_ES6_S3_", long)
INSERTER(wide, insert_narrow_char, "_ZStlsIwSt11char_traitsIwEERSt13basic_ostreamIT_T0_ES6_c", long)
