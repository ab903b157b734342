// The one body of the Wait and Test families.
#ifndef PARTRACE_HOOKS_MPI_COMPLETION_H
#define PARTRACE_HOOKS_MPI_COMPLETION_H

#include "runtime/hooks/mpi/library.h"

enum form { ONE, ANY, ALL, SOME };

// A call as the program made it.
struct completion {
  enum call_id call;
  enum form form;
  bool polls;
  int count;
  MPI_Request *requests;
  int *flag;
  int *index; // for SOME, `chosen_count` of them
  int *chosen_count;
  MPI_Status *statuses;
};

int completion_run(struct completion c);

#endif
