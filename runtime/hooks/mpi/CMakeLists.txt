# The MPI wrappers. They go into an object file of their own, so that other programs need no libmpi.
pkg_check_modules(OPEN_MPI REQUIRED ompi-c)

file(GLOB_RECURSE mpi_sources CONFIGURE_DEPENDS *.c)
add_library(runtime_mpi OBJECT ${mpi_sources})
target_compile_definitions(runtime_mpi PRIVATE OMPI_WANT_MPI_INTERFACE_WARNING=0) # deprecated calls are wrapped too
target_include_directories(runtime_mpi SYSTEM PRIVATE ${OPEN_MPI_INCLUDE_DIRS})
