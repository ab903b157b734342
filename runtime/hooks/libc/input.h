// Calls whose whole outcome is logged, so that replay need not make them:
//
//   struct input input;
//   if (!input_enter(&input, CALL_uname, 0))
//     return REAL(uname)(name);
//   INPUT_FILLS(name, sizeof *name);       `name` now points to private memory
//   return input_leave(&input, hook_replaying() ? 0 : REAL(uname)(name));
//
// The buffers are logged and copied out with checks. A result of -1 is a failure, which keeps errno.
#ifndef PARTRACE_HOOKS_LIBC_INPUT_H
#define PARTRACE_HOOKS_LIBC_INPUT_H

#include "runtime/hooks/libc/wrapper.h"

#include <stdalign.h>
#include <stddef.h>

// Which of a buffer's bytes the call gives the program.
enum input_extent {
  EXTENT_WHOLE,     // all, unless it fails
  EXTENT_IF_FAILED, // all, only if its result is not 0
  EXTENT_UPDATED,   // all, and it reads them first
  EXTENT_STRING,    // up to a terminator, unless it fails
  EXTENT_COUNTED,   // as many units as its result says
};

struct input_buffer {
  void *program;
  char *private;
  size_t capacity;
  size_t unit;
  size_t used;
  enum input_extent extent;
};

enum { INPUT_MAX_BUFFERS = 4 };

struct input {
  struct hook hook;
  const void *key; // of the call's end
  bool has_begun;
  // Private.
  size_t buffer_count;
  size_t room_used;
  struct input_buffer buffers[INPUT_MAX_BUFFERS];
  alignas(max_align_t) char room[512];
};

bool input_enter(struct input *input, enum call_id call, uint64_t argument);
// Returns what the real call should fill in place of `program`; null stays null. Comes before input_begin.
void *input_buffer(struct input *input, void *program, size_t capacity, enum input_extent extent,
                   size_t unit);
// For a call that may wait.
void input_begin(struct input *input, const void *key);
// Takes the real call's result, which replay ignores, and returns the recorded one.
int64_t input_leave(struct input *input, int64_t result);

// These expect a `struct input input`, and redirect `pointer`.
#define INPUT_BUFFER(pointer, size, extent, unit)                                                            \
  ((pointer) = input_buffer(&input, pointer, size, extent, unit))
#define INPUT_FILLS(pointer, size) INPUT_BUFFER(pointer, size, EXTENT_WHOLE, 1)
#define INPUT_UPDATES(pointer, size) INPUT_BUFFER(pointer, size, EXTENT_UPDATED, 1)
#define INPUT_STRING(pointer, size) INPUT_BUFFER(pointer, size, EXTENT_STRING, 1)
#define INPUT_COUNTED(pointer, count, unit)                                                                  \
  INPUT_BUFFER(pointer, (size_t)(count) * (unit), EXTENT_COUNTED, unit)
#define INPUT_WAITS input_begin(&input, NULL)

// One row of a table of inputs. Replay compares `argument`; the rest are the INPUT_ steps above.
#define INPUT(type, name, parameters, arguments, argument, ...)                                              \
  DEFINE_WRAPPER(type, name, parameters) {                                                                   \
    struct input input;                                                                                      \
    if (!input_enter(&input, CALL_##name, argument))                                                         \
      return NEXT(name) arguments;                                                                           \
    __VA_ARGS__;                                                                                             \
    return (type)input_leave(&input, hook_replaying() ? 0 : (int64_t)NEXT(name) arguments);                  \
  }

#endif
