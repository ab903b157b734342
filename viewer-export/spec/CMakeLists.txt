# Spec files. What is in file/ needs no trace, so pclang links it too.
pkg_check_modules(SPEC_PUBLIC REQUIRED IMPORTED_TARGET GLOBAL glib-2.0)
pkg_check_modules(SPEC_PRIVATE REQUIRED IMPORTED_TARGET yaml-0.1)
file(GLOB file_sources CONFIGURE_DEPENDS file/*.c)
add_library(spec_file STATIC ${file_sources})
target_link_libraries(spec_file PUBLIC PkgConfig::SPEC_PUBLIC PRIVATE PkgConfig::SPEC_PRIVATE)

file(GLOB sources CONFIGURE_DEPENDS *.c topology/*.c run/*.c draft/*.c)
add_library(spec STATIC ${sources})
target_link_libraries(spec PUBLIC spec_file findings tables m)
