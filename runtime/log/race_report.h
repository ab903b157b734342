// The file through which a replayed rank reports races. It is part of the session of log/session.h, and as
// fixed. A first replay finds the races. Later ones get the same file back: one settles the lines that are in
// doubt, and one fills in the stacks.
#ifndef PARTRACE_LOG_RACE_REPORT_H
#define PARTRACE_LOG_RACE_REPORT_H

#include "runtime/log/format.h"

#include <stdatomic.h>
#include <stdint.h>

#define SESSION_RACES_FILE "rank-%u.races"

enum {
  RACE_MOST_RACES = 128,
  RACE_MOST_INLINED = 12,
  RACE_MOST_FRAMES = 32,
  RACE_MOST_LOCKS = 4,
  RACE_TEXT_SIZE = 256 * 1024,
  RACE_DOUBT_BITS = 1 << 23,
};

enum race_flag {
  RACE_WRITES = 1,
  RACE_IS_ATOMIC = 2,
  RACE_COMBINES = 4,      // adds a thread's part to the variable of a reduction
  RACE_IS_LOAN = 8,       // an MPI call owns the bytes
  RACE_FLOATS = 16,       // any thread of the team could have made it
  RACE_ITERATES = 32,     // in an iteration that another static schedule could give to another thread
  RACE_KNOWS_THREAD = 64, // its task has asked which thread runs it
  RACE_FREES = 128,
};

// What a thread is running.
enum race_work {
  RACE_IN_THREAD,
  RACE_IN_REGION,
  RACE_IN_TASK,
  RACE_IN_SINGLE,
  RACE_IN_SECTION,
  RACE_IN_CHUNK,
  RACE_IN_ITERATION,
  RACE_IN_REDUCTION,
  RACE_WORK_COUNT,
};

// A site and the calls that it was inlined into. Texts are offsets into `race_report.texts`.
struct race_source {
  uint32_t count;
  struct race_line {
    uint32_t file;
    uint32_t function;
    uint32_t line;
    uint32_t column;
  } lines[RACE_MOST_INLINED];
};

struct race_moment {
  uint32_t is_known;
  uint32_t thread;
  uint64_t events; // that the thread has replayed
  uint64_t tick;
  struct race_source source;
  uint32_t frame_count;
  uint64_t frames[RACE_MOST_FRAMES]; // return addresses outside the runtime, innermost first
};

struct race_lock {
  uint64_t address;
  uint32_t call; // a text
  struct race_source source;
};

struct race_access {
  uint64_t site; // its number
  uint32_t lane;
  uint32_t epoch;
  uint32_t flags;
  struct race_moment moment; // the first replay knows only its source
  uint64_t size;
  uint32_t work;
  struct race_source construct;
  struct race_moment creation; // of the thread
  uint32_t lock_count;
  struct race_lock locks[RACE_MOST_LOCKS];
};

// The stack frame that holds an address.
struct race_frame {
  uint32_t thread;
  uint32_t searches;
  uint64_t return_address; // into its function; 0 if unknown
  uint64_t stack_pointer;
  uint64_t frame_pointer;
};

struct race {
  uint64_t key;
  uint64_t address;               // of a byte that both touch
  uint64_t distance;              // in iterations, for the lanes of a simd loop; these have no address
  struct race_access accesses[2]; // the earlier, then the later
  struct race_moment allocation;
  uint64_t block;
  uint64_t block_size;
  struct race_frame frame;
};

struct race_report {
  uint32_t wants_stacks; // the driver sets this
  uint32_t has_started;  // stays 0 with a runtime that knows no races
  _Atomic uint32_t count;
  uint32_t has_more;
  char failure[256]; // why the check ended early, if it did
  struct race races[RACE_MOST_RACES];
  uint32_t text_size;
  char texts[RACE_TEXT_SIZE];
  uint32_t wants_doubts;  // the driver sets this
  uint32_t may_end_early; // and this
  uint32_t has_ended_early;
  _Atomic uint32_t doubted_lanes;
  _Atomic uint32_t doubted_epochs[LOG_MAX_LANES]; // the last of each lane, or 0
  _Atomic uint8_t doubts[RACE_DOUBT_BITS / 8];    // by line, modulo their number
};

#endif
