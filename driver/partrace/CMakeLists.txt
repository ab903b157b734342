pkg_check_modules(JSON_C REQUIRED IMPORTED_TARGET json-c)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(partrace ${sources})
target_link_libraries(partrace PRIVATE advice analysis checks performance tables export import findings refine spec text viewer trace PkgConfig::JSON_C)
install(TARGETS partrace RUNTIME DESTINATION bin)
add_subdirectory(replay)
add_subdirectory(manual)
