// The input of fuzz-trace: a byte of options, then pieces. A piece is this header and uncompressed events.
#ifndef PARTRACE_FUZZ_TRACE_INPUT_H
#define PARTRACE_FUZZ_TRACE_INPUT_H

#include <stdint.h>

enum { INPUT_RANKS = 3 };
enum { INPUT_IS_CLOSED = 1, INPUT_IN_ANY_ORDER = 2, INPUT_IS_CUT = 4 };
enum input_file { INPUT_LOG, INPUT_OLDER_TAIL, INPUT_TAIL, INPUT_LIVE, INPUT_FILES };

struct __attribute__((packed)) input_piece {
  uint8_t rank;
  uint8_t file;
  uint8_t stream;
  uint8_t summary_count;
  // One byte of the frame's header is changed before its checksum is taken.
  uint8_t damage_offset;
  uint8_t damage;
  uint16_t size;
};

#endif
