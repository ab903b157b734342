// Memory for OpenMP's own use. Without any, these end the process with a message, as libomp does.
#ifndef PARTRACE_HOOKS_OPENMP_MEMORY_H
#define PARTRACE_HOOKS_OPENMP_MEMORY_H

#include <stddef.h>

enum { DEFAULT_ALLOCATOR = 1 }; // omp_default_mem_alloc

// Zeroed, at an address that varies. The program must never see it.
void *private_allocate(size_t size);
void private_free(void *block);

// Whole cache lines from the program's heap, to be freed with free. Call it outside steps.
void *visible_allocate(size_t size);

#endif
