# The checks that need only the trace: deadlocks, lock order, and MPI's rules.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(checks STATIC ${sources})
target_link_libraries(checks PUBLIC analysis findings)
