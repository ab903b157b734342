# Numbers and words as people read them.
add_library(text STATIC phrases.c)
target_link_libraries(text PUBLIC PkgConfig::TRACE_PUBLIC)
