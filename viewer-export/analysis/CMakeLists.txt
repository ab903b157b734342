# What is worked out from a trace's events.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(analysis STATIC ${sources})
target_link_libraries(analysis PUBLIC trace)
add_subdirectory(performance)
