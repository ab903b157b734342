# The log format, which readers of traces share with the runtime.
set(format_sources log/calls.c log/codec.c log/cpu_features.c log/events.c)
add_library(log_format STATIC ${format_sources})

# All that follows goes into users' programs. It must not unwind, and must call only what its source calls.
add_compile_options(-fPIC -fvisibility=hidden -fno-builtin -U_FORTIFY_SOURCE -fno-stack-protector)

add_library(runtime_core OBJECT ${format_sources}
  heap/heap.c heap/malloc.c heap/pool.c
  hooks/expect.c hooks/hook.c hooks/real.c
  hooks/process/children.c hooks/process/libraries.c hooks/process/signal_calls.c
  hooks/threads/c11.c hooks/threads/create.c hooks/threads/join.c hooks/threads/life.c hooks/threads/locks.c
  hooks/threads/waits.c
  log/cursor.c log/definitions.c log/writer.c
  order/access.c order/coherence.c order/entry.S order/journal.c order/lanes.c order/position.c
  order/quick_paths.c order/thread.c order/timing.c order/unsupported.c
  os/lock.c os/mode.c os/patience.c os/system.c
  process/addresses.c process/ending.c process/facts.c process/folder.c process/interface.c process/job.c
  process/modules.c process/options.c process/startup.c
  replay/divergence.c replay/follow.c replay/recording.c replay/script.c
  signals/actions.c signals/deferred.c signals/delivery.c signals/fatal.c)
add_library(runtime_shim OBJECT shim/fallback.S shim/shim.c)
# The core defines no memory function, so the compiler may expand them.
target_compile_options(runtime_core PRIVATE -fbuiltin)
set_source_files_properties(order/quick_paths.c shim/shim.c PROPERTIES COMPILE_OPTIONS -mgeneral-regs-only)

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
if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/hooks/libc/CMakeLists.txt)
  add_subdirectory(hooks/libc)
  set(libc runtime_libc)
endif()
add_sealed_object(partrace runtime_core ${libc})
if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/hooks/mpi/CMakeLists.txt)
  add_subdirectory(hooks/mpi)
  add_sealed_object(partrace-mpi runtime_core ${libc} runtime_mpi)
endif()
