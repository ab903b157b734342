// Lookups whose result is a structure of pointers. Both runs build it in the same way in the caller's memory:
// the recording from the C library's result, which it logs piece by piece, and replay from the log.
#ifndef PARTRACE_HOOKS_LIBC_ANSWER_H
#define PARTRACE_HOOKS_LIBC_ANSWER_H

#include "runtime/hooks/libc/input.h"

// The memory that is left for the pieces. The call must have begun.
struct answer {
  struct hook *hook;
  char *next;
  size_t room;
  bool has_overflowed; // then some pieces are null
};

// Replay ignores the pieces that are passed in. A null piece stays null.
void *answer_bytes(struct answer *answer, const void *bytes, size_t size);
char *answer_string(struct answer *answer, const char *string);
// A list that ends with null, of strings if `size` is 0.
char **answer_list(struct answer *answer, char *const *list, size_t size);

#define ANSWER_VALUE(answer, variable) hook_data((answer)->hook, &(variable), sizeof(variable))

#endif
