// Entropy is logged. A generator's hidden state is treated as shared memory instead: a call takes write
// permission on a stand-in, so only a change of thread is logged, however many numbers are drawn.
#include "runtime/hooks/libc/input.h"
#include "runtime/hooks/libc/redirected.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/types.h>

// clang-format off
INPUT(ssize_t, getrandom, (void *bytes, size_t size, unsigned flags), (bytes, size, flags), size,
      INPUT_COUNTED(bytes, size, 1))
INPUT(int, getentropy, (void *bytes, size_t size), (bytes, size), size, INPUT_FILLS(bytes, size))
INPUT(uint32_t, arc4random, (void), (), 0, )
INPUT(uint32_t, arc4random_uniform, (uint32_t bound), (bound), bound, )
// clang-format on

DEFINE_WRAPPER(void, arc4random_buf, (void *bytes, size_t size)) {
  struct input input;
  bool is_hooked = input_enter(&input, CALL_arc4random_buf, size);
  if (is_hooked)
    INPUT_FILLS(bytes, size);
  if (!is_hooked || !hook_replaying())
    NEXT(arc4random_buf)(bytes, size);
  if (is_hooked)
    input_leave(&input, 0);
}

// The kernel gives each process random bytes, and the name under which it was started.
REDIRECTED unsigned long __partrace_getauxval(unsigned long type) {
  static char bytes[16];
  static char name[PATH_MAX];
  struct hook hook;
  unsigned long value = getauxval(type);
  if ((type != AT_RANDOM && type != AT_EXECFN) || !hook_enter(&hook, CALL_getauxval, NULL, type))
    return value;
  hook_begin(&hook, NULL);
  if (type == AT_EXECFN)
    return (uintptr_t)input_leave_with_text(&hook, (const char *)value, name);
  if (!hook_replaying())
    memcpy(bytes, (const void *)value, sizeof bytes);
  hook_end_with_data(&hook, NULL, 0, bytes, sizeof bytes);
  hook_leave(&hook);
  return (uintptr_t)bytes;
}

static struct {
  alignas(PARTRACE_LINE_SIZE) char byte;
} random_state, rand48_state;

typedef unsigned short seed48_t[3];

// The lookup may allocate, so it comes before the piece.
#define GENERATOR(type, name, parameters, arguments, state)                                                  \
  DEFINE_WRAPPER(type, name, parameters) {                                                                   \
    __auto_type real = NEXT(name);                                                                           \
    __attribute__((cleanup(access_end))) struct access access = access_begin();                              \
    piece_of_one(&access, state, sizeof *(state), true);                                                     \
    return real arguments;                                                                                   \
  }

// clang-format off
GENERATOR(int, rand, (void), (), &random_state)
GENERATOR(long, random, (void), (), &random_state)
GENERATOR(void, srand, (unsigned seed), (seed), &random_state)
GENERATOR(void, srandom, (unsigned seed), (seed), &random_state)
GENERATOR(char *, initstate, (unsigned seed, char *table, size_t size), (seed, table, size), &random_state)
GENERATOR(char *, setstate, (char *table), (table), &random_state)
GENERATOR(double, drand48, (void), (), &rand48_state)
GENERATOR(long, lrand48, (void), (), &rand48_state)
GENERATOR(long, mrand48, (void), (), &rand48_state)
GENERATOR(void, srand48, (long seed), (seed), &rand48_state)
GENERATOR(unsigned short *, seed48, (unsigned short *seed), (seed), &rand48_state)
GENERATOR(int, rand_r, (unsigned *seed), (seed), seed)
GENERATOR(double, erand48, (seed48_t *seed), (seed), seed)
GENERATOR(long, nrand48, (seed48_t *seed), (seed), seed)
GENERATOR(long, jrand48, (seed48_t *seed), (seed), seed)
GENERATOR(void, lcong48, (unsigned short *parameters), (parameters), &rand48_state)
// clang-format on
