add_subdirectory(trace)
add_subdirectory(analysis)
add_subdirectory(model)
add_subdirectory(export)
