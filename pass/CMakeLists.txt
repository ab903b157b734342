# The plugin takes LLVM's symbols from the clang or lld that loads it.
execute_process(COMMAND llvm-config-19 --includedir OUTPUT_VARIABLE llvm_include_dir
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

file(GLOB pass_sources CONFIGURE_DEPENDS *.cpp)
add_library(pclang-pass MODULE ${pass_sources})
set_target_properties(pclang-pass PROPERTIES PREFIX "" VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(pclang-pass SYSTEM PRIVATE ${llvm_include_dir})
target_compile_definitions(pclang-pass PRIVATE NDEBUG)
# Parsing LLVM's headers and describing their types would be most of the build's time.
target_compile_options(pclang-pass PRIVATE -fno-exceptions -fno-rtti $<$<CONFIG:RelWithDebInfo>:-g1>)
target_precompile_headers(pclang-pass PRIVATE <llvm/IR/IRBuilder.h> <llvm/IR/IntrinsicInst.h>
                          <llvm/IR/Module.h> <llvm/IR/PassManager.h>)
install(TARGETS pclang-pass LIBRARY DESTINATION ${PCLANG_LIBRARY_DIR})
