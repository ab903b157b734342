// Shows how far long work has got, in one line of the standard error, if that is a terminal.
#ifndef PARTRACE_MODEL_PROGRESS_H
#define PARTRACE_MODEL_PROGRESS_H

#include <stdint.h>

// Nothing shows in the work's first half second. Cheap enough for a thousand calls a second.
void progress_show(const char *work, uint64_t done, uint64_t total);
// Clears the line.
void progress_end(void);

// Sends all progress to `listener` instead, on the thread that works. Null undoes that.
void progress_redirect(void (*listener)(void *context, const char *work, uint64_t done, uint64_t total),
                       void *context);

#endif
