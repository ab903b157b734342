// An observer that reports the last write to the steering file's `watch`.
#ifndef PARTRACE_DEBUG_LAST_WRITE_H
#define PARTRACE_DEBUG_LAST_WRITE_H

#include <stdbool.h>

// False without memory.
bool last_write_start(void);

#endif
