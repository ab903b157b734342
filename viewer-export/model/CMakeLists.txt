# The merged timeline that every exporter and analysis reads.
pkg_check_modules(OPEN_MPI REQUIRED ompi-c)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(model STATIC ${sources})
target_include_directories(model SYSTEM PRIVATE ${OPEN_MPI_INCLUDE_DIRS}) # libmpi is loaded only under mpirun
target_link_libraries(model PUBLIC trace PRIVATE m)
