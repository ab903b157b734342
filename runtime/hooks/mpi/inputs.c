// The values that MPI takes from the machine and the launcher.
#include "runtime/hooks/mpi/library.h"

#include <string.h>

// Any thread may read the clock at any time, so this does not count as being in MPI.
static double read_seconds(enum call_id call, double (*real)(void)) {
  struct hook hook;
  if (!hook_enter(&hook, call, NULL, 0))
    return real();
  double seconds = real();
  hook_end_with_data(&hook, NULL, 0, &seconds, sizeof seconds);
  hook_leave(&hook);
  return seconds;
}

WRAPPER double MPI_Wtime(void) { return read_seconds(CALL_MPI_Wtime, PMPI_Wtime); }

WRAPPER double MPI_Wtick(void) { return read_seconds(CALL_MPI_Wtick, PMPI_Wtick); }

int body_MPI_Get_processor_name(char *name, int *length) {
  struct hook hook;
  if (!library_begin(&hook, CALL_MPI_Get_processor_name, 0))
    return PMPI_Get_processor_name(name, length);
  char own[MPI_MAX_PROCESSOR_NAME] = {0};
  int result = PMPI_Get_processor_name(name ? own : NULL, length);
  if (name && result == MPI_SUCCESS) {
    hook_data(&hook, own, sizeof own);
    *length = (int)strnlen(own, sizeof own - 1);
    memcpy(name, own, *length + 1);
  }
  return library_end(&hook, result);
}

// Replay may be launched in another way. The predefined attributes are pointers to numbers.
static int get_attribute(enum call_id call, MPI_Comm comm, int key, void *value, int *flag) {
  static int numbers[MPI_UNIVERSE_SIZE + 1];
  struct hook hook;
  if (!library_begin(&hook, call, 0))
    return PMPI_Comm_get_attr(comm, key, value, flag);
  int result = PMPI_Comm_get_attr(comm, key, value, flag);
  if (result == MPI_SUCCESS && key >= 0 && key <= MPI_UNIVERSE_SIZE && key != MPI_LASTUSEDCODE) {
    int found[] = {*flag, *flag ? **(int **)value : 0};
    hook_data(&hook, found, sizeof found);
    *flag = found[0];
    if (*flag) {
      numbers[key] = found[1];
      *(int **)value = &numbers[key];
    }
  }
  return library_end(&hook, result);
}

int body_MPI_Comm_get_attr(MPI_Comm comm, int key, void *value, int *flag) {
  return get_attribute(CALL_MPI_Comm_get_attr, comm, key, value, flag);
}

int body_MPI_Attr_get(MPI_Comm comm, int key, void *value, int *flag) {
  return get_attribute(CALL_MPI_Attr_get, comm, key, value, flag);
}
