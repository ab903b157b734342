# What checks find, and how a trace keeps it.
pkg_check_modules(FINDINGS_PUBLIC REQUIRED IMPORTED_TARGET GLOBAL json-c)
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(findings STATIC ${sources})
target_link_libraries(findings PUBLIC trace PkgConfig::FINDINGS_PUBLIC)
