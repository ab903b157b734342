// How `partrace replay --functions` and a replayed rank talk, through files in the session's folder. The rank
// notes the calls that its recording lacks, among the recorded events; the driver then writes the new log.
// As fixed as session.h.
#ifndef PARTRACE_LOG_REFINEMENT_H
#define PARTRACE_LOG_REFINEMENT_H

#include "runtime/log/format.h"

#define REFINEMENT_REQUEST_FILE "rank-%u.request"
#define REFINEMENT_NOTES_FILE "rank-%u.notes"
#define REFINEMENT_SITES_FILE "rank-%u.functions"

#define REFINEMENT_MAX_NOTES_SIZE (4ULL << 30)

struct refinement_request {
  char globs[LOG_MAX_BYTES]; // ends with a NUL
  uint64_t may_be_remote;    // the rank may run on another host than the driver
  uint64_t function_count;
  struct refinement_function {
    uint64_t site;
    uint64_t recorded_calls;
  } functions[]; // by site
};

// The notes file is a sequence of chunks, each of one thread and a multiple of this size. Zeros are unused.
enum { REFINEMENT_PAGE = 4096 };

enum refinement_note_kind {
  NOTE_NONE,
  NOTE_CHUNK,  // begins one; `value` is the thread, and `clock` the chunk's size
  NOTE_ANCHOR, // the thread has come to a recorded event; `value` is one more than its index
  NOTE_ENTER,  // `value` is the function's site
  NOTE_LEAVE,
};

// Of the anchors, only those next to an entry or a return are noted.
struct refinement_note {
  uint64_t clock; // nanoseconds for which the thread has run in the replay
  uint64_t kind : 3;
  uint64_t value : 61;
};

// The functions file has one of these for each function that was noted, followed by its two texts.
struct refinement_site {
  uint64_t site;
  uint32_t line;
  uint32_t column;
  uint32_t file_size;
  uint32_t name_size;
};

#endif
