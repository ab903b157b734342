# A trace as SQLite tables.
pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET GLOBAL sqlite3)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(tables STATIC ${sources})
target_link_libraries(tables PUBLIC performance PkgConfig::SQLITE)
