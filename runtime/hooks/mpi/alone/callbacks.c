#include "runtime/hooks/mpi/alone/callbacks.h"

#include "runtime/hooks/mpi/alone/capture.h"
#include "runtime/hooks/mpi/alone/layout.h"
#include "runtime/hooks/mpi/alone/tape.h"
#include "runtime/os/lock.h"

#include <limits.h>
#include <string.h>

// The parameters of each kind of callback, in the letters of gate.h. Also, `b` is an operand of a reduction,
// and the callback itself stores the pointer of an `a`.
static const char *const signatures[CHAR_MAX] = {
    ['u'] = "bbil", ['e'] = "lit", ['c'] = "..vvai", ['d'] = "..vv", ['g'] = "vs", ['h'] = "v",
};

struct callback {
  callback_function *function;
  const char *signature;
};

#define FOUR(make, prefix) make(prefix##0) make(prefix##1) make(prefix##2) make(prefix##3)
#define SIXTEEN(make, prefix)                                                                                \
  FOUR(make, prefix##0) FOUR(make, prefix##1) FOUR(make, prefix##2) FOUR(make, prefix##3)
#define SIXTY_FOUR(make, prefix)                                                                             \
  SIXTEEN(make, prefix##0) SIXTEEN(make, prefix##1) SIXTEEN(make, prefix##2) SIXTEEN(make, prefix##3)
#define EACH_STAND_IN(make) SIXTY_FOUR(make, a) SIXTY_FOUR(make, b)

#define NUMBER(name) NUMBER_##name,
enum { EACH_STAND_IN(NUMBER) STAND_IN_COUNT };

static struct callback callbacks[STAND_IN_COUNT];

static void store_referent(int index, const long *arguments, char letter) {
  const char *pointer = (const char *)arguments[index];
  struct record record = {RECORD_REFERENT, index, CALL_COUNT, .size = capture_size_of(letter, pointer)};
  if (letter == 'b') {
    int count = *(int *)arguments[2];
    MPI_Datatype type = *(MPI_Datatype *)arguments[3];
    MPI_Count start;
    MPI_Count span;
    PMPI_Type_get_true_extent_x(type, &start, &span);
    int64_t last = (count - 1) * layout_extent(type);
    record.offset = start + (last < 0 ? last : 0);
    record.size = count > 0 ? span + (last < 0 ? -last : last) : 0;
  }
  if (record.size)
    tape_append(record, pointer + record.offset);
}

static void store_call(const struct callback *callback, struct callback_call *call) {
  for (int i = 0; callback->signature[i]; i++)
    call->is_alias[i] = callback->signature[i] == 'v';
  tape_append((struct record){RECORD_CALLBACK, .call = CALL_COUNT, .base = (uintptr_t)callback->function,
                              .size = sizeof *call},
              call);
  for (int i = 0; callback->signature[i]; i++)
    store_referent(i, call->arguments, callback->signature[i]);
  tape_append((struct record){RECORD_INVOKE, .call = CALL_COUNT}, NULL);
}

static long call_back(long a, long b, long c, long d, long e, long f, const struct callback *callback) {
  if (tape_mode() != TAPE_WRITING)
    return callback->function(a, b, c, d, e, f);
  struct callback_call call = {.arguments = {a, b, c, d, e, f}};
  store_call(callback, &call);
  struct capture *open = capture_current;
  long result = callback->function(a, b, c, d, e, f);
  capture_current = open;

  struct record end = {RECORD_CALLBACK_END, TAPE_NO_ARGUMENT, .call = CALL_COUNT};
  const char *output = strchr(callback->signature, 'a');
  // A copy of an attribute counts only if the callback sets the flag that comes next.
  if (output && *(int *)call.arguments[output - callback->signature + 1]) {
    end.argument = output - callback->signature;
    end.base = *(uintptr_t *)call.arguments[end.argument];
  }
  tape_append(end, NULL);
  return result;
}

#define DEFINE(name)                                                                                         \
  static long stand_in_##name(long a, long b, long c, long d, long e, long f) {                              \
    return call_back(a, b, c, d, e, f, &callbacks[NUMBER_##name]);                                           \
  }
EACH_STAND_IN(DEFINE)

bool callbacks_know(char letter) { return signatures[(unsigned char)letter]; }

callback_function *callbacks_stand_in(callback_function *function, char letter) {
#define ADDRESS(name) stand_in_##name,
  static callback_function *const stand_ins[] = {EACH_STAND_IN(ADDRESS)};
  static struct lock lock;
  struct callback wanted = {function, signatures[(unsigned char)letter]};
  lock_acquire(&lock);
  size_t i = 0;
  while (i < STAND_IN_COUNT && callbacks[i].function &&
         (callbacks[i].function != function || callbacks[i].signature != wanted.signature))
    i++;
  if (i < STAND_IN_COUNT)
    callbacks[i] = wanted;
  lock_release(&lock);
  return i < STAND_IN_COUNT ? stand_ins[i] : NULL;
}
