// How the profile of one run differs from that of an earlier one.
#ifndef PARTRACE_PERFORMANCE_COMPARISON_H
#define PARTRACE_PERFORMANCE_COMPARISON_H

#include "viewer-export/analysis/performance/performance.h"

// Entries of one name and kind are summed, since an edit moves lines. A side without any is zero.
struct change {
  struct profile_entry before;
  struct profile_entry after;
};

// Of struct change, with the greatest change of self time first.
GArray *comparison_list(const struct performance *before, const struct performance *after);

#endif
