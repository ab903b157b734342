// The result of checking a trace: distinct findings, and the checks that could not run.
#ifndef PARTRACE_FINDINGS_FINDINGS_H
#define PARTRACE_FINDINGS_FINDINGS_H

#include "viewer-export/findings/finding.h"

struct skipped_check {
  enum finding_kind kind;
  char *reason;
};

struct findings {
  GPtrArray *list;        // of struct finding *
  GArray *skipped;        // of struct skipped_check
  uint32_t checked;       // the set of kinds that were looked for, skipped ones included
  uint64_t suppressed;    // how many findings a suppression took out of the list
  bool is_of_running_job; // set by findings_load, if the job had not ended when it was checked
  GHashTable *by_key;     // private
};

struct findings *findings_new(void);
void findings_free(struct findings *findings);

// Takes the finding over. One with the kind, severity and source lines of an earlier one, in any order, only
// adds to that one's count. Locations that are context do not matter for that. Findings with no line at all
// are equal if their messages are.
void findings_add(struct findings *findings, struct finding *finding);
// The same, but the findings of one kind are equal if their keys are.
void findings_add_keyed(struct findings *findings, struct finding *finding, const char *key);
// Counts one more of the finding with that key. False if there is none yet; this saves building it.
bool findings_repeat(struct findings *findings, enum finding_kind kind, const char *key);

// Says that these kinds were not looked for, or not everywhere. The reason has no full stop.
void findings_skip(struct findings *findings, uint32_t kinds, const char *format, ...) G_GNUC_PRINTF(3, 4);

// Errors first, then by time. Nothing may be added afterwards.
void findings_sort(struct findings *findings);

#endif
