# The merged timeline that every exporter and analysis reads.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(model STATIC ${sources})
target_link_libraries(model PUBLIC trace)
target_compile_options(model INTERFACE -Wno-error=switch -Wno-error=missing-field-initializers)
