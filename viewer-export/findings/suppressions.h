// Files that name findings to leave out. A line is KIND:PATTERN, in the manner of the sanitizers.
#ifndef PARTRACE_FINDINGS_SUPPRESSIONS_H
#define PARTRACE_FINDINGS_SUPPRESSIONS_H

#include "viewer-export/findings/finding.h"

enum { SUPPRESSIONS_MAX_FILE_SIZE = 1 << 20 };

// An empty array of them.
GArray *suppressions_new(void);
// Adds the file's. The error names the file, and the line that is wrong.
bool suppressions_read(GArray *suppressions, const char *path, GError **error);
bool suppressions_match(const GArray *suppressions, const struct finding *finding);

#endif
