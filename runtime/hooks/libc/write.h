// Writing to descriptors.
#ifndef PARTRACE_HOOKS_LIBC_WRITE_H
#define PARTRACE_HOOKS_LIBC_WRITE_H

#include <stddef.h>

// Writes until all is done or a write fails, and returns how much was written.
size_t write_for_stream(int number, const void *data, size_t size);

#endif
