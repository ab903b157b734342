#include "runtime/hooks/mpi/alone/capture.h"

#include "runtime/hooks/mpi/alone/callbacks.h"
#include "runtime/hooks/mpi/alone/delivery.h"
#include "runtime/hooks/mpi/alone/exposure.h"
#include "runtime/hooks/mpi/alone/tape.h"
#include "runtime/hooks/mpi/library.h"

#include <ctype.h>
#include <string.h>

RUNTIME_TLS struct capture *capture_current;

static bool is_address(long argument) { return (uintptr_t)argument >= LIBRARY_LOWEST_ADDRESS; }

static int index_of(const struct gate_call *call, char letter) {
  const char *found = strchr(call->signature, letter);
  return found ? (int)(found - call->signature) : -1;
}

static int argument_holding(const struct gate_call *call, const void *buffer) {
  int index = 0;
  while (index < GATE_ARGUMENTS && call->arguments[index] != (long)buffer)
    index++;
  return index < GATE_ARGUMENTS && buffer != MPI_BOTTOM ? index : TAPE_NO_ARGUMENT;
}

static void store(const struct gate_call *call, struct record record, const void *data) {
  record.call = call->call;
  tape_append(record, data);
}

static void store_output(const struct gate_call *call, int index, int64_t offset, int64_t size) {
  if (size > 0 && is_address(call->arguments[index]))
    store(call, (struct record){RECORD_WRITE, index, .offset = offset, .size = size},
          (const char *)call->arguments[index] + offset);
}

static void store_alias(const struct gate_call *call, int index) {
  if (index != TAPE_NO_ARGUMENT)
    store(call, (struct record){RECORD_ALIAS, index, .base = call->arguments[index]}, NULL);
}

size_t capture_size_of(char letter, const void *pointer) {
  if (!is_address((long)pointer))
    return 0;
  if (strchr("ifxo", letter))
    return sizeof(int);
  if (strchr("lmra", letter))
    return sizeof(void *);
  if (letter == 't')
    return strlen(pointer) + 1;
  return letter == 's' ? sizeof(MPI_Status) : 0;
}

// The length of a T, or the position of a P or Q.
static int64_t length_for(const struct gate_call *call, int index) {
  char letter = call->signature[index];
  long pointer = call->arguments[index + (letter == 'T' ? 1 : 2)];
  if (!is_address(pointer))
    return 0;
  return letter == 'Q' ? *(MPI_Aint *)pointer : *(int *)pointer;
}

void capture_open(struct capture *capture, struct gate_call *call) {
  *capture = (struct capture){.call = *call, .received_bytes = DELIVERY_ALL};
  for (int i = 0; call->signature[i]; i++) {
    char letter = call->signature[i];
    if (strchr("TPQ", letter))
      capture->lengths[i] = length_for(call, i);
    capture->is_unsupported |= letter == '!';
    if (callbacks_know(letter) && call->arguments[i]) {
      callback_function *stand_in = callbacks_stand_in((callback_function *)call->arguments[i], letter);
      call->arguments[i] = stand_in ? (long)stand_in : call->arguments[i];
      capture->is_unsupported |= !stand_in;
    }
  }
}

static bool may_synchronise(const struct gate_call *call) {
  return call->is_logged && index_of(call, 'w') < 0;
}

// Another rank may undo a store of ours as soon as the call lets it, and then only this shows the change.
void capture_begin(void) {
  if (capture_current && may_synchronise(&capture_current->call))
    exposure_store_changes(capture_current->call.call);
}

// A predefined attribute is a pointer to a number inside MPI, except for the base of a window.
static void store_pointer(const struct gate_call *call, int index) {
  int key_index = index_of(call, 'k');
  if (key_index >= 0 && !*(int *)call->arguments[index + 1])
    return;
  const char *pointer = *(const char **)call->arguments[index];
  const char *base = exposure_base_of(pointer);
  int key = key_index < 0 ? MPI_WIN_BASE : (int)call->arguments[key_index];
  if (key <= MPI_WIN_MODEL && key != MPI_WIN_BASE) {
    size_t size = key == MPI_WIN_SIZE ? sizeof(MPI_Aint) : sizeof(int);
    base = pointer;
    store(call, (struct record){RECORD_ALLOCATE, .base = (uintptr_t)base, .offset = sizeof(MPI_Aint)}, NULL);
    store(call, (struct record){RECORD_WRITE, TAPE_NO_ARGUMENT, .base = (uintptr_t)base, .size = size}, base);
  }
  store(call, (struct record){RECORD_POINTER, index, .base = (uintptr_t)base, .offset = pointer - base},
        NULL);
}

