add_subdirectory(trace)
add_subdirectory(model)
add_subdirectory(export)
