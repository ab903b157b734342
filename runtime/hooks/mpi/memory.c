// MPI_Alloc_mem takes from the program's own heap, so that the address repeats: programs send those of
// dynamic windows. Open MPI also uses malloc, unless it is asked for a special pool.
#include "runtime/heap/heap.h"
#include "runtime/hooks/mpi/library.h"
#include "runtime/replay/recording.h"

#include <stdlib.h>

WRAPPER int MPI_Alloc_mem(MPI_Aint size, MPI_Info info, void *base) {
  enum { ALIGNMENT = 64 };
  void *memory = NULL;
  if (size > 0 && base && heap_is_available())
    memory = heap_allocate(size, ALIGNMENT, NULL);
  else if (size > 0 && base && recording.is_alone)
    memory = malloc(size);
  if (memory || (base && size == 0)) {
    *(void **)base = memory;
    return MPI_SUCCESS;
  }
  struct hook hook;
  bool is_hooked = hook_enter(&hook, CALL_MPI_Alloc_mem, NULL, 0);
  int result = recording.is_alone ? MPI_ERR_NO_MEM : PMPI_Alloc_mem(size, info, base);
  if (is_hooked)
    hook_leave(&hook);
  return result;
}

WRAPPER int MPI_Free_mem(void *base) {
  if (heap_owns(base)) {
    heap_free(base);
    return MPI_SUCCESS;
  }
  struct hook hook;
  bool is_hooked = hook_enter(&hook, CALL_MPI_Free_mem, NULL, 0);
  int result = recording.is_alone ? (free(base), MPI_SUCCESS) : PMPI_Free_mem(base);
  if (is_hooked)
    hook_leave(&hook);
  return result;
}