static void store_values(const struct capture *capture) {
  const struct gate_call *call = &capture->call;
  int length_index = -1;
  int64_t length = 0;
  for (int i = 0; call->signature[i]; i++) {
    char letter = call->signature[i];
    long argument = call->arguments[i];
    if (letter == 'n' && (i == 0 || call->signature[i - 1] != 'n'))
      length_index = i;
    if (strchr("ILSt", letter) && length_index >= 0 && call->signature[length_index] == 'n')
      length = (int)call->arguments[length_index++];
    if (letter == 'o' && is_address(argument))
      length = *(int *)argument;

    if (strchr("ILS", letter))
      store_output(call, i, 0, length * (int64_t)capture_size_of((char)tolower(letter), (void *)argument));
    else if (letter == 't' && length_index >= 0)
      store_output(call, i, 0, (int64_t)strnlen((char *)argument, length) + 1);
    else if (letter == 'T' && is_address(argument) && capture->lengths[i] > 0)
      store_output(call, i, 0, (int64_t)strnlen((char *)argument, capture->lengths[i] - 1) + 1);
    else if (letter == 'P' || letter == 'Q')
      store_output(call, i, capture->lengths[i], length_for(call, i) - capture->lengths[i]);
    else if (letter == 'a')
      store_pointer(call, i);
    else if (letter == 'v' || letter == 'A' || callbacks_know(letter))
      store_alias(call, i);
    else
      store_output(call, i, 0, (int64_t)capture_size_of(letter, (void *)argument));
  }
}

static int peer_of(const struct gate_call *call) {
  int index = index_of(call, 'p');
  return index < 0 ? DELIVERY_ANY_TARGET : (int)call->arguments[index];
}

static void describe_buffer(const struct gate_call *call) {
  int buffer = index_of(call, 'B');
  int element = index_of(call, 'E');
  const long *at = &call->arguments[buffer >= 0 ? buffer : element >= 0 ? element : 0];
  if (buffer >= 0 && peer_of(call) != MPI_PROC_NULL)
    layout_add(&capture_delivery((void *)at[0])->layout, 0, (int)at[1], (MPI_Datatype)at[2]);
  if (element >= 0 && peer_of(call) != MPI_PROC_NULL)
    layout_add(&capture_delivery((void *)at[0])->layout, 0, 1, (MPI_Datatype)at[1]);
}

// Stores the buffer now, or leaves it to whatever completes the call.
static void settle_buffer(struct capture *capture) {
  const struct gate_call *call = &capture->call;
  struct delivery *delivery = capture->delivery;
  int argument = argument_holding(call, delivery->base);
  int index = index_of(call, 'r');
  MPI_Request request = index >= 0 ? *(MPI_Request *)call->arguments[index] : NULL;
  int window = index_of(call, 'w');
  if (capture->is_complete || (request ? request == library.completed : window < 0)) {
    delivery_store(delivery, call->call, argument, capture->received_bytes);
    return;
  }
  store_alias(call, argument);
  capture->delivery = NULL;
  delivery->target = peer_of(call);
  if (request)
    delivery_await_request(delivery, request);
  else
    delivery_await_call(delivery, (void *)call->arguments[window]);
}

static void store_effects(struct capture *capture) {
  const struct gate_call *call = &capture->call;
  const long *arguments = call->arguments;
  store_values(capture);
  describe_buffer(call);
  if (capture->delivery)
    settle_buffer(capture);
  int index = index_of(call, 'y');
  if (index >= 0)
    delivery_complete((void *)arguments[index], peer_of(call), call->call);
  index = index_of(call, 'A');
  if (index >= 0)
    exposure_attach((MPI_Win)arguments[index - 1], (void *)arguments[index], arguments[index + 1]);
  index = index_of(call, 'D');
  if (index >= 0 && arguments[index])
    exposure_detach((MPI_Win)arguments[index - 1], (void *)arguments[index]);
}

void capture_return(long result) {
  struct capture *capture = capture_current;
  if (!capture)
    return;
  const struct gate_call *call = &capture->call;
  int code = (int)result;
  // A call that rejects its arguments has no effect, and the arguments may be anything.
  if (code == MPI_SUCCESS || code == MPI_ERR_TRUNCATE || code == MPI_ERR_IN_STATUS ||
      (call_descriptions[call->call].role == ROLE_mpi_wait && capture->is_complete))
    store_effects(capture);
  delivery_destroy(capture->delivery);
  if (may_synchronise(call))
    exposure_store_changes(call->call);
  store(call, (struct record){capture->is_unsupported ? RECORD_UNSUPPORTED : RECORD_RETURN, .offset = result},
        NULL);
  capture_current = NULL;
}

void capture_received(uint64_t bytes) {
  if (capture_current)
    capture_current->received_bytes = bytes;
}

void capture_complete(void) {
  if (capture_current)
    capture_current->is_complete = true;
}

static void store_staged(enum record_kind kind, const void *buffer, struct record record, const void *data) {
  if (!capture_current)
    return;
  record.kind = kind;
  record.argument = argument_holding(&capture_current->call, buffer);
  store(&capture_current->call, record, data);
}

void capture_staged_read(const void *buffer, size_t size) {
  store_staged(RECORD_STAGED_READ, buffer, (struct record){.offset = (int64_t)size}, NULL);
}

void capture_staged_write(const void *buffer, const void *data, size_t size) {
  capture_received(0);
  store_staged(RECORD_STAGED_WRITE, buffer, (struct record){.size = size}, data);
}

void capture_sent(const void *data, uint64_t size, uint64_t digest) {
  store(&capture_current->call,
        (struct record){RECORD_SENT, .base = (uintptr_t)data, .offset = (int64_t)size, .size = sizeof digest},
        &digest);
}

struct delivery *capture_delivery(const void *buffer) {
  return capture_current ? capture_current->delivery = delivery_create(buffer) : NULL;
}

void capture_deliver(const struct delivery *delivery, uint64_t bytes) {
  if (capture_current)
    delivery_store(delivery, capture_current->call.call, TAPE_NO_ARGUMENT, bytes);
}
