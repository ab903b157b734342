// What the parts of the Paraver reader share.
#ifndef PARTRACE_IMPORT_PARAVER_READER_H
#define PARTRACE_IMPORT_PARAVER_READER_H

#include "viewer-export/import/lines.h"
#include "viewer-export/import/paraver_labels.h"

struct prv_pair {
  int64_t type;
  int64_t value;
};

struct prv_thread {
  struct import_thread *thread;
  // The events of its latest time, which may take several lines.
  GArray *pairs;
  struct import_point point;
  GHashTable *tracks; // the types whose last value was not 0
  int64_t application;
};

struct prv_task {
  struct import_process *process;
  uint64_t first_row; // of its threads
  uint32_t thread_count;
  GHashTable *threads; // struct prv_thread by number, from the first use
};

struct prv_reader {
  struct staging *staging;
  struct lines *lines;
  struct prv_labels labels;
  int64_t unit;         // in nanoseconds
  GArray *applications; // of guint: where each one's tasks start, and then their number
  GArray *tasks;        // of struct prv_task, by rank
  GHashTable *names;    // struct import_name by struct prv_pair
};

// Each application numbers its own.
static inline uint64_t prv_communicator_id(int64_t application, int64_t number) {
  return ((uint64_t)application - 1) << 24 ^ (uint64_t)number;
}

// Makes the tasks.
bool prv_read_header(struct prv_reader *reader, const char *line);
// Stages the thread's pairs, and empties them.
void prv_add_events(struct prv_reader *reader, struct prv_thread *thread);
void prv_add_state(struct prv_reader *reader, struct import_point begin, int64_t end, int64_t state);

#endif
