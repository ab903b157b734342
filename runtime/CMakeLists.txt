# The log format, which readers of traces share with the runtime.
add_library(log_format STATIC log/calls.c log/codec.c log/events.c)
