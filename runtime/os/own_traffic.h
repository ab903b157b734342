// The bytes that the runtime reads and writes for itself, which resource counters leave out.
#ifndef PARTRACE_OS_OWN_TRAFFIC_H
#define PARTRACE_OS_OWN_TRAFFIC_H

#include <stdint.h>

// A write is counted before it is made.
extern __attribute__((visibility("hidden"))) _Atomic uint64_t own_bytes_read, own_bytes_written;

#endif
