# The lit suites: `ninja check`, or `build/lit build/test/FOLDER` for a part.
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
find_program(PCLANG_LLVM_CONFIG llvm-config-19 REQUIRED)
execute_process(COMMAND ${PCLANG_LLVM_CONFIG} --prefix OUTPUT_VARIABLE LLVM_PREFIX
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
file(CREATE_LINK ${LLVM_PREFIX}/build/utils/lit/lit.py ${PROJECT_BINARY_DIR}/lit SYMBOLIC)

add_custom_target(check
  COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR}
  COMMAND Python3::Interpreter ${PROJECT_BINARY_DIR}/lit -sv ${CMAKE_CURRENT_BINARY_DIR}
  USES_TERMINAL VERBATIM)

# Tools that tests and benchmarks call. They are not installed.
add_executable(generate-trace tools/generate_trace.c)
target_link_libraries(generate-trace PRIVATE trace)
add_executable(read-model tools/read_model.c)
target_link_libraries(read-model PRIVATE model)
add_executable(compose-trace tools/compose_trace.c)
target_link_libraries(compose-trace PRIVATE trace)
add_executable(skew-trace tools/skew_trace.c)
target_link_libraries(skew-trace PRIVATE trace m)
add_executable(compare-matchers tools/compare_matchers.c)
target_link_libraries(compare-matchers PRIVATE spec)

add_subdirectory(fuzz EXCLUDE_FROM_ALL)
