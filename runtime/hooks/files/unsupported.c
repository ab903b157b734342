// Calls whose reads and writes no wrapper sees. They are warned of, and run again in a replay.
#include "runtime/hooks/libc/wrapper.h"

#define UNSUPPORTED(type, name, parameters, arguments)                                                       \
  DEFINE_WRAPPER(type, name, parameters) {                                                                   \
    wrapper_is_hooked(CALL_##name);                                                                          \
    return NEXT(name) arguments;                                                                             \
  }

// clang-format off
UNSUPPORTED(int, aio_read, (void *request), (request))
UNSUPPORTED(int, aio_write, (void *request), (request))
UNSUPPORTED(int, lio_listio, (int mode, void *requests, int count, void *signal), (mode, requests, count, signal))
UNSUPPORTED(void *, fts_open, (char *const *paths, int options, void *order), (paths, options, order))
UNSUPPORTED(int, wordexp, (const char *words, void *result, int flags), (words, result, flags))
UNSUPPORTED(int, mq_open, (const char *name, int flags, int mode, void *limits), (name, flags, mode, limits))
UNSUPPORTED(int, msgget, (int key, int flags), (key, flags))
UNSUPPORTED(int, semget, (int key, int count, int flags), (key, count, flags))
WRAPPER_ALIAS(aio_read64, aio_read)
WRAPPER_ALIAS(aio_write64, aio_write)
WRAPPER_ALIAS(lio_listio64, lio_listio)
WRAPPER_ALIAS(fts64_open, fts_open)
// clang-format on
