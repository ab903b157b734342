// Which memory moves between threads most, and whether they want the same bytes or only the same cache line.
#ifndef PARTRACE_PERFORMANCE_SHARING_H
#define PARTRACE_PERFORMANCE_SHARING_H

#include "viewer-export/analysis/performance/survey.h"

struct address_sums {
  struct tally_key
      key; // an address and 0; or a cache line and 1, with only transfers, writes and last_thread
  uint64_t transfers;
  uint64_t writes;
  uint64_t line_writes; // to any address of its line, up to its last transfer
  uint64_t stall_time;
  // Transfers of the line from another thread, by who had last wanted this address.
  uint64_t after_other;
  uint64_t after_self;
  uint64_t visitors;    // a bit for each thread that has taken it
  bool has_returned;    // to one of them
  uint32_t last_thread; // plus 1
  struct deed access;   // the last write, or else the last read
};

void sharing_take_transfer(const struct thread_survey *taker, const struct model_state *transfer);
// Sends the process's most contended addresses, and frees the rest. It may be called again.
void sharing_finish(struct survey *survey, struct process_survey *process);

// Turns what all workers sent into an array of struct variable_entry: one for each address, without names.
GArray *sharing_list(const struct model *model, GArray *sums);

#endif
