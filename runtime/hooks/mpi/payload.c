// Measures and samples buffers that datatypes describe.
#include "runtime/hooks/mpi/payload.h"

#include "runtime/heap/heap.h"
#include "runtime/hooks/mpi/alone/capture.h"
#include "runtime/hooks/mpi/datatype.h"
#include "runtime/os/system.h"
#include "runtime/process/modules.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
  SAMPLE_PIECES = 8,
  SAMPLE_PIECE_SIZE = 64,
  SAMPLE_SIZE = SAMPLE_PIECES * SAMPLE_PIECE_SIZE,
  LARGEST_PACKED_ELEMENT = 4096,
  LONG_DOUBLE_BYTES = 10, // the rest is padding
};

#define LONG_DOUBLE_TYPES                                                                                    \
  MPI_LONG_DOUBLE, MPI_LONG_DOUBLE_INT, MPI_C_LONG_DOUBLE_COMPLEX, MPI_CXX_LONG_DOUBLE_COMPLEX

static bool is_usable(MPI_Datatype type) { return library.active && type && type != MPI_DATATYPE_NULL; }

uint64_t payload_type_size(MPI_Datatype type) {
  MPI_Count size = 0;
  if (is_usable(type))
    PMPI_Type_size_x(type, &size);
  return size;
}

struct payload payload_at(const void *buffer, int64_t index, int64_t count, MPI_Datatype type) {
  struct payload payload = {.buffer = (void *)buffer, .count = count, .type = type};
  if (count < 0 || !is_usable(type))
    return payload;
  payload.is_valid = true;
  payload.is_predefined = datatype_is_predefined(type);
  if (count == 0)
    return payload;

  MPI_Count size;
  MPI_Count start;
  MPI_Count extent;
  PMPI_Type_size_x(type, &size);
  PMPI_Type_get_extent_x(type, &start, &extent);
  payload.is_dense = payload.is_predefined && size == extent;
  payload.buffer = (void *)((uintptr_t)buffer + (index * extent));
  if (!payload.is_predefined)
    PMPI_Type_get_true_extent_x(type, &start, &extent);
  payload.is_valid = size == 0 || (uintptr_t)buffer + start >= LIBRARY_LOWEST_ADDRESS;
  payload.bytes = payload.is_valid ? count * size : 0;
  payload.home = (uintptr_t)payload.buffer + start;
  return payload;
}

struct payload payload_of(const void *buffer, int64_t count, MPI_Datatype type) {
  return payload_at(buffer, 0, count, type);
}

static uint64_t hash_dense(const char *data, uint64_t size) {
  if (size <= SAMPLE_SIZE)
    return hook_hash(data, size);
  char sample[SAMPLE_PIECES][SAMPLE_PIECE_SIZE];
  for (int i = 0; i < SAMPLE_PIECES; i++)
    memcpy(sample[i], data + ((size - SAMPLE_PIECE_SIZE) * i / (SAMPLE_PIECES - 1)), SAMPLE_PIECE_SIZE);
  return hook_hash(sample, sizeof sample);
}

// MPI packs whole elements only, so large ones would cost as much as the message itself.
static uint64_t hash_first_elements(const struct payload *payload) {
  uint64_t element_size = payload->bytes / payload->count;
  if (element_size > LARGEST_PACKED_ELEMENT)
    return 0;
  int64_t count = (int64_t)((SAMPLE_SIZE + element_size - 1) / element_size);
  char packed[LARGEST_PACKED_ELEMENT];
  int size = 0;
  if (PMPI_Pack(payload->buffer, (int)(count < payload->count ? count : payload->count), payload->type,
                packed, sizeof packed, &size, library.silent) != MPI_SUCCESS)
    return 0;
  return hook_hash(packed, size);
}

uint32_t payload_digest(const struct payload *payload) {
  if (payload->bytes == 0 || payload->count == 0)
    return 0;
  if (datatype_is_listed(payload->type, (MPI_Datatype[]){LONG_DOUBLE_TYPES, NULL}))
    return hook_hash(payload->buffer, LONG_DOUBLE_BYTES);
  if (payload->type == MPI_CHAR) // often a string in a longer buffer
    return hook_hash(payload->buffer,
                     strnlen(payload->buffer, payload->bytes < SAMPLE_SIZE ? payload->bytes : SAMPLE_SIZE));
  return payload->is_dense ? hash_dense(payload->buffer, payload->bytes) : hash_first_elements(payload);
}

// Correct programs send bytes that they never set: unused parts of a buffer, or a struct's padding as raw
// bytes. Those repeat in the program's globals and heap, but not on the stack or in what is copied from it.
static bool may_be_uninitialised(const struct payload *payload) {
  const MPI_Datatype raw[] = {MPI_BYTE, MPI_PACKED, MPI_CHAR, MPI_UNSIGNED_CHAR, LONG_DOUBLE_TYPES, NULL};
  bool repeats = heap_owns((void *)payload->home) || modules_is_program(payload->home);
  return !repeats || datatype_contains(payload->type, raw);
}

static _Noreturn void report_other_data(struct hook *hook) {
  hook_diverge(hook, "the recorded data", "other data of the same size",
               "the data comes from an input that is not recorded, or from uninitialised memory, or "
               "another thread uses the buffer during the call");
}

static void compare(struct hook *hook, const struct payload *payload, uint32_t digest, uint64_t recorded) {
  if (digest == recorded)
    return;
  if (payload->bytes == 0 || !may_be_uninitialised(payload))
    report_other_data(hook);
  static atomic_flag warned;
  if (!atomic_flag_test_and_set(&warned))
    os_message("warning: %s moves other data than in the recording; either some bytes are uninitialised, "
               "or this replay is not exact",
               call_descriptions[hook->call].name);
}

void payload_compare(struct hook *hook, const struct payload *payload, uint32_t digest, uint64_t recorded) {
  compare(hook, payload, digest, recorded);
  if (capture_current && digest && payload->is_dense && !may_be_uninitialised(payload))
    capture_sent(payload->home == (uintptr_t)payload->buffer ? payload->buffer : NULL, payload->bytes,
                 digest);
}

void payload_require(struct hook *hook, const void *data, uint64_t size, uint64_t recorded) {
  if ((uint32_t)hash_dense(data, size) != recorded)
    report_other_data(hook);
}

void payload_log_result(struct hook *hook, const struct payload *payload) {
  uint32_t digest = payload_digest(payload);
  struct event_mpi_result event = {.digest = digest};
  hook_detail(hook, EVENT_mpi_result, &event);
  compare(hook, payload, digest, event.digest);
}

void payload_log_data(struct hook *hook, const struct payload *payload) {
  if (payload->bytes > INT_MAX)
    return;
  int size = (int)payload->bytes;
  int count = (int)payload->count;
  void *packed = library_allocate(size);
  if (!hook_replaying())
    PMPI_Pack(payload->buffer, count, payload->type, packed, size, &(int){0}, library.silent);
  hook_data(hook, packed, size);
  if (hook_replaying())
    PMPI_Unpack(packed, size, &(int){0}, payload->buffer, count, payload->type, library.silent);
  free(packed);
}
