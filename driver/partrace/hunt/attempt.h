// One run of a hunt. It has a session and a folder of traces to itself.
#ifndef PARTRACE_DRIVER_HUNT_ATTEMPT_H
#define PARTRACE_DRIVER_HUNT_ATTEMPT_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct attempt_recipe {
  char **command;
  const char *folder;     // holds the attempts' own
  const char *mpi_folder; // likewise, for mpirun; null if no two run at once
  const char *input;      // the file that each reads as standard input
};

struct attempt {
  uint64_t seed;
  char *root;   // of its traces
  char *output; // the file with its standard output and error
  GPid leader;
  gint64 start_time;
  // Once it is over.
  bool is_over;
  bool hangs;
  int status; // as a shell shows it
  GTimeSpan duration;
};

struct attempt_recipe attempt_recipe_for(char **command, const char *folder, bool runs_several);

// Exits if the command cannot be started.
struct attempt *attempt_start(const struct attempt_recipe *recipe, uint64_t seed);
// Does not wait. If true, none of its processes is left.
bool attempt_is_over(struct attempt *attempt, GTimeSpan timeout);
bool attempt_has_traces(const struct attempt *attempt);
// Copies the end of what it printed to stderr.
void attempt_show_output(const struct attempt *attempt);
// Ends it if need be, and deletes its files.
void attempt_free(struct attempt *attempt);

#endif
