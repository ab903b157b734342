// Memory that other ranks can write: this rank's windows, and all of a shared one. No call says what they
// wrote, so it is compared with a copy around each call that may synchronise, and the changes are stored.
//
// Those include the rank's own stores, which is harmless unless another thread makes them during the call.
#ifndef PARTRACE_HOOKS_MPI_ALONE_EXPOSURE_H
#define PARTRACE_HOOKS_MPI_ALONE_EXPOSURE_H

#include "runtime/log/calls.h"

#include <mpi.h>

// Before other ranks can write to it. Does nothing unless the tape is being written.
void exposure_add_window(MPI_Win window, enum call_id call);
// Around the real MPI_Win_free, which frees MPI's own memory, and may bring changes to the program's.
void exposure_begin_closing(MPI_Win window);
void exposure_close_window(MPI_Win window);

void exposure_attach(MPI_Win window, void *base, size_t size);
void exposure_detach(MPI_Win window, const void *base);

// The start of the memory that MPI allocated for a window and that `pointer` lies in, or else `pointer`.
const char *exposure_base_of(const char *pointer);

void exposure_store_changes(enum call_id call);

#endif
