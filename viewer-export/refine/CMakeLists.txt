# Changes what is measured: in a running job, or afterwards with the help of a replay.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(refine STATIC ${sources})
target_link_libraries(refine PUBLIC trace)
