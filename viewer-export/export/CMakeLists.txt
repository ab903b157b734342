# The writers of viewers' formats.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(export STATIC ${sources})
target_link_libraries(export PUBLIC model)
