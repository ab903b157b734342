# libFuzzer targets: NAME.c gives fuzz-NAME. `run` builds them in a folder of their own, with the sanitizers.
add_library(fuzz_support STATIC support.c)
target_link_libraries(fuzz_support PUBLIC import)

foreach(name trace paraver paje otf2)
  add_executable(fuzz-${name} ${name}.c)
  target_link_libraries(fuzz-${name} PRIVATE fuzz_support)
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
endforeach()

add_executable(fuzz-spec spec.c)
target_link_libraries(fuzz-spec PRIVATE spec)
target_link_options(fuzz-spec PRIVATE -fsanitize=fuzzer)

add_executable(trace-to-seed trace_to_seed.c)
target_link_libraries(trace-to-seed PRIVATE trace)
