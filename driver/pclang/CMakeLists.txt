# pclang runs the clang and lld that the plugin was built for.
execute_process(COMMAND llvm-config-19 --bindir OUTPUT_VARIABLE llvm_bin_dir
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
pkg_check_modules(PCLANG_LIBRARIES REQUIRED IMPORTED_TARGET glib-2.0 libelf)

add_executable(pclang clang.c fail.c main.c model.c mpi.c request.c response.c survey.c tracing.c)
target_compile_definitions(pclang PRIVATE PCLANG_LLVM_BIN_DIR="${llvm_bin_dir}"
                           PCLANG_LIBRARY_DIR="${PCLANG_LIBRARY_DIR}")
target_link_libraries(pclang PRIVATE spec_file PkgConfig::PCLANG_LIBRARIES)
add_custom_command(TARGET pclang POST_BUILD
                   COMMAND ${CMAKE_COMMAND} -E create_symlink pclang ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/pclang++)
install(TARGETS pclang RUNTIME DESTINATION bin)
install(FILES ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/pclang++ DESTINATION bin)

set(shim ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/partrace-shim)
add_custom_command(OUTPUT ${shim}.a COMMAND ${CMAKE_AR} rcsD ${shim}.a ${shim}.o
                   DEPENDS partrace-shim-object ${shim}.o VERBATIM)
add_custom_target(partrace-shim-archive ALL DEPENDS ${shim}.a)
install(FILES ${shim}.a DESTINATION ${PCLANG_LIBRARY_DIR})

# The second copy is for other compilers.
set(header ${PROJECT_SOURCE_DIR}/runtime/include/partrace.h)
configure_file(${header} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/include/partrace.h COPYONLY)
install(FILES ${header} DESTINATION ${PCLANG_LIBRARY_DIR}/include)
install(FILES ${header} DESTINATION include)
