# The C library's functions: memory and strings, streams, descriptors, files, clocks and other inputs.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(runtime_libc OBJECT ${sources})
