#include "driver/partrace/function_list.h"

#include "driver/partrace/command.h"
#include "viewer-export/refine/globs.h"

void function_list_check(const struct trace *trace, const char *option, const char *globs) {
  const char *flaw = globs_find_flaw(globs);
  if (flaw)
    command_fail(STATUS_USAGE, "%s takes a list of functions like 'solve*,!solve_step', but %s", option,
                 flaw);
  g_auto(GStrv) unmatched = globs_find_unmatched(trace, globs);
  for (char **glob = unmatched; *glob; glob++)
    command_warn(
        "%s: '%s' matches no function of the program; one that is inlined everywhere cannot be timed", option,
        *glob);
}
