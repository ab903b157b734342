// What the pass has noted about a model in the objects of an executable and of the libraries that it needs.
#ifndef PCLANG_SURVEY_H
#define PCLANG_SURVEY_H

#include "driver/pclang/request.h"

struct survey {
  guint object_count;
  char *stale_source;    // one of the executable's that was compiled with another model; or null
  GHashTable *matches;   // a set of the numbers of places
  GHashTable *functions; // a set of names
  GHashTable *files;     // for each path, the set of lines where a loop begins
};

// False if the link's output is no ELF file.
bool survey_read(struct survey *survey, const struct request *request, const char *model_id);
// The lines of loops, as ints, in the files whose path ends so. Null if there is no such file.
GArray *survey_find_loops(const struct survey *survey, const char *path_end);

#endif
