// Functions of the program's that MPI calls. While the tape is written, MPI gets a stand-in for each, which
// stores the arguments; a rank that runs alone is called back with them in the same MPI call.
#ifndef PARTRACE_HOOKS_MPI_ALONE_CALLBACKS_H
#define PARTRACE_HOOKS_MPI_ALONE_CALLBACKS_H

#include <stdbool.h>

enum { CALLBACK_ARGUMENTS = 6 };

typedef long callback_function(long, long, long, long, long, long);

struct callback_call {
  long arguments[CALLBACK_ARGUMENTS];
  bool is_alias[CALLBACK_ARGUMENTS];
};

// Whether this letter of a signature stands for a callback.
bool callbacks_know(char letter);
// Null if there are too many different functions.
callback_function *callbacks_stand_in(callback_function *function, char letter);

#endif
