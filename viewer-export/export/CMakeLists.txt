# The writers of viewers' formats.
pkg_check_modules(OTF2 REQUIRED IMPORTED_TARGET GLOBAL otf2)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(export STATIC ${sources})
target_link_libraries(export PUBLIC model tables PkgConfig::OTF2)
