# The MPI wrappers. They go into an object file of their own, so that other programs need no libmpi.
pkg_check_modules(OPEN_MPI REQUIRED ompi-c)

add_library(runtime_mpi OBJECT
  blocking.c collective.c communicator.c communicator_calls.c completion.c file.c forward.c handles.c
  library.c lifetime.c matching.c nonblocking.c operation.c outcomes.c payload.c probe.c window.c
  window_access.c)
target_include_directories(runtime_mpi SYSTEM PRIVATE ${OPEN_MPI_INCLUDE_DIRS})
