// The C library's older cleanup handlers, which it still exports but no longer declares. They cost two
// stores, and run when a longjmp unwinds their frame as well as when a cancellation does.
#ifndef PARTRACE_OS_CLEANUP_H
#define PARTRACE_OS_CLEANUP_H

#include <pthread.h>

void _pthread_cleanup_push(struct _pthread_cleanup_buffer *buffer, void (*routine)(void *), void *argument);
void _pthread_cleanup_pop(struct _pthread_cleanup_buffer *buffer, int execute);

#endif
