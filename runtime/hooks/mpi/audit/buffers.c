// Checks that buffers exist, are large enough as far as that can be seen, and do not overlap.
#include "runtime/heap/heap.h"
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

static bool may_fill_in_part(const struct audit *audit) {
  enum call_id call = audit->call->call;
  if (call == CALL_MPI_Sendrecv_replace)
    return false;
  return audit_find(audit, SOURCE, 0) >= 0 || audit_find(audit, FILE_HANDLE, 0) >= 0 ||
         call == CALL_MPI_Mrecv || call == CALL_MPI_Imrecv;
}

// Displacements in bytes may lead to other variables.
static bool check_room(struct audit *audit, struct buffer buffer) {
  int64_t room = variables_room(audit, buffer.index);
  int64_t needed = (int64_t)(span_of(audit, buffer).end - ARGUMENT(uintptr_t, buffer.index));
  if (room == HEAP_NO_BLOCK || (room >= 0 && needed <= room))
    return true;
  bool has_no_gaps = is_dense(audit, buffer) && !buffer.type->type.true_start;
  bool starts_inside = buffer.type->type.true_start >= 0 &&
                       buffer.type->type.true_start + buffer.type->type.true_extent <= room &&
                       buffer.type->type.extent < room;
  if ((buffer.type->type.is_scattered && !has_no_gaps && !starts_inside) ||
      (buffer.offset && audit->rule->arguments[buffer.index] == TYPED))
    return true;
  if (room == HEAP_FREED_BLOCK)
    return INVALID("argument %d, the buffer, has been freed", buffer.index + 1);
  bool is_error = !buffer.is_written || !may_fill_in_part(audit);
  audit_report(audit,
               (struct misuse){"invalid-argument", .is_error = is_error,
                               .missing = !is_error && has_no_gaps ? needed - room : 0},
               "argument %d, the buffer, should have %" PRId64 " bytes, but its %s has at most %" PRId64,
               buffer.index + 1, needed,
               heap_owns(ARGUMENT(void *, buffer.index)) ? "allocation" : "variable", room);
  return !is_error;
}

// What lies beyond the variable of a receive is not its buffer, unless a message is too long.
static struct buffer cut_to_room(const struct audit *audit, struct buffer buffer) {
  int64_t room = buffer.is_written && may_fill_in_part(audit) ? variables_room(audit, buffer.index) : -1;
  if (room >= 0 && is_dense(audit, buffer) && room / buffer.type->type.size < buffer.count)
    buffer.count = room / buffer.type->type.size;
  return buffer;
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
  if (buffer.is_written && ((int64_t)(span.end - span.first) < buffer.count * buffer.type->type.size ||
                            types_overlaps(buffer.type)))
    return INVALID("argument %d, the buffer, receives data with a datatype whose parts overlap",
                   buffer.index + 1);
  if (loans_are_wanted())
    loans_add(audit, cut_to_room(audit, buffer));
  variables_check_type(audit, buffer);
  return check_room(audit, buffer);
}

bool buffers_check_memory(struct audit *audit, int index, int64_t size) {
  return !size || (arguments_check_array(audit, index, size) &&
                   check_room(audit, (struct buffer){index, 0, size, types_find(MPI_BYTE), false}));
}

bool buffers_check_apart(struct audit *audit, struct buffer read, struct buffer written) {
  if (is_empty(read) || is_empty(written))
    return true;
  struct span out = span_of(audit, read);
  struct span in = span_of(audit, written);
  bool overlap = out.first < in.end && in.first < out.end &&
                 (out.first == in.first || (is_dense(audit, read) && is_dense(audit, written)));
  if (overlap && read.index != written.index)
    overlap = out.first < span_of(audit, cut_to_room(audit, written)).end;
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

void buffers_check_attachment(struct audit *audit) {
  if (!audit->has_error)
    buffers_check_memory(audit, 0, ARGUMENT(int, 1));
}

void buffers_attach(struct audit *audit) { attached_size = ARGUMENT(int, 1); }

void buffers_detach(struct audit *audit) {
  (void)audit;
  attached_size = 0;
}

void buffers_check_attached(struct audit *audit, int64_t bytes) {
  if (bytes > attached_size)
    INVALID("the message has %" PRId64 " bytes, but MPI_Buffer_attach has given %" PRId64, bytes,
            attached_size);
  else if (bytes && bytes + MPI_BSEND_OVERHEAD > attached_size)
    SUSPECT("the attached buffer has no room for MPI_BSEND_OVERHEAD beside %" PRId64 " bytes", bytes);
}

static int64_t bytes_to_send(const struct audit *audit) {
  struct buffer buffer = buffers_at(audit, 0, false);
  return audit->has_error || is_empty(buffer) || ARGUMENT(int, 3) == MPI_PROC_NULL
             ? 0
             : buffer.count * buffer.type->type.size;
}

void buffers_check_room(struct audit *audit) { buffers_check_attached(audit, bytes_to_send(audit)); }

void buffers_remember_size(struct audit *audit) {
  if (audit->created)
    audit->created->request.buffered_bytes = bytes_to_send(audit);
}
