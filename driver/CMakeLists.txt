add_subdirectory(pclang)
add_subdirectory(partrace)
