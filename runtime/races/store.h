// The check's own memory, which the program never sees. Without any, the replay ends and the report says why.
#ifndef PARTRACE_RACES_STORE_H
#define PARTRACE_RACES_STORE_H

#include <stddef.h>

// Both give zeroed memory.
void *store_map(size_t size);
void *store_allocate(size_t size);
// `block` may be null.
void store_free(void *block, size_t size);

#endif
