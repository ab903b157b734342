// Starting and ending MPI.
#include "runtime/hooks/mpi/communicator.h"
#include "runtime/hooks/mpi/matching.h"

#include "runtime/order/thread.h"
#include "runtime/os/system.h"
#include "runtime/replay/recording.h"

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

int body_MPI_Init(int *argc, char ***argv) {
  struct hook hook;
  if (!library_begin(&hook, CALL_MPI_Init, 0))
    return PMPI_Init(argc, argv);
  return finish_init(&hook, PMPI_Init(argc, argv));
}

int body_MPI_Init_thread(int *argc, char ***argv, int required, int *provided) {
  struct hook hook;
  if (!library_begin(&hook, CALL_MPI_Init_thread, required))
    return PMPI_Init_thread(argc, argv, required, provided);
  return finish_init(&hook, PMPI_Init_thread(argc, argv, required, provided));
}

int body_MPI_Finalize(void) {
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
  if (!library_open_call() && library_enter(&hook, CALL_MPI_Abort, (unsigned)code))
    hook_begin(&hook, NULL);
  if (library_open_call())
    hook_end_process(library_open_call(), ENDING_MPI_ABORT, code);
  if (recording.is_alone)
    os_exit(code);
  return PMPI_Abort(comm, code);
}

// Where Open MPI goes on a fatal error. It has the launcher kill all ranks, so the process must end here.
int ompi_mpi_abort(MPI_Comm comm, int code);
WRAPPER int ompi_mpi_abort(MPI_Comm comm, int code) {
  struct hook *hook = thread_self ? library_open_call() : NULL;
  if (hook && !hook->begun)
    hook_begin(hook, NULL);
  if (hook)
    hook_end_process(hook, ENDING_MPI_ABORT, code);
  return REAL(ompi_mpi_abort)(comm, code);
}
