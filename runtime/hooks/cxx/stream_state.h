// The layout of libstdc++'s streams, narrow or wide.
#ifndef PARTRACE_HOOKS_CXX_STREAM_STATE_H
#define PARTRACE_HOOKS_CXX_STREAM_STATE_H

#include <stdint.h>

struct locale {
  struct locale_body {
    int references;
  } *body;
};

// std::basic_ios.
struct stream_state {
  const void *vtable;
  int64_t precision;
  int64_t width;
  uint32_t flags;
  uint32_t exception_mask;
  uint32_t error_bits;
  void *callbacks_and_words[21];
  struct locale locale;
  struct output_stream *tie;
  uint64_t fill;
  void *buffer;
  const void *facets[3];
};

// std::basic_ostream, where it is no base class.
struct output_stream {
  const void *vtable;
  struct stream_state state;
};
_Static_assert(sizeof(struct output_stream) == 272, "the size of std::cout");

#endif
