# The readers of other tools' traces.
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(import STATIC ${sources})
target_link_libraries(import PUBLIC export PRIVATE PkgConfig::ZLIB)
