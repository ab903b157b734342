// The C side of the slow paths of abi.h. entry.S first calls the quick function, which must touch no vector
// register. If that returns false, it saves them all and calls the other.
#ifndef PARTRACE_ORDER_SLOW_PATHS_H
#define PARTRACE_ORDER_SLOW_PATHS_H

#include "runtime/abi.h"

#include <stdbool.h>

// What compiled code pushed.
struct slow_arguments {
  uint64_t tick;
  uint64_t operand;
};

typedef bool quick_path(struct slow_arguments *arguments, const struct partrace_site *site);
typedef void slow_path(struct slow_arguments *arguments, const struct partrace_site *site);

quick_path quick_poll, quick_miss, quick_enter, quick_leave;
slow_path slow_poll, slow_miss, slow_enter, slow_leave;

#endif
