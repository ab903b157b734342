// Keeps the index of a trace: loads or builds it, and extends it while the job runs.
#ifndef PARTRACE_VIEWER_KEEPER_H
#define PARTRACE_VIEWER_KEEPER_H

#include "viewer-export/viewer/index/indexer.h"
#include "viewer-export/viewer/viewer.h"

struct keeper {
  struct trace *trace; // keeper_open opens it, if it is null
  const struct viewer_options *options;
  // Called now and then during a long build, which stops if it returns false.
  bool (*pause)(void *context);
  void *context;

  struct index *index;
  bool is_ready;
  const char *work;
  GError **error;      // of the build
  double progress;     // of the build, from 0 to 1
  uint64_t generation; // rises whenever the index changes
  uint64_t build;      // rises when it is built anew, which numbers its lanes, labels and threads anew
  uint64_t end;        // of the time axis
  bool is_watched;     // a page has asked since the last look at the running job
  char *trouble;       // why the running job could not be followed; may be null
  struct live *live;   // null unless the job runs
};

bool keeper_open(struct keeper *keeper, GError **error);
// Takes in what a running job has logged, if it is time for that.
bool keeper_follow(struct keeper *keeper, GError **error);
void keeper_close(struct keeper *keeper);

static inline struct index *keeper_ready_index(const struct keeper *keeper) {
  return keeper->is_ready ? keeper->index : NULL;
}

#endif
