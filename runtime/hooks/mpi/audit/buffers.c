// Checks that buffers exist, are large enough as far as that can be seen, and do not overlap.
#include "runtime/heap/heap.h"
#include "runtime/heap/pool.h"
#include "runtime/hooks/mpi/audit/rules.h"

#include <inttypes.h>

static int64_t attached_size;

struct span {
  uintptr_t first;
  uintptr_t end;
};

struct buffer buffers_at(const struct audit *audit, int index, bool is_written) {
  int count = ARGUMENT(int, index + 1);
  return (struct buffer){index, 0, count, count > 0 ? types_find(ARGUMENT(MPI_Datatype, index + 2)) : NULL,
                         is_written};
}

static bool is_empty(struct buffer buffer) {
  return buffer.count <= 0 || !buffer.type || !buffer.type->type.size;
}

static struct span span_of(const struct audit *audit, struct buffer buffer) {
  uintptr_t first = ARGUMENT(uintptr_t, buffer.index) + buffer.offset + buffer.type->type.true_start;
  int64_t distance = (buffer.count - 1) * buffer.type->type.extent;
  return (struct span){first + (distance < 0 ? distance : 0),
                       first + (distance < 0 ? 0 : distance) + buffer.type->type.true_extent};
}

static bool is_dense(const struct audit *audit, struct buffer buffer) {
  struct span span = span_of(audit, buffer);
  return (int64_t)(span.end - span.first) == buffer.count * buffer.type->type.size;
}

// Only a pointer to the start of a block tells which block is meant. A receive may never fill its buffer.
static bool check_block(struct audit *audit, struct buffer buffer) {
  const struct block_header *start = ARGUMENT(const struct block_header *, buffer.index);
  if (!heap_owns(start - 1) || (uintptr_t)start % sizeof *start || start[-1].size_class >= CLASS_COUNT ||
      (start[-1].next && !heap_owns(start[-1].next)) || !is_dense(audit, buffer) || buffer.offset ||
      buffer.type->type.true_start)
    return true;
  if (start[-1].state == BLOCK_FREE)
    return INVALID("argument %d, the buffer, has been freed", buffer.index + 1);
  int64_t bytes = buffer.count * buffer.type->type.size;
  if (start[-1].state != BLOCK_IN_USE || bytes <= (int64_t)heap_usable_size(start))
    return true;
  bool is_error = !buffer.is_written || audit_find(audit, SOURCE, 0) < 0;
  audit_report(audit, (struct misuse){"invalid-argument", .is_error = is_error},
               "argument %d, the buffer, should have %" PRId64 " bytes, but its allocation has at most %zu",
               buffer.index + 1, bytes, heap_usable_size(start));
  return !is_error;
}

bool buffers_check(struct audit *audit, struct buffer buffer) {
  if (is_empty(buffer))
    return true;
  const void *start = ARGUMENT(const void *, buffer.index);
  if (start == MPI_IN_PLACE)
    return INVALID("argument %d, the buffer, cannot be MPI_IN_PLACE here", buffer.index + 1);
  if ((uintptr_t)start + buffer.type->type.true_start < LIBRARY_LOWEST_ADDRESS)
    return INVALID("argument %d, the buffer, is %s", buffer.index + 1,
                   start ? "no address" : "a null pointer");
  struct span span = span_of(audit, buffer);
  if (buffer.is_written && (int64_t)(span.end - span.first) < buffer.count * buffer.type->type.size)
    return INVALID("argument %d, the buffer, receives data with a datatype whose parts overlap",
                   buffer.index + 1);
  if (loans_are_wanted())
    loans_add(audit, buffer);
  return check_block(audit, buffer);
}

bool buffers_check_memory(struct audit *audit, int index, int64_t size) {
  return !size || (arguments_check_array(audit, index, size) &&
                   check_block(audit, (struct buffer){index, 0, size, types_find(MPI_BYTE), false}));
}

bool buffers_check_apart(struct audit *audit, struct buffer read, struct buffer written) {
  if (is_empty(read) || is_empty(written))
    return true;
  struct span out = span_of(audit, read);
  struct span in = span_of(audit, written);
  bool overlap = out.first < in.end && in.first < out.end &&
                 (out.first == in.first || (is_dense(audit, read) && is_dense(audit, written)));
  if (overlap && read.index == written.index)
    return INVALID("argument %d, the buffer, receives blocks that overlap", read.index + 1);
  return !overlap || INVALID("the buffers in arguments %d and %d overlap", read.index + 1, written.index + 1);
}

void buffers_check_exchange(struct audit *audit) {
  int in = audit_find(audit, WRITTEN, 0);
  if (!audit->has_error && ARGUMENT(int, audit_find(audit, DESTINATION, 0)) != MPI_PROC_NULL &&
      ARGUMENT(int, audit_find(audit, SOURCE, 0)) != MPI_PROC_NULL)
    buffers_check_apart(audit, buffers_at(audit, 0, false), buffers_at(audit, in, true));
}

void buffers_attach(struct audit *audit) { attached_size = ARGUMENT(int, 1); }

void buffers_detach(struct audit *audit) {
  (void)audit;
  attached_size = 0;
}

void buffers_check_room(struct audit *audit) {
  struct buffer buffer = buffers_at(audit, 0, false);
  if (audit->has_error || is_empty(buffer) || ARGUMENT(int, 3) == MPI_PROC_NULL)
    return;
  int64_t bytes = buffer.count * buffer.type->type.size;
  if (bytes > attached_size)
    INVALID("the message has %" PRId64 " bytes, but MPI_Buffer_attach has given %" PRId64, bytes,
            attached_size);
}
