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

#include <limits.h>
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
  bool keeps_errno_at_zero; // 0 is a failure too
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

// For a call that has begun and gives a string, or null with errno. Logs it, and ends and leaves the hook.
// Returns `text`, filled with at most PATH_MAX bytes, or null.
char *input_leave_with_text(struct hook *hook, const char *found, char text[PATH_MAX]);
// The same for a string that the call has allocated, and that the program will free.
char *input_leave_with_allocated_text(struct hook *hook, char *found);
// Copies a string to `destination`, or else to a new block of at least `size` bytes. Null stays null.
char *input_give_text(const char *text, char *destination, size_t size);
// A block in the program's heap, for a result that the program will free. Call it outside hooks.
void *input_allocate(size_t size);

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
#define INPUT(type, name, ...) INPUT_AS(name, type, name, __VA_ARGS__)
// The same for a variant that is logged as `call`.
#define INPUT_AS(call, type, name, parameters, arguments, argument, ...)                                     \
  DEFINE_WRAPPER(type, name, parameters) {                                                                   \
    struct input input;                                                                                      \
    if (!input_enter(&input, CALL_##call, argument))                                                         \
      return NEXT(name) arguments;                                                                           \
    __VA_ARGS__;                                                                                             \
    return (type)input_leave(&input, hook_replaying() ? 0 : (int64_t)NEXT(name) arguments);                  \
  }

// A call that returns a string in static memory.
#define INPUT_TEXT(name, parameters, arguments)                                                              \
  DEFINE_WRAPPER(char *, name, parameters) {                                                                 \
    static char text[PATH_MAX];                                                                              \
    struct hook hook;                                                                                        \
    if (!hook_enter(&hook, CALL_##name, NULL, 0))                                                            \
      return NEXT(name) arguments;                                                                           \
    hook_begin(&hook, NULL);                                                                                 \
    return input_leave_with_text(&hook, hook_replaying() ? NULL : NEXT(name) arguments, text);               \
  }

// The _FORTIFY_SOURCE form of a wrapper of this file. One of its parameters is `capacity`.
#define FORTIFIED(type, name, parameters, arguments, size)                                                   \
  DEFINE_WRAPPER(type, __##name##_chk, parameters) {                                                         \
    fortify(size, capacity);                                                                                 \
    return wrapper_##name arguments;                                                                         \
  }

#endif
