# What is worked out from a trace's events.
add_library(analysis STATIC costs.c waits.c whereabouts.c)
target_link_libraries(analysis PUBLIC trace)
