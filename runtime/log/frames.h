// The files that hold a process's frames: the log, and past its size limit a tail, which forgets its oldest
// frames. Any thread may append. Failures are minus the error number.
#ifndef PARTRACE_LOG_FRAMES_H
#define PARTRACE_LOG_FRAMES_H

#include "runtime/log/format.h"

#include <stdbool.h>

// -EEXIST if the folder already holds this rank. The log and the tail together get `max_size` bytes.
int frames_create_log(const char *folder, uint32_t rank, uint64_t max_size);
// In a forked child, before it creates its own.
void frames_forget_log(void);

// Completes the header, which its payload follows. On failure nothing is added, and `path` names the file.
int frames_append(struct log_frame *frame, const char **path);
// Once true, threads must begin their further frames with a summary, which sends them to the tail.
bool frames_log_is_full(void);

// The process is ending, and no thread's last frame may be forgotten.
void frames_keep_tail(void);

// For a thread that does not share the descriptors of the process. It should keep its copy of the one that
// this returns, since it may lose the right to open the log.
int frames_use_own_descriptor(void);

#endif
