# The web viewer, with its page embedded.
pkg_check_modules(VIEWER_PRIVATE REQUIRED IMPORTED_TARGET libmicrohttpd)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
file(GLOB page CONFIGURE_DEPENDS page/*.html page/*.css page/*.js page/*.svg)
add_custom_command(
  OUTPUT page_files.c
  COMMAND ${CMAKE_COMMAND} "-DFILES=${page}" -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${page} embed.cmake
  VERBATIM)
add_library(viewer STATIC ${sources} page_files.c)
target_link_libraries(viewer PUBLIC model PRIVATE analysis findings text PkgConfig::VIEWER_PRIVATE m)
