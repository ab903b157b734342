// Writes races into the file of log/race_report.h.
#ifndef PARTRACE_RACES_REPORT_H
#define PARTRACE_RACES_REPORT_H

#include "runtime/log/race_report.h"
#include "runtime/os/lock.h"
#include "runtime/races/states.h"

extern RUNTIME_DATA struct race_report *report;
// Guards all changes to it.
extern RUNTIME_DATA struct lock report_lock;

// False if the session has no such file.
bool report_open(const char *session_folder, uint32_t rank);
// Ends the replay. The reason goes on from "the race check has stopped because".
_Noreturn void report_failure(const char *reason);

// A later replay has found all that it was run for. Ends it, if the driver allows that.
void report_done(void);

struct conflict {
  uintptr_t address;
  uint64_t distance;
  struct record records[2];
};

// Takes a `struct conflict`. One between the same source lines as an earlier one is left out.
void report_conflict(void *conflict);

// With the lock held. `site` may be null.
void report_source(struct race_source *source, const struct partrace_site *site);
uint32_t report_text(const char *text);

#endif
