# The knowledge base: rules that give advice on a trace, and the topics that explain the tools. Both are data.
pkg_check_modules(ADVICE_JSON REQUIRED IMPORTED_TARGET json-c)

file(GLOB sources CONFIGURE_DEPENDS *.c)
file(GLOB knowledge CONFIGURE_DEPENDS knowledge/*.yaml)
add_library(advice STATIC ${sources})
set_source_files_properties(knowledge.c PROPERTIES OBJECT_DEPENDS "${knowledge}")
target_link_libraries(advice PUBLIC tables spec_file PkgConfig::ADVICE_JSON PRIVATE analysis findings text)
