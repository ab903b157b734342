# Why a run was slow: what `partrace report` prints.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(performance STATIC ${sources})
target_link_libraries(performance PUBLIC model analysis)
