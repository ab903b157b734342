// Logs a call's buffers. One small buffer goes into the call's own event. Otherwise the result and then each
// buffer are `data` events, since the result tells replay how many bytes follow.
#include "runtime/hooks/libc/input.h"

#include "runtime/heap/heap.h"
#include "runtime/hooks/libc/redirected.h"
#include "runtime/hooks/libc/snapshot.h"
#include "runtime/log/format.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

// Direct I/O needs it.
enum { ALLOCATION_ALIGNMENT = 4096 };

bool input_enter(struct input *input, enum call_id call, uint64_t argument) {
  input->key = NULL;
  input->has_begun = false;
  input->keeps_errno_at_zero = false;
  input->buffer_count = 0;
  input->room_used = 0;
  return hook_enter(&input->hook, call, NULL, argument);
}

static bool is_allocated(const struct input *input, const struct input_buffer *buffer) {
  return buffer->private != buffer->program &&
         (uintptr_t)buffer->private - (uintptr_t)input->room > sizeof input->room;
}

// Null if the program's own buffer must do.
static char *allocate(struct input *input, size_t size) {
  if (size <= sizeof input->room - input->room_used) {
    char *start = input->room + input->room_used;
    input->room_used += __builtin_align_up(size, alignof(max_align_t));
    return start;
  }
  return size <= CHECKED_BUFFER_LIMIT ? aligned_alloc(ALLOCATION_ALIGNMENT, size) : NULL;
}

void *input_buffer(struct input *input, void *program, size_t capacity, enum input_extent extent,
                   size_t unit) {
  if (!program)
    return NULL;
  char *private = allocate(input, capacity);
  if (!private) {
    private = program;
  } else if (extent == EXTENT_UPDATED) {
    struct hook *hook = &input->hook;
    hook_leave(hook);
    access_copy_in(private, program, capacity);
    hook_enter(hook, hook->call, hook->object, hook->argument);
  } else if (extent != EXTENT_COUNTED) {
    memset(private, 0, capacity);
  }
  input->buffers[input->buffer_count++] = (struct input_buffer){program, private, capacity, unit, 0, extent};
  return private;
}

void input_begin(struct input *input, const void *key) {
  hook_begin(&input->hook, key);
  input->has_begun = true;
}

static void measure(struct input_buffer *buffer, int64_t result) {
  if (buffer->extent == EXTENT_COUNTED)
    buffer->used = result > 0 ? smaller(result * buffer->unit, buffer->capacity) : 0;
  else if (buffer->extent == EXTENT_IF_FAILED)
    buffer->used = result != 0 ? buffer->capacity : 0;
  else
    buffer->used = result != -1 || buffer->extent == EXTENT_UPDATED ? buffer->capacity : 0;
}

static int64_t log_outcome(struct input *input, int64_t result) {
  struct hook *hook = &input->hook;
  struct input_buffer *first = input->buffer_count ? input->buffers : NULL;
  if (!hook_replaying() && (result == -1 || (result == 0 && input->keeps_errno_at_zero)))
    hook_keep_errno(hook);
  if (!first)
    return hook_end(hook, input->key, result);
  if (input->buffer_count == 1 && first->capacity <= LOG_MAX_BYTES) {
    measure(first, hook_replaying() ? hook_await(hook) : result);
    return hook_end_with_data(hook, input->key, result, first->private, first->used);
  }
  if (!input->has_begun)
    input_begin(input, NULL);
  hook_data(hook, &result, sizeof result);
  for (struct input_buffer *buffer = first; buffer < first + input->buffer_count; buffer++) {
    measure(buffer, result);
    if (buffer->used)
      hook_data(hook, buffer->private, buffer->used);
  }
  return hook_end(hook, input->key, result);
}

int64_t input_leave(struct input *input, int64_t result) {
  result = log_outcome(input, result);
  hook_leave(&input->hook);
  int error = errno;
  for (struct input_buffer *buffer = input->buffers; buffer < input->buffers + input->buffer_count;
       buffer++) {
    if (buffer->extent == EXTENT_STRING)
      buffer->used = smaller(strnlen(buffer->private, buffer->used) + 1, buffer->used);
    if (buffer->private != buffer->program)
      access_copy_out(buffer->program, buffer->private, buffer->used);
    if (is_allocated(input, buffer))
      free(buffer->private);
  }
  errno = error;
  return result;
}

char *input_leave_with_text(struct hook *hook, const char *found, char text[PATH_MAX]) {
  int32_t length = found ? (int32_t)strnlen(found, PATH_MAX - 1) : -1;
  if (found)
    memmove(text, found, length);
  else if (!hook_replaying())
    hook_keep_errno(hook);
  hook_data(hook, &length, sizeof length);
  if (length >= 0) {
    hook_data(hook, text, length %= PATH_MAX);
    text[length] = '\0';
  }
  hook_end(hook, NULL, length < 0 ? -1 : 0);
  hook_leave(hook);
  return length < 0 ? NULL : text;
}

char *input_leave_with_allocated_text(struct hook *hook, char *found) {
  char text[PATH_MAX];
  char *given = input_give_text(input_leave_with_text(hook, found, text), NULL, 0);
  snapshot_release(found);
  return given;
}

void *input_allocate(size_t size) {
  void *block = heap_is_available() ? heap_allocate(size, 1, NULL) : NULL;
  return block ? block : malloc(size);
}

char *input_give_text(const char *text, char *destination, size_t size) {
  if (!text)
    return NULL;
  size_t needed = strlen(text) + 1;
  if (!destination)
    destination = input_allocate(size > needed ? size : needed);
  if (destination)
    access_copy_out(destination, text, needed);
  return destination;
}
