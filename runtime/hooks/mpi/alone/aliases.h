// For a rank that runs alone: where the addresses on its tape lie in this run. Most lie where they did.
#ifndef PARTRACE_HOOKS_MPI_ALONE_ALIASES_H
#define PARTRACE_HOOKS_MPI_ALONE_ALIASES_H

#include <stddef.h>
#include <stdint.h>

char *aliases_resolve(uint64_t stored);
void aliases_set(uint64_t stored, void *present);

// Zeroed memory in place of MPI's own, aligned within its page as that was. Keeps what is there already.
void aliases_allocate(uint64_t stored, size_t size);
void aliases_release(uint64_t stored);

#endif
