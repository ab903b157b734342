#include "runtime/hooks/libc/answer.h"

#include <string.h>

static void *take_room(struct answer *answer, size_t size, size_t alignment) {
  size_t gap = -(uintptr_t)answer->next % alignment;
  if (size > answer->room || gap > answer->room - size) {
    answer->has_overflowed = true;
    return NULL;
  }
  char *start = answer->next + gap;
  answer->next = start + size;
  answer->room -= gap + size;
  return start;
}

static void *add(struct answer *answer, const void *bytes, size_t size, size_t alignment) {
  int32_t logged_size = bytes ? (int32_t)size : -1;
  ANSWER_VALUE(answer, logged_size);
  void *piece = logged_size < 0 ? NULL : take_room(answer, logged_size, alignment);
  if (piece && bytes)
    memcpy(piece, bytes, logged_size);
  if (piece)
    hook_data(answer->hook, piece, logged_size);
  return piece;
}

void *answer_bytes(struct answer *answer, const void *bytes, size_t size) {
  return add(answer, hook_replaying() ? NULL : bytes, size, alignof(uint32_t));
}

char *answer_string(struct answer *answer, const char *string) {
  string = hook_replaying() ? NULL : string;
  return add(answer, string, string ? strlen(string) + 1 : 0, 1);
}

char **answer_list(struct answer *answer, char *const *list, size_t size) {
  list = hook_replaying() ? NULL : list;
  uint32_t count = 0;
  while (list && list[count])
    count++;
  ANSWER_VALUE(answer, count);
  char **copy = take_room(answer, (count + 1UL) * sizeof *copy, alignof(char *));
  for (uint32_t i = 0; copy && i < count; i++) {
    const char *item = list ? list[i] : NULL;
    copy[i] = size ? answer_bytes(answer, item, size) : answer_string(answer, item);
  }
  if (copy)
    copy[count] = NULL;
  return copy;
}
