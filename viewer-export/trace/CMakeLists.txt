# The reader: everything that opens a trace links this.
pkg_check_modules(TRACE_PUBLIC REQUIRED IMPORTED_TARGET GLOBAL glib-2.0 libelf)
pkg_check_modules(TRACE_PRIVATE REQUIRED IMPORTED_TARGET libarchive libzstd)
find_library(DWARF_LIBRARY dwarf REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(trace STATIC ${sources})
# libstdc++ demangles names.
target_link_libraries(trace PUBLIC log_format PkgConfig::TRACE_PUBLIC
                            PRIVATE PkgConfig::TRACE_PRIVATE ${DWARF_LIBRARY} stdc++)
