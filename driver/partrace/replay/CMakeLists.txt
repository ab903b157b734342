# The commands that gdb loads.
file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} partrace_gdb/*.py)
foreach(script ${scripts})
  configure_file(${script} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${script} COPYONLY)
endforeach()
install(FILES ${scripts} DESTINATION ${PCLANG_LIBRARY_DIR}/partrace_gdb)
target_compile_definitions(partrace PRIVATE PCLANG_LIBRARY_DIR="${PCLANG_LIBRARY_DIR}")
