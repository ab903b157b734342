# The log format, which readers of traces share with the runtime.
set(format_sources log/calls.c log/codec.c log/cpu_features.c log/events.c)
add_library(log_format STATIC ${format_sources})

# All that follows goes into users' programs. It must not unwind, and must call only what its source calls.
add_compile_options(-fPIC -fvisibility=hidden -fno-builtin -U_FORTIFY_SOURCE -fno-stack-protector)

file(GLOB core_sources CONFIGURE_DEPENDS
  debug/*.c heap/*.c hooks/*.c hooks/process/*.c hooks/threads/*.c log/*.c order/*.c order/*.S os/*.[cS]
  probes/*.c process/*.c races/*.c replay/*.c signals/*.c)
file(GLOB family_sources CONFIGURE_DEPENDS
  hooks/cxx/*.[cS] hooks/files/*.[cS] hooks/libc/*.[cS] hooks/openmp/*.[cS])
add_library(runtime_families OBJECT ${family_sources})
add_library(runtime_core OBJECT ${core_sources})
add_subdirectory(hooks/mpi)
add_library(runtime_shim OBJECT shim/fallback.S shim/shim.c)
# The core defines no memory function, so the compiler may expand them.
target_compile_options(runtime_core PRIVATE -fbuiltin)
# Scalar files run while the program's vector registers are live; see os/vectors.h.
set_source_files_properties(order/coherence.c order/directory.c order/quick_paths.c order/quick_timing.c os/lock.c
                            races/accesses.c races/atomics.c races/covered.c races/history.c races/iterations.c
                            races/objects.c races/shadow.c races/states.c races/widening.c
                            shim/shim.c PROPERTIES COMPILE_OPTIONS "-mgeneral-regs-only;-fno-builtin")

# Programs get private copies of these: one may define the same symbols itself, as zstd does.
find_library(ZSTD_ARCHIVE libzstd.a REQUIRED)
execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libgcc_eh.a OUTPUT_VARIABLE unwinder_archive
                OUTPUT_STRIP_TRAILING_WHITESPACE)

option(PCLANG_DEBUG_RUNTIME "Keep debug information in the runtime that programs link" OFF)

function(add_sealed_object name)
  set(output ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${name})
  list(TRANSFORM ARGN REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
  add_custom_command(OUTPUT ${output}.o ${output}.exports
    COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/seal.sh ${output}.o $<BOOL:${PCLANG_DEBUG_RUNTIME}> ${objects}
            -- ${ZSTD_ARCHIVE} ${unwinder_archive}
    DEPENDS seal.sh ${ARGN} ${objects} COMMENT "Sealing ${name}.o" COMMAND_EXPAND_LISTS VERBATIM)
  add_custom_target(${name}-object ALL DEPENDS ${output}.o)
  install(FILES ${output}.o ${output}.exports DESTINATION ${PCLANG_LIBRARY_DIR})
endfunction()

add_sealed_object(partrace-shim runtime_shim)
add_sealed_object(partrace runtime_core runtime_families)
add_sealed_object(partrace-mpi runtime_core runtime_families runtime_mpi)
