// Starting and ending MPI, and the values that it takes from the machine.
#include "runtime/hooks/mpi/communicator.h"
#include "runtime/hooks/mpi/matching.h"

#include <string.h>

static int finish_init(struct hook *hook, int result) {
  if (result != MPI_SUCCESS)
    return library_end(hook, result);
  library_open();
  bool multiple = library.multiple;
  hook_data(hook, &multiple, sizeof multiple);
  if (multiple != library.multiple)
    hook_diverge(hook, multiple ? "MPI_THREAD_MULTIPLE" : "a thread level below MPI_THREAD_MULTIPLE",
                 "another thread level", "the MPI library or its settings have changed");
  communicator_add_predefined(hook);
  return library_end(hook, result);
}

WRAPPER int MPI_Init(int *argc, char ***argv) {
  struct hook hook;
  if (!library_begin(&hook, CALL_MPI_Init, 0))
    return PMPI_Init(argc, argv);
  return finish_init(&hook, PMPI_Init(argc, argv));
}

WRAPPER int MPI_Init_thread(int *argc, char ***argv, int required, int *provided) {
  struct hook hook;
  if (!library_begin(&hook, CALL_MPI_Init_thread, required))
    return PMPI_Init_thread(argc, argv, required, provided);
  return finish_init(&hook, PMPI_Init_thread(argc, argv, required, provided));
}

WRAPPER int MPI_Finalize(void) {
  struct hook hook;
  if (!library_begin(&hook, CALL_MPI_Finalize, 0))
    return PMPI_Finalize();
  matching_settle(&hook, NULL);
  library_close();
  return library_end(&hook, PMPI_Finalize());
}

WRAPPER int MPI_Abort(MPI_Comm comm, int code) {
  struct hook hook;
  // In an error handler, it is the failed call that ends the process.
  if (library_open_call() || library_begin(&hook, CALL_MPI_Abort, (unsigned)code))
    hook_end_process(library_open_call(), ENDING_MPI_ABORT, code);
  return PMPI_Abort(comm, code);
}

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

WRAPPER int MPI_Get_processor_name(char *name, int *length) {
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
