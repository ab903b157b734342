// The job that this process belongs to, as its launcher's environment tells.
#ifndef PARTRACE_PROCESS_JOB_H
#define PARTRACE_PROCESS_JOB_H

#include <stdint.h>

struct job {
  const char *launcher; // empty if there is none
  const char *name;     // of the program, for the trace folder
  const char *id;       // the scheduler's or launcher's; null if there is none
  const char *home;     // the user's folder; null if it is unknown
  uint32_t rank;
  uint32_t ranks;
  uint64_t token; // equal on all ranks, and on no other job's
};

struct job job_identify(char **arguments, char **environment);

// getenv, which does not work until the C library's constructor has run.
const char *job_variable(char **environment, const char *name);

#endif
