// A binary heap that orders streams by their next event's time, and then by their number.
#ifndef PARTRACE_TRACE_TIME_HEAP_H
#define PARTRACE_TRACE_TIME_HEAP_H

#include <stddef.h>
#include <stdint.h>

typedef unsigned __int128 time_key;

struct time_heap {
  time_key *keys;
  size_t size;
};

static inline time_key time_key_make(uint64_t time, size_t stream) { return (time_key)time << 64 | stream; }
static inline uint64_t time_key_time(time_key key) { return (uint64_t)(key >> 64); }
static inline size_t time_key_stream(time_key key) { return (size_t)key; }

// The caller has made room for it.
static inline void time_heap_push(struct time_heap *heap, time_key key) {
  size_t place = heap->size++;
  for (; place && key < heap->keys[(place - 1) / 2]; place = (place - 1) / 2)
    heap->keys[place] = heap->keys[(place - 1) / 2];
  heap->keys[place] = key;
}

static inline void time_heap_replace_first(struct time_heap *heap, time_key key) {
  time_key *keys = heap->keys;
  size_t place = 0;
  for (size_t child; (child = 2 * place + 1) < heap->size; place = child) {
    child += child + 1 < heap->size && keys[child + 1] < keys[child];
    if (key < keys[child])
      break;
    keys[place] = keys[child];
  }
  keys[place] = key;
}

static inline void time_heap_remove_first(struct time_heap *heap) {
  heap->size--;
  time_heap_replace_first(heap, heap->keys[heap->size]);
}

// The highest possible key if there is none.
static inline time_key time_heap_second(const struct time_heap *heap) {
  if (heap->size < 3)
    return heap->size == 2 ? heap->keys[1] : ~(time_key)0;
  return heap->keys[1] < heap->keys[2] ? heap->keys[1] : heap->keys[2];
}

#endif
